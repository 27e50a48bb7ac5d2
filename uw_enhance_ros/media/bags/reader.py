"""A bag as a recording: its splits in order, and its cameras decoded."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from uw_enhance_ros.errors import FrameError, MediaError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.cameras import OUR_TOPICS, is_depth, transports
from uw_enhance_ros.media.bags.compression import ZSTD_MAGIC, unpack, unpack_file
from uw_enhance_ros.media.bags.decoding import CameraDecoder
from uw_enhance_ros.media.bags.mcap_file import McapFile
from uw_enhance_ros.media.bags.ros1_file import Ros1File
from uw_enhance_ros.media.bags.splits import Splits, splits_in
from uw_enhance_ros.media.bags.sqlite_file import SqliteFile, write_ahead_log
from uw_enhance_ros.media.bags.storage import Extra, Hole, Storage, UnreadableError
from uw_enhance_ros.media.recording import Frame, ReadOptions, Record, Recording, Topic

SAMPLES = 16
"""Frames that are looked at beforehand for the depth of 16-bit data."""


class Bag(Recording):
    """Its items are Records, each camera's followed by its Frame."""

    def __init__(self, path: Path, options: ReadOptions | None = None) -> None:
        super().__init__(path, options)
        splits = splits_in(path) if path.is_dir() else Splits([path])
        self.files, self.custom_data = splits.files, splits.custom_data
        self.losses += splits.losses
        self.remarks += splits.remarks
        self.counts: Counter[Topic] = Counter()
        self._storages: dict[Path, Storage] = {}
        with ExitStack() as cleanup:
            self._open_splits(cleanup)
            self._transports = transports(self.counts)
            self.image_topics = {t.name: t for group in self._transports.values() for t in group}
            self.cameras = [
                best.name for best, *_ in self._transports.values() if self._is_camera(best.name)
            ]
            self._cleanup = cleanup.pop_all()

    def choose(self, names: Collection[str]) -> list[str]:
        """The named image topics, or with none named every camera, from its best transport."""
        known = {base.lstrip("/"): group[0].name for base, group in self._transports.items()}
        known |= {name.lstrip("/"): name for name in self.image_topics}
        if missing := [name for name in names if name.lstrip("/") not in known]:
            raise MediaError(self.path, f"{missing[0]} is not an image topic; {self.describe()}")
        if names:
            return list(dict.fromkeys(known[name.lstrip("/")] for name in names))
        if not self.cameras:
            causes = "; ".join([self.describe(), *self.losses])
            raise MediaError(self.path, f"it has no camera topic; {causes}")
        for best, *others in self._transports.values():
            if others and best.name in self.cameras:
                same = ", ".join(topic.name for topic in others)
                self.remark(f"{best.name} is used; the same camera is on {same}")
        return self.cameras

    def content_files(self) -> list[Path]:
        return self.files + [log for file in self.files if (log := write_ahead_log(file))]

    def describe(self) -> str:
        listed = ", ".join(f"{topic.name} ({topic.type})" for topic in self.counts)
        return f"its topics are {listed}" if listed else "it has no topics"

    def frame_count(self, cameras: Collection[str]) -> int:
        return sum(self.counts[self.image_topics[name]] for name in cameras)

    def items(
        self, cameras: Collection[str], names: Collection[str] | None = None
    ) -> Iterator[Record | Frame]:
        """`names` limits the topics that are read at all."""
        decoders = {self.image_topics[name]: self._decoder(name) for name in cameras}
        for item in self._records(names):
            if isinstance(item, Hole):
                for decoder in decoders.values():
                    yield from decoder.interrupt()
                continue
            yield item
            if item.topic in decoders:
                yield from decoders[item.topic].frames(item)
        for topic, decoder in decoders.items():
            yield from decoder.flush()
            decoder.report(self, self.counts[topic])

    def records(self, names: Collection[str] | None = None) -> Iterator[Record]:
        return (item for item in self._records(names) if isinstance(item, Record))

    def extras(self) -> Iterator[Extra]:
        for file, storage in self._storages.items():
            for extra in storage.extras():
                if isinstance(extra, Hole):
                    self.lose(f"an attachment or a metadata record of {file.name} is damaged")
                else:
                    yield extra

    def close(self) -> None:
        self._cleanup.close()

    def _records(self, names: Collection[str] | None) -> Iterator[Record | Hole]:
        for file in self.files:
            storage, after_hole = self._storages.get(file), False
            for item in map(_unpacked, storage.records(names) if storage else ()):
                hole = isinstance(item, Hole)
                # The last hole of a file that is cut off is the cut, which is reported already.
                if storage and ((after_hole and not hole) if storage.cut else hole):
                    self.lose(f"{file.name} is damaged; only its whole messages were read")
                after_hole = hole
                yield item
            if storage is None or storage.cut:
                yield Hole()

    def _decoder(self, name: str) -> CameraDecoder:
        decoder = CameraDecoder(self.image_topics[name], self.options.bit_depth or 0)
        if decoder.topic.type not in types.PACKETS:
            decoder.images.preview(self._samples(name))
        return decoder

    def _samples(self, name: str) -> Iterator[Any]:
        """The topic's first message, then others from all through the bag."""
        storages = list(self._storages.values())
        for part in range(SAMPLES):
            place, share = divmod(part * len(storages), SAMPLES)
            start, end = storages[place].start, storages[place].end
            since = start + (end - start) * share // SAMPLES if share else 0
            items = (_unpacked(i) for s in storages[place:] for i in s.records([name], since))
            for item in items:
                if isinstance(item, Record) and item.topic == self.image_topics[name]:
                    with suppress(FrameError):
                        yield types.parse(item)
                    break

    def _is_camera(self, name: str) -> bool:
        """Neither our own output nor a depth image."""
        return not OUR_TOPICS.search(name) and not is_depth(next(self._samples(name), None))

    def _open_splits(self, cleanup: ExitStack) -> None:
        causes = []
        for file in self.files:
            try:
                storage = self._storages[file] = self._open(file, cleanup)
            except UnreadableError as error:
                causes.append(f"{file.name}: {error}" if file != self.path else str(error))
                self.lose(f"{file.name} was left out: {error}")
                continue
            self.counts.update(storage.counts)
            if storage.cut:
                self.lose(f"{file.name} is cut off; what came before the cut was read")
        if not self._storages:
            raise MediaError(self.path, f"it cannot be read as a bag: {'; '.join(causes)}")

    def _open(self, file: Path, cleanup: ExitStack) -> Storage:
        if file.suffix.lower() == ".zstd":
            return self._open_packed(file, cleanup)
        opened = self.open_file(file) if file in self.files else file.open("rb")
        cleanup.enter_context(opened)
        if file.suffix.lower() == ".db3":
            return SqliteFile(file, opened, cleanup)
        return Ros1File(opened) if file.suffix.lower() == ".bag" else McapFile(opened)

    def _open_packed(self, file: Path, cleanup: ExitStack) -> Storage:
        unpacked = Path(cleanup.enter_context(TemporaryDirectory())) / file.stem
        with self.open_file(file) as source, unpacked.open("wb") as target:
            whole = unpack_file(source, target)
        original, size = file.with_suffix(""), unpacked.stat().st_size
        if not whole and original.is_file() and original.stat().st_size >= size:
            self.remark(f"{file.name} is incomplete, so {original.name} was read instead")
            return self._open(original, cleanup)
        if not whole and not size:
            raise UnreadableError("its zstd compression is cut off or damaged")
        return self._open(unpacked, cleanup)


def _unpacked(item: Record | Hole) -> Record | Hole:
    """rosbag2 can compress each message by itself."""
    if isinstance(item, Hole) or item.topic.encoding != "cdr" or item.data[:4] != ZSTD_MAGIC:
        return item
    data = unpack("zstd", item.data)
    return Hole() if data is None else item._replace(data=data)
