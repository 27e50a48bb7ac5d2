"""What every reader gives and every writer takes."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uw_enhance_ros.errors import MediaError

EARLIEST_DATE = 10**18
"""Times in nanoseconds before this, in 2001, count from a boot or a start and are not dates."""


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


class Frame(NamedTuple):
    camera: str
    """A bag's topic; empty for video and pictures."""
    number: int
    """From 0, for each camera, counting frames that could not be read."""
    time: int
    """When it was recorded, in nanoseconds: since 1970 if the recording says."""
    stamp: int
    """Its header's stamp, which may be 0."""
    picture: np.ndarray
    """H×W×3 uint8 BGR."""
    frame_id: str = "camera"
    origin: Any = None
    """What its reader's twin writer needs: a picture's path, or a video frame's timing."""


def ros_name(topic: str) -> str:
    """A recorded topic as an absolute name that ROS accepts; BlueOS's have spaces and dashes."""
    parts = (re.sub(r"[\W_]+", "_", part, flags=re.ASCII) for part in topic.split("/") if part)
    return "".join(f"/_{part}" if part[0].isdigit() else f"/{part}" for part in parts)


class Recording:
    """A source of frames, and of whatever was recorded beside them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files = [path]
        self.cameras = [""]
        self.losses: list[str] = []
        """A sentence for each thing that could not be read."""
        self.failures: list[MediaError] = []
        """For each picture of a folder that could not."""

    def choose(self, names: Collection[str]) -> list[str]:
        """The named cameras, or with none named all. Only a bag has names."""
        return self.cameras

    def frame_count(self, cameras: Collection[str]) -> int | None:
        return None

    def items(self, cameras: Collection[str]) -> Iterator[Any]:
        """The Frames of these cameras in order, among Records or audio packets."""
        raise NotImplementedError

    def close(self) -> None:
        """Release files."""

    def lose(self, sentence: str) -> None:
        if sentence not in self.losses:
            self.losses.append(sentence)
