"""The small copies of a frame that estimates are made from."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.knees import knees
from uw_enhance_ros.pipeline.borders import picture_area
from uw_enhance_ros.settings import Region

SAMPLE = 256
"""Pixels a side: twice the largest thumbnail, so that each of its pixels is an average."""
GLARE = 240
"""A pixel this bright in every channel is a lamp or a caption, and says nothing of the water."""
MOSTLY_HIDDEN = 0.25
"""A thumbnail's pixel with this share hidden counts for nothing: a lamp's halo fills the rest."""
FAR_WEIGHT = 1e-2
"""Of the whole picture's colour in a filled part: it decides only where nothing near is seen."""


class View:
    """A frame's picture, without its black bars, sampled to SAMPLE×SAMPLE."""

    def __init__(
        self, frame: np.ndarray, ignore: Sequence[Region] = (), stamp: float = 0.0
    ) -> None:
        """`frame` is H×W×3 uint8 BGR. No reference to it is kept."""
        self.stamp = stamp
        self.shape: tuple[int, int] = frame.shape[0], frame.shape[1]
        self.area = picture_area(frame)
        # Averaging every pixel would cost more than the rest of the frame path together.
        self.sample = cv2.resize(self.area.of(frame), (SAMPLE, SAMPLE))
        self.ignored = self._mask(ignore) if ignore else None
        """SAMPLE×SAMPLE uint8, 255 inside `ignore`."""
        self.hidden = _hidden(self.sample, self.ignored)
        """The same, with glare too."""
        self._any_hidden = cv2.countNonZero(self.hidden) > 0
        self.colours = self._cell_colours()
        """GRID×GRID×3 float32 in [0, 1]: each cell's mean, by which change is judged."""

    def thumbnail(self, side: int, with_glare: bool = False) -> np.ndarray:
        """side×side×3 float32 BGR in [0, 1], with hidden parts filled from around them."""
        small = cv2.resize(self._despeckled, (side, side), interpolation=cv2.INTER_AREA)
        thumbnail = small * np.float32(1 / 255)
        mask = self.ignored
        if self._any_hidden and not with_glare:
            mask = _hidden(self._despeckled, self.ignored)
        if mask is None:
            return thumbnail
        hidden = cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA)
        weight = np.maximum(1 - hidden * np.float32(1 / (255 * MOSTLY_HIDDEN)), 0)
        if not weight.any():
            return thumbnail
        return _filled([plane * weight for plane in cv2.split(thumbnail)], weight)

    @cached_property
    def _despeckled(self) -> np.ndarray:
        """Without hairlines and specks: a defect must not sway the gain that is to show it."""
        return cv2.medianBlur(self.sample, 3)

    def knees(self) -> np.ndarray:
        """2×GRID×GRID intercepts of the roll-off."""
        return knees(self.sample, self._despeckled, self.ignored)

    def _cell_colours(self) -> np.ndarray:
        seen = cv2.bitwise_not(self.hidden)
        if not self._any_hidden or not cv2.countNonZero(seen):
            return _cell_means(self.sample)
        return _filled(cv2.split(_cell_means(cv2.copyTo(self.sample, seen))), _cell_means(seen))

    def _mask(self, regions: Sequence[Region]) -> np.ndarray:
        mask = np.zeros((SAMPLE, SAMPLE), np.uint8)
        for x, y, width, height in regions:
            rows, columns = self.shape if max(x, y, width, height) <= 1 else (1, 1)
            mask[
                _span(y * rows - self.area.top, height * rows, self.area.height),
                _span(x * columns - self.area.left, width * columns, self.area.width),
            ] = 255
        return mask


def _hidden(sample: np.ndarray, ignored: np.ndarray | None) -> np.ndarray:
    glare = cv2.inRange(sample, (GLARE,) * 3, (255,) * 3)
    return glare if ignored is None else cv2.bitwise_or(glare, ignored)


def _cell_means(sample: np.ndarray) -> np.ndarray:
    """SAMPLE×SAMPLE uint8 to GRID×GRID float32 in [0, 1]."""
    step = SAMPLE // GRID
    corners = cv2.integral(sample)[::step, ::step]
    bands = corners[1:] - corners[:-1]
    return (bands[:, 1:] - bands[:, :-1]).astype(np.float32) / (255 * step**2)


def _filled(weighted: Sequence[np.ndarray], weight: np.ndarray) -> np.ndarray:
    """Three planes already multiplied by `weight`, made whole from what is seen around."""
    seen = cv2.merge([*weighted, weight])
    near = cv2.blur(seen, (len(weight) // 8 + 1,) * 2)  # a cell each way
    *colour, share = cv2.split(cv2.add(near, tuple(FAR_WEIGHT * mean for mean in cv2.mean(seen))))
    fill = (1 - weight) / share
    return cv2.merge([c * fill + w for c, w in zip(colour, weighted, strict=True)])


def _span(start: float, length: float, size: int) -> slice:
    """The samples that any of these pixels can reach, through the median filter too."""
    first, last = (min(max(p * SAMPLE / size, 0), SAMPLE) for p in (start - 1, start + length + 1))
    return slice(max(math.floor(first) - 1, 0), math.ceil(last) + 1)
