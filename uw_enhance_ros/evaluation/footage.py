"""What is measured: a user's pictures or clip, and whatever truth lies beside them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.evaluation.points import Points, read_points
from uw_enhance_ros.media.images import SUFFIXES, list_images, list_pairs, read_image
from uw_enhance_ros.media.kinds import files_in, kind_of
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.media.topics import stamp_seconds

RANGE_SUFFIX = "_range_mm"
SUBFOLDERS = ("lamplit", "murky", "empty", "turbid", "drydock", "range")
POINTS = "points.json"
SAMPLES = 12
"""The most frames of a clip that are measured as stills, and pictures that are made into video."""

T = TypeVar("T")


class Case(NamedTuple):
    source: Path | np.ndarray
    reference: Path | None = None
    range: Path | None = None

    def picture(self) -> np.ndarray:
        """H×W×3 uint8 BGR. Files are read each time, so that a large folder needs no memory."""
        return read_image(self.source) if isinstance(self.source, Path) else self.source


class Footage:
    """Each of SUBFOLDERS is a list of cases, which is empty if there is no such folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        named = {name: _cases(path / name) for name in SUBFOLDERS if (path / name).is_dir()}
        self.lamplit, self.murky, self.empty, self.turbid, self.drydock, self.ranged = (
            named.get(name, []) for name in SUBFOLDERS
        )
        self.points: list[Points] = read_points(path / POINTS) if (path / POINTS).is_file() else []
        paired = (path / "reference").is_dir() or (path / "input").is_dir()
        only_truth = bool(named or self.points) and not paired and not files_in(path, SUFFIXES)
        self.is_clip = not (paired or only_truth) and kind_of(path) in ("video", "bag")
        self._unsorted = [] if only_truth or self.is_clip else _cases(path)

    @cached_property
    def unsorted(self) -> list[Case]:
        """The pictures that are in no subfolder, or some of the clip's frames."""
        if not self.is_clip:
            return self._unsorted
        kept, step = [], 1  # its length is not known until it has been read
        for number, frame in enumerate(self.frames()):
            if number % step == 0:
                kept.append(Case(frame.picture))
            if len(kept) > SAMPLES:
                kept, step = kept[::2], 2 * step
        return kept

    @property
    def scenes(self) -> list[Case]:
        """All that should have something in view."""
        return self.unsorted + self.lamplit + self.murky

    def files(self) -> list[Path]:
        """The files and folders that are read."""
        inside = (self.path / name for name in ("input", "reference", *SUBFOLDERS))
        return [self.path, *inside, *(points.picture for points in self.points)]

    def frames(self) -> Iterator[Frame]:
        """The clip's, from its first camera."""
        with closing(open_recording(self.path)) as source:
            items = source.items(source.choose([])[:1])
            yield from (item for item in items if isinstance(item, Frame))

    def clip(self) -> Iterator[tuple[np.ndarray, float]]:
        """Pictures and their stamps in seconds."""
        return ((frame.picture, stamp_seconds(frame.stamp, frame.time)) for frame in self.frames())


def spread(items: list[T], most: int) -> list[T]:
    """At most this many, evenly spaced."""
    return items[:: max(math.ceil(len(items) / most), 1)]


def read_ranges(case: Case, picture: np.ndarray) -> np.ndarray:
    assert case.range
    return same_size(picture, cv2.imread(str(case.range), cv2.IMREAD_ANYDEPTH), case.range)


def same_size(picture: np.ndarray, other: np.ndarray | None, source: object) -> np.ndarray:
    if other is None or other.shape[:2] != picture.shape[:2]:
        size = f"{picture.shape[1]}×{picture.shape[0]}"
        raise DataError(f"{source} must be {size}, as the picture that it goes with is")
    return other


def _cases(path: Path) -> list[Case]:
    """Pairs, or plain pictures that may have a NAME_range_mm.png."""
    if (path / "reference").is_dir():
        return [Case(*pair) for pair in list_pairs(path)]
    path = path / "input" if (path / "input").is_dir() else path
    paths: Sequence[Path] = list_images(path) if path.is_dir() else [path]
    files = {file.name: file for file in paths}
    return [
        Case(file, range=files.get(f"{file.stem}{RANGE_SUFFIX}.png"))
        for file in paths
        if not file.stem.endswith(RANGE_SUFFIX)
    ]
