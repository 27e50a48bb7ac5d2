"""What every reader gives and every writer takes."""

import re
import threading
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeAlias, Union

import numpy as np

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.hashing import LARGE_BLOCK, ContentHash, combined

if TYPE_CHECKING:
    from av import Packet

EARLIEST_DATE = 10**18
"""Times in nanoseconds before this, in 2001, count from a boot or a start and are not dates."""
FOREVER = 2**62
"""Nanoseconds: longer than any recording."""
ROUNDING = 5 * 10**5
"""Nanoseconds: half a millisecond."""


class Span(NamedTuple):
    """A part of a recording, in nanoseconds from its first frame. `end` is not in it."""

    start: int = 0
    end: int = FOREVER

    @classmethod
    def of_seconds(cls, start: float | None, end: float | None) -> "Span":
        """Of the frames whose times, to the millisecond as a report gives them, are in it."""
        first, last = (max(round((time or 0) * 10**9) - ROUNDING, 0) for time in (start, end))
        return cls(first, FOREVER if end is None else last)

    def seconds(self) -> tuple[float, float | None]:
        """As they were given."""
        start, end = ((time and time + ROUNDING) / 10**9 for time in self)
        return start, None if self.end == FOREVER else end

    @property
    def is_whole(self) -> bool:
        return self == Span()

    def holds(self, time: int) -> bool:
        """One that starts at 0 also holds what was recorded before the first frame."""
        return (not self.start or self.start <= time) and time < self.end


@dataclass(frozen=True)
class Topic:
    name: str
    type: str
    encoding: str = "cdr"
    schema_encoding: str = field(default="ros2msg", compare=False)
    schema: bytes = field(default=b"", compare=False)
    metadata: Mapping[str, str] = field(default_factory=dict, compare=False)


class Record(NamedTuple):
    """One message of a bag, undecoded. Times are nanoseconds."""

    topic: Topic
    time: int
    data: bytes
    publish_time: int | None = None
    sequence: int = 0


class VideoTime(NamedTuple):
    """A frame's place on its video file's own clock."""

    pts: int
    time_base: Fraction
    pixel_aspect: Fraction = Fraction(1)
    """A pixel's width over its height, in the upright picture."""


class Frame(NamedTuple):
    camera: str
    """A bag's topic; empty for video and pictures."""
    number: int
    """From 0, for each camera and each span, counting frames that could not be read. A picture's
    is its place in its folder."""
    time: int
    """When it was recorded, in nanoseconds: since 1970 if the recording says."""
    stamp: int
    """Its header's stamp, which may be 0."""
    picture: np.ndarray
    """H×W×3 uint8 BGR."""
    frame_id: str = "camera"
    origin: Path | VideoTime | None = None
    """What its reader's twin writer needs: a picture's path, or a video frame's timing."""
    logged: int | None = None
    """A bag's log time for its message, which may come late and in bursts."""


Beside: TypeAlias = Union[Record, "Packet"]
"""What was recorded beside the frames: a bag's message, or a packet of a video's other tracks."""
Item: TypeAlias = Union[Frame, Record, "Packet"]


def ros_name(topic: str) -> str:
    """A recorded topic as an absolute name that ROS accepts; BlueOS's have spaces and dashes."""
    parts = (re.sub(r"[\W_]+", "_", part, flags=re.ASCII) for part in topic.split("/") if part)
    return "".join(f"/_{part}" if part[0].isdigit() else f"/{part}" for part in parts)


@dataclass(frozen=True)
class ReadOptions:
    """What a recording cannot say about itself."""

    fps: float | None = None
    """The rate of a folder of pictures."""
    bit_depth: int | None = None
    """Significant bits of 16-bit frames; None finds them from the data."""
    time_zone: tzinfo | None = None
    """The zone that the camera's clock was set to, for a video's creation time and for EXIF
    times that name none."""
    hashed: bool = False
    """Whether to hash files while reading them, for a caller that will ask for `sha256`."""


class Recording:
    """A source of frames, and of whatever was recorded beside them."""

    def __init__(self, path: Path, options: ReadOptions | None = None) -> None:
        self.path = path
        self.options = options or ReadOptions()
        self.files = [path]
        """Its pictures or splits, in order."""
        self.cameras = [""]
        self.origin: int | None = None
        """The time of the first frame of any camera, from which seconds count."""
        self.span = Span()
        """What `items` gives. The reader seeks to it."""
        self.companions: dict[str, bytes] = {}
        """Files that go beside a video made from this one, by suffix, as `.ass` telemetry does."""
        self.companion_files: list[Path] = []
        """Where they were read from."""
        self.losses: list[str] = []
        """A sentence for each thing that was recorded, and is not in the output."""
        self.remarks: list[str] = []
        """A sentence for each thing worth knowing that lost nothing, such as converted audio."""
        self.failures: list[MediaError] = []
        """For each picture of a folder that could not be done."""
        self._hashes: dict[Path, ContentHash] = {}

    def choose(self, names: Collection[str]) -> list[str]:
        """The named cameras, or with none named all. Only a bag has names."""
        return self.cameras

    def frame_count(self, cameras: Collection[str]) -> int | None:
        """About how many the span holds."""
        return None

    def length(self) -> int:
        """Nanoseconds from the first frame to the end of the last."""
        raise NotImplementedError

    def items(self, cameras: Collection[str]) -> Iterator[Item]:
        """The Frames of these cameras in order, among whatever else was recorded."""
        raise NotImplementedError

    def frames(self, cameras: Collection[str]) -> Iterator[Frame]:
        return (item for item in self.items(cameras) if isinstance(item, Frame))

    def companions_of_span(self) -> dict[str, bytes]:
        """On the clock of a video of its span."""
        return self.companions

    def time_into(self, frame: Frame) -> int:
        """Nanoseconds since the first frame."""
        return frame.time - (self.origin or 0)

    def close(self) -> None:
        """Release files."""

    def lose(self, sentence: str) -> None:
        if sentence not in self.losses:
            self.losses.append(sentence)

    def remark(self, sentence: str) -> None:
        if sentence not in self.remarks:
            self.remarks.append(sentence)

    def all_losses(self) -> list[str]:
        """With the failures, whose folders are left out."""
        return self.losses + [f"{Path(str(e.path)).name}: {e.cause}" for e in self.failures]

    def open_file(self, file: Path) -> BinaryIO:
        """One of `files`, seekable, and hashed as it is read. The caller closes it."""
        if not self.options.hashed:
            return file.open("rb")
        return self._hash_of(file).open()

    def content_files(self) -> list[Path]:
        """All the files whose bytes decide what is read."""
        return self.files

    def sha256(self, file: Path | None = None) -> str:
        """Of one of its files, or of all of them."""
        files = [file] if file else self.content_files()
        return combined([self._hash_of(each).hexdigest() for each in files])

    def hash_ahead(self) -> None:
        """Start on `sha256` now, on another thread. It is for a recording that is not `hashed`."""
        hashes = [self._hash_of(file) for file in self.content_files()]
        work = (each.hexdigest(LARGE_BLOCK) for each in hashes)
        threading.Thread(target=list, args=[work], daemon=True).start()

    def _share_in_span(self, frames: int) -> int:
        """About how many of all its frames the span holds."""
        if self.span.is_whole:
            return frames
        length = max(self.length(), 1)
        return round(frames * max(min(self.span.end, length) - self.span.start, 0) / length)

    def _hash_of(self, file: Path) -> ContentHash:
        return self._hashes.setdefault(file, ContentHash(file))
