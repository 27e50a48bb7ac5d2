"""A bag as a recording: its splits in order, and its cameras decoded."""

import re
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import yaml
import zstandard
from rosbags.serde import SerdeError

from uw_enhance_ros.errors import FrameError, MediaError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.mcap_file import McapFile
from uw_enhance_ros.media.bags.ros1_file import Ros1File
from uw_enhance_ros.media.bags.sqlite_file import SqliteFile
from uw_enhance_ros.media.bags.storage import Storage
from uw_enhance_ros.media.images import natural_order
from uw_enhance_ros.media.kinds import BAG_SUFFIXES
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.media.recording import Frame, Record, Recording, Topic
from uw_enhance_ros.media.video import PacketDecoder

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
OUR_TOPICS = re.compile(r"/uw_enhance(_\d+)?/")


class Bag(Recording):
    """Its items are Records, each camera's followed by its Frame."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.custom_data: dict[str, str] = {}
        self.counts: Counter[Topic] = Counter()
        self._storages: dict[Path, Storage] = {}
        if path.is_dir():
            self.files = self._splits()
        with ExitStack() as cleanup:
            for file in self.files:
                try:
                    storage = self._storages[file] = _open(file, cleanup)
                except Exception as error:  # each library has its own kinds
                    if not self._storages or file != self.files[-1]:
                        raise MediaError(file, f"it cannot be read as a bag: {error}") from None
                    self.lose(f"{file.name}, the last split, cannot be read: {error}")
                    break
                cleanup.callback(storage.close)
                self.counts.update(storage.counts)
                if storage.loss:
                    self.lose(f"{file.name}: {storage.loss}")
            self.image_topics = {
                topic.name: topic
                for topic, count in self.counts.items()
                if topic.type in (types.IMAGE, types.COMPRESSED, *types.VIDEO_NAMES)
                and topic.encoding == "cdr"
                and count
            }
            self.cameras = [name for name in self.image_topics if self._is_camera(name)]
            self._cleanup = cleanup.pop_all()

    def choose(self, names: Collection[str]) -> list[str]:
        """The named image topics, or with none named every camera."""
        known = {name.lstrip("/"): name for name in self.image_topics}
        if missing := [name for name in names if name.lstrip("/") not in known]:
            raise MediaError(self.path, f"{missing[0]} is not an image topic; {self.describe()}")
        if not names and not self.cameras:
            raise MediaError(self.path, f"it has no camera topic; {self.describe()}")
        return list(dict.fromkeys(known[name.lstrip("/")] for name in names)) or self.cameras

    def describe(self) -> str:
        listed = ", ".join(f"{topic.name} ({topic.type})" for topic in self.counts)
        return f"its topics are {listed}" if listed else "it has no topics"

    def frame_count(self, cameras: Collection[str]) -> int:
        return sum(count for topic, count in self.counts.items() if topic.name in cameras)

    def records(self, names: Collection[str] | None = None) -> Iterator[Record]:
        for file, storage in self._storages.items():
            try:
                for record in storage.records(names):
                    if record.topic.encoding == "cdr" and record.data.startswith(ZSTD_MAGIC):
                        data = zstandard.ZstdDecompressor().decompressobj().decompress(record.data)
                        record = record._replace(data=data)
                    yield record
            except Exception as error:
                raise MediaError(file, f"it is damaged: {error}") from None

    def extras(self) -> Iterator[Any]:
        for storage in self._storages.values():
            yield from storage.extras()

    def items(
        self, cameras: Collection[str], names: Collection[str] | None = None
    ) -> Iterator[Any]:
        """`names` limits the topics that are read at all."""
        decoders = {name: _Decoder() for name in cameras}
        for record in self.records(names):
            yield record
            if (
                record.topic == self.image_topics.get(record.topic.name)
                and record.topic.name in decoders
            ):
                yield from decoders[record.topic.name].frames(record)
        for name, decoder in decoders.items():
            yield from decoder.flush()
            if lost := decoder.seen - decoder.decoded:
                self.lose(
                    f"{lost} of {decoder.seen} frames on {name} were unreadable: {decoder.cause}"
                )

    def close(self) -> None:
        self._cleanup.close()

    def _splits(self) -> list[Path]:
        files = [
            f for f in self.path.iterdir() if f.suffix.lower() in BAG_SUFFIXES and f.name[0] != "."
        ]
        # `ros2 bag play` leaves an unpacked copy beside a compressed file.
        files = [file for file in files if Path(f"{file}.zstd") not in files]
        try:
            described = yaml.safe_load((self.path / "metadata.yaml").read_bytes())
            information = described["rosbag2_bagfile_information"]
            listed = [self.path / Path(name).name for name in information["relative_file_paths"]]
        except (OSError, yaml.YAMLError, KeyError, TypeError):  # as a power loss leaves it
            return sorted(files, key=natural_order)
        self.custom_data = information.get("custom_data") or {}
        present = [file for file in listed if file in files]
        for file in listed if present else ():
            if file not in files:
                self.lose(f"{file.name} is listed in metadata.yaml, but is missing")
        return sorted(present or files, key=natural_order)

    def _is_camera(self, name: str) -> bool:
        """Neither our own output nor a depth image."""
        if OUR_TOPICS.search(name):
            return False
        try:
            message = _parse(next(self.records([name])))
        except FrameError:
            return True
        label = getattr(message, "encoding", None) or getattr(message, "format", "")
        return not re.search("32FC1|16UC1|compressedDepth", label)


class _Decoder:
    """One camera's frames, and a count of those that could not be read."""

    def __init__(self) -> None:
        self.seen = self.decoded = 0
        self.cause = "they are damaged, or come before the first key frame"
        self._video: PacketDecoder | None = None

    def frames(self, record: Record) -> Iterator[Frame]:
        self.seen += 1
        try:
            message = _parse(record)
            is_video = record.topic.type in types.VIDEO_NAMES
            time = message.timestamp if is_video else message.header.stamp
            place = record.topic.name, self.seen - 1, record.time, time.sec * 10**9 + time.nanosec
            if is_video:
                self._video = self._video or PacketDecoder(message.format)
                decoded = list(self._video(bytes(message.data), (place, message.frame_id)))
            else:
                decoded = [((place, message.header.frame_id), decode_message(message))]
        except FrameError as error:
            self.cause = str(error)
        else:
            yield from self._counted(decoded)

    def flush(self) -> Iterator[Frame]:
        return self._counted(list(self._video(None)) if self._video else [])

    def _counted(self, decoded: list[Any]) -> Iterator[Frame]:
        self.decoded += len(decoded)
        return (Frame(*place, picture, frame_id) for (place, frame_id), picture in decoded)  # type: ignore[call-arg]


def _parse(record: Record) -> Any:
    kind = types.VIDEO if record.topic.type in types.VIDEO_NAMES else record.topic.type
    try:
        return types.store().deserialize_cdr(record.data, kind)
    except (SerdeError, AssertionError, ValueError, IndexError) as error:
        raise FrameError(f"the message is malformed: {error}") from None


def _open(file: Path, cleanup: ExitStack) -> Storage:
    def scratch() -> Path:
        return Path(cleanup.enter_context(tempfile.TemporaryDirectory()))

    if file.suffix.lower() == ".zstd":
        packed, file = file, scratch() / file.stem
        with packed.open("rb") as source, file.open("wb") as target:
            zstandard.ZstdDecompressor().copy_stream(source, target)
    if file.suffix.lower() == ".db3":
        return SqliteFile(file, scratch())
    return Ros1File(file) if file.suffix.lower() == ".bag" else McapFile(file)
