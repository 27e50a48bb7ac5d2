"""The small copies of a frame that estimates are made from."""

import math
from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np

from uw_enhance_ros.grid.area import Area, halved
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.knees import knees
from uw_enhance_ros.pipeline.borders import picture_area
from uw_enhance_ros.pipeline.sampling import CELL, GLARE, SAMPLE, sampled
from uw_enhance_ros.settings import Region

MOSTLY_HIDDEN = 0.25
"""A thumbnail's pixel with this share hidden counts for nothing: a lamp's halo fills the rest."""
FAR_WEIGHT = 1e-2
"""Of the whole picture's colour in a filled part: it decides only where nothing near is seen."""
BARS_SECONDS = 0.19
"""For which black bars are taken to stay where they were found."""
_LEVEL = np.float32(1 / 255)


class View:
    """A frame's picture, without its black bars, sampled to SAMPLE×SAMPLE."""

    def __init__(
        self,
        frame: np.ndarray,
        ignore: Sequence[Region] = (),
        stamp: float = 0.0,
        previous: "View | None" = None,
    ) -> None:
        """`frame` is H×W×3 uint8 BGR. No reference to it is kept."""
        self.stamp = stamp
        self.shape: tuple[int, int] = frame.shape[0], frame.shape[1]
        self.area: Area
        self.bars_stamp: float
        """Of the frame in which `area` was found."""
        if previous and previous._lends_bars(self):
            self.area, self.bars_stamp = previous.area, previous.bars_stamp
        else:
            self.area, self.bars_stamp = picture_area(frame), stamp
        self.ignored = self._mask(ignore) if ignore else None
        """SAMPLE×SAMPLE uint8, 255 inside `ignore`."""
        self.sample, sums = sampled(frame, self.area, self.ignored)
        self._any_hidden = sums[..., 3].min() < CELL**2
        self.colours = self._cell_colours(sums)
        """GRID×GRID×3 float32 in [0, 1]: each cell's mean, by which change is judged."""

    def _lends_bars(self, later: "View") -> bool:
        is_soon = self.stamp < later.stamp < self.bars_stamp + BARS_SECONDS
        return is_soon and self.shape == later.shape

    def thumbnail(self, side: int, with_glare: bool = False) -> np.ndarray:
        """side×side×3 float32 BGR in [0, 1], with hidden parts filled from around them."""
        thumbnail = (halved(self._despeckled) if 2 * side <= SAMPLE else self._despeckled) * _LEVEL
        if len(thumbnail) != side:  # in floats, since a model makes much of a level's rounding
            thumbnail = cv2.resize(thumbnail, (side, side), interpolation=cv2.INTER_AREA)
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

    def grain(self) -> np.ndarray:
        """GRID×GRID: the mean size, of 1, of what despeckling takes from green, in a few rows."""
        taken = cv2.absdiff(self.sample[2::4], self._despeckled[2::4])[..., 1] * _LEVEL
        return cv2.blur(cv2.resize(taken, (GRID, GRID), interpolation=cv2.INTER_AREA), (3, 3))

    def _cell_colours(self, sums: np.ndarray) -> np.ndarray:
        colours = sums[..., :3] * np.float32(1 / (255 * CELL**2))
        if not self._any_hidden:
            return colours
        if not sums.any():
            small = cv2.resize(self.sample, sums.shape[:2], interpolation=cv2.INTER_AREA)
            return small * _LEVEL
        return _filled(cv2.split(colours), sums[..., 3] * np.float32(1 / CELL**2))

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
