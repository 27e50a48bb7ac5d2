"""A bag's files, opened, as one run of messages."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags.compression import ZSTD_MAGIC, unpack, unpack_file
from uw_enhance_ros.media.bags.mcap_file import McapFile
from uw_enhance_ros.media.bags.ros1_file import Ros1File
from uw_enhance_ros.media.bags.splits import Splits, splits_in
from uw_enhance_ros.media.bags.sqlite_file import SqliteFile
from uw_enhance_ros.media.bags.storage import Extra, Hole, Storage, UnreadableError
from uw_enhance_ros.media.recording import Record, Recording, Topic

OVERLAP = 10**9
"""Nanoseconds by which a recorder's queue can make one file of a take run into the next."""


class BagFiles:
    """`paths` are one bag, or the parts of a take. `recording` is told what is lost."""

    def __init__(self, paths: Sequence[Path], recording: Recording, cleanup: ExitStack) -> None:
        self._recording, self._cleanup = recording, cleanup
        self.counts: Counter[Topic] = Counter()
        self.storages: dict[Path, Storage] = {}
        parts = {path: self._open_part(path) for path in paths}
        times = {path: self._times(splits) for path, splits in parts.items()}
        self.parts = sorted(parts, key=times.__getitem__)
        for before, after in pairwise(self.parts):
            if times[after][0] <= max(times[before][1] - OVERLAP, times[before][0]):
                raise MediaError(after, f"it overlaps {before.name} in time, so cannot be joined")
        self.files = [file for path in self.parts for file in parts[path].files]
        self.storages = {file: self.storages[file] for file in self.files if file in self.storages}
        self.custom_data = parts[self.parts[0]].custom_data
        self.end = max(end for _, end in times.values())

    def records(self, names: Collection[str] | None, since: int = 0) -> Iterator[Record | Hole]:
        for file in self.files:
            storage, after_hole = self.storages.get(file), False
            if storage and storage.end < since:
                continue
            for item in map(unpacked, storage.records(names, since) if storage else ()):
                hole = isinstance(item, Hole)
                # The last hole of a file that is cut off is the cut, which is reported already.
                if storage and ((after_hole and not hole) if storage.cut else hole):
                    self._recording.lose(
                        f"{file.name} is damaged; only its whole messages were read"
                    )
                after_hole = hole
                yield item
            if storage is None or storage.cut:
                yield Hole()

    def extras(self) -> Iterator[Extra]:
        for file, storage in self.storages.items():
            for extra in storage.extras():
                if isinstance(extra, Hole):
                    self._recording.lose(
                        f"an attachment or a metadata record of {file.name} is damaged"
                    )
                else:
                    yield extra

    def _times(self, splits: Splits) -> tuple[int, int]:
        storages = [self.storages[file] for file in splits.files if file in self.storages]
        return min((s.start for s in storages if s.end), default=0), max(s.end for s in storages)

    def _open_part(self, path: Path) -> Splits:
        splits, recording = splits_in(path) if path.is_dir() else Splits([path]), self._recording
        recording.losses += splits.losses
        recording.remarks += splits.remarks
        causes = []
        for file in splits.files:
            try:
                storage = self.storages[file] = self._open(file, is_source=True)
            except UnreadableError as error:
                causes.append(f"{file.name}: {error}" if file != path else str(error))
                recording.lose(f"{file.name} was left out: {error}")
                continue
            self.counts.update(storage.counts)
            if storage.cut:
                recording.lose(f"{file.name} is cut off; what came before the cut was read")
        if len(causes) == len(splits.files):
            raise MediaError(path, f"it cannot be read as a bag: {'; '.join(causes)}")
        return splits

    def _open(self, file: Path, is_source: bool = False) -> Storage:
        if file.suffix.lower() == ".zstd":
            return self._open_packed(file)
        opened = self._recording.open_file(file) if is_source else file.open("rb")
        self._cleanup.enter_context(opened)
        if file.suffix.lower() == ".db3":
            return SqliteFile(file, opened, self._cleanup)
        return Ros1File(opened) if file.suffix.lower() == ".bag" else McapFile(opened)

    def _open_packed(self, file: Path) -> Storage:
        copy = Path(self._cleanup.enter_context(TemporaryDirectory())) / file.stem
        with self._recording.open_file(file) as source, copy.open("wb") as target:
            whole = unpack_file(source, target)
        original, size = file.with_suffix(""), copy.stat().st_size
        if not whole and original.is_file() and original.stat().st_size >= size:
            self._recording.remark(
                f"{file.name} is incomplete, so {original.name} was read instead"
            )
            return self._open(original)
        if not whole and not size:
            raise UnreadableError("its zstd compression is cut off or damaged")
        return self._open(copy)


def unpacked(item: Record | Hole) -> Record | Hole:
    """rosbag2 can compress each message by itself."""
    if isinstance(item, Hole) or item.topic.encoding != "cdr" or item.data[:4] != ZSTD_MAGIC:
        return item
    data = unpack("zstd", item.data)
    return Hole() if data is None else item._replace(data=data)
