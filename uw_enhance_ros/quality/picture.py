"""The grey picture that the gate works on, whatever the camera's resolution."""

import math
from functools import cached_property

import cv2
import numpy as np

from uw_enhance_ros.grid.area import halved
from uw_enhance_ros.pipeline.view import View
from uw_enhance_ros.quality.captions import captions

SIDE = 240
"""The picture has this many pixels squared (320×180 at 16:9). Lengths in `quality` are in these."""
CELL = 8
"""Pixels a side of the cells in which statistics are gathered: one pixel of the last octave."""
LEAST_SIDE = 32
"""A frame or a picture with a shorter side is too small to judge."""
RIM = 5
"""Pixels at the border, where analogue video has dark lines and filters lack neighbours."""
SPECK = 24
"""Times the usual detail around it by which a lone particle stands out. Texture never does."""
FLAT = 0.2
"""Levels. Neighbours closer than this have been made equal by compression: noise is greater."""
TERRACE_HEIGHTS = 1.6, 5
"""Levels between flat blocks: from a mixture of ones and twos, to those of JPEG quality 20."""


class GatePicture:
    """A frame without its bars, captions, ignored regions and lone particles."""

    def __init__(self, levels: np.ndarray, ignored: np.ndarray | None) -> None:
        """`levels` is H×W float32 from 0 to 255; `ignored` is a uint8 mask of any size."""
        hidden = np.zeros(levels.shape, np.uint8)
        if ignored is not None:
            hidden = grown(sized_like(ignored, levels), 2)
            levels = _filled(levels, hidden)
        text = captions(levels)
        self.overlaid: np.ndarray = hidden | text
        """H×W uint8, 255 on captions and ignored regions."""
        self.seen: np.ndarray = np.zeros_like(hidden)
        """H×W uint8, 255 where the levels are the scene's."""
        self.seen[RIM:-RIM, RIM:-RIM] = ~self.overlaid[RIM:-RIM, RIM:-RIM]
        self.speckled = _filled(levels, text)
        """The levels before particles, and thin bright lines with them, are painted out."""
        self.levels = _without_specks(self.speckled)
        self.half = cv2.pyrDown(self.levels)
        quarter = cv2.pyrDown(self.half)
        # The first is blurred as halving has blurred the others.
        sizes = cv2.GaussianBlur(self.levels, (3, 3), 0.6), self.half, quarter, cv2.pyrDown(quarter)
        # Twice, since once leaves the curve of a lamp's glow.
        self.octaves = [_detail(_detail(size)) for size in sizes]
        """Detail of about 1, 2, 4 and 8 pixels' radius, each at half the size of the last."""
        self.seen_cells: np.ndarray = self.cells(self.seen) == 255

    @classmethod
    def of(cls, frame: np.ndarray, view: View) -> "GatePicture | None":
        """`frame` is the H×W×3 uint8 BGR frame of `view`. None if too little of it is left."""
        area = view.area
        scale = SIDE / math.sqrt(area.width * area.height)
        width, height = (round(side * scale / CELL) * CELL for side in (area.width, area.height))
        if min(area.width, area.height, width, height) < LEAST_SIDE:
            return None
        levels = cv2.cvtColor(area.of(frame), cv2.COLOR_BGR2GRAY)
        # The last halving is in floats, since a surface may differ from the water by under a level.
        while levels.shape[1] > 4 * width:
            levels = halved(levels)
        levels = halved(cv2.resize(levels, (2 * width, 2 * height)).astype(np.float32))
        picture = cls(levels, view.ignored)
        return picture if picture.seen_cells.sum() * CELL**2 >= LEAST_SIDE**2 else None

    def cells(self, values: np.ndarray) -> np.ndarray:
        """The mean in each cell of a map the size of any octave."""
        while len(values) > len(self.octaves[-1]):
            values = halved(values)
        return values

    def around(self, cells: np.ndarray, window: int) -> np.ndarray:
        """The mean over `window` cells a side, of those that are seen."""
        weight = self.seen_cells.astype(np.float32)
        return cv2.blur(cells * weight, (window,) * 2) / (cv2.blur(weight, (window,) * 2) + 1e-6)

    def share(self, cells: np.ndarray) -> float:
        """Of the seen cells, the share that is true."""
        return float(cells[self.seen_cells].mean())

    @cached_property
    def terraces(self) -> np.ndarray:
        """For each cell, the height in levels of the steps that compression has cut smooth water
        into; 0 where it has left the noise."""
        span = cv2.morphologyEx(self.levels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        flat = cv2.blur(self.cells((span < FLAT).astype(np.float32)), (5, 5))
        terraced = np.minimum(8 * flat, 1)  # close steps leave little of each terrace flat
        sampled = span[::3, ::3]
        steps = sampled[(sampled >= FLAT) & (sized_like(terraced, sampled) > 0.5)]
        height = np.percentile(steps, 75) if steps.size else 0
        return terraced * float(np.clip(height, *TERRACE_HEIGHTS))


def typical(sizes: np.ndarray, window: int) -> np.ndarray:
    """The local geometric mean, which like a median is little moved by a few large values."""
    return np.exp(cv2.blur(np.log(sizes + 1e-2), (window, window)))


def sized_like(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    return cv2.resize(values, like.shape[1::-1])


def grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    """255 within `pixels` of anything that is not 0."""
    spread = cv2.dilate(mask, np.ones((2 * pixels + 1,) * 2, np.uint8))
    return cv2.threshold(spread, 0, 255, cv2.THRESH_BINARY)[1]


def _detail(levels: np.ndarray) -> np.ndarray:
    return levels - cv2.GaussianBlur(levels, (5, 5), 0)


def _filled(levels: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """With the hidden parts carried on smoothly from around them."""
    if not cv2.countNonZero(hidden):
        return levels
    weight = (hidden == 0).astype(np.float32)
    # Levels times their weight, and the weight; each term takes over where the last has nothing.
    small = np.dstack([halved(halved(plane)) for plane in (levels * weight, weight)])
    near = cv2.GaussianBlur(small, (7, 7), 0) + 1e-3 * cv2.blur(small, (21, 21))
    total, share = cv2.split(cv2.add(near, tuple(1e-6 * mean for mean in cv2.mean(small))))
    return cv2.copyTo(sized_like(total / (share + 1e-12), levels), hidden, levels.copy())


def _without_specks(levels: np.ndarray) -> np.ndarray:
    half = halved(levels)
    behind = cv2.medianBlur(half, 5)
    usual = typical(np.abs(half - cv2.GaussianBlur(half, (3, 3), 0)), 25)
    specks = grown((half - behind > SPECK * usual + 1).view(np.uint8), 1)
    return cv2.copyTo(sized_like(behind, levels), sized_like(specks, levels), levels.copy())
