"""The sizes that a frame may have, and the part of it that a grid covers."""

from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.errors import FrameError

MAX_SIDE = 8192
"""Of a message or a video. Covers 8K, and bounds what a bad header can make us allocate."""
MAX_STILL_SIDE = 16384
"""Of a picture file, and so of what an Enhancer takes. Covers a 150-megapixel camera."""


class Area(NamedTuple):
    """Rows `top` to `bottom` and columns `left` to `right` of a frame, ends excluded."""

    top: int
    bottom: int
    left: int
    right: int

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def width(self) -> int:
        return self.right - self.left

    def of(self, frame: np.ndarray) -> np.ndarray:
        return frame[self.top : self.bottom, self.left : self.right]

    def copy_outside(self, source: np.ndarray, target: np.ndarray) -> None:
        rows = slice(self.top, self.bottom)
        for part in (
            np.s_[: self.top],
            np.s_[self.bottom :],
            np.s_[rows, : self.left],
            np.s_[rows, self.right :],
        ):
            target[part] = source[part]


def resized(
    picture: np.ndarray, size: tuple[int, int], interpolation: int = cv2.INTER_LINEAR
) -> np.ndarray:
    """An H×W×3 picture at (width, height). Humble's OpenCV, 4.5.4, cannot enlarge one pixel."""
    if picture.shape[:2] == (1, 1):
        picture = picture.repeat(2, 0)
    return cv2.resize(picture, size, interpolation=interpolation)


def halved(levels: np.ndarray) -> np.ndarray:
    """OpenCV's one fast way to average. An odd row or column is left out."""
    height, width = (side // 2 for side in levels.shape[:2])
    even = levels[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def check_size(width: int, height: int, limit: int = MAX_SIDE) -> None:
    if min(width, height) < 1:
        raise FrameError(f"the frame is empty: {width}×{height}")
    if max(width, height) > limit:
        raise FrameError(f"the frame is {width}×{height}; the limit is {limit} pixels a side")
