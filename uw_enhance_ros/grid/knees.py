"""Placing the toe and the shoulder of `rendering.py` around what is near each cell."""

import cv2
import numpy as np

from uw_enhance_ros.grid.area import halved
from uw_enhance_ros.grid.rendering import BLACK, WHITE

SAMPLES = 4
"""A cell's side in blocks."""
MARGIN = 16 / 255
"""The room kept around a block's mean, so that a faint mark fits without moving the knee. A
stronger one moves it."""
_REACH = np.ones((2 * SAMPLES, 2 * SAMPLES), np.uint8)
"""A cell's coefficients are interpolated as far as its neighbours' centres."""


def knees(sample: np.ndarray, despeckled: np.ndarray, unknown: np.ndarray | None) -> np.ndarray:
    """The two intercepts, 2×GRID×GRID, from 256×256×3 uint8 BGR with and without its specks.

    Where the mask `unknown` is set, anything may be in the picture, from black to white.
    """
    levels, smooth = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (sample, despeckled))
    mean = halved(halved(smooth) * np.float32(1 / 255))
    darkest, brightest = levels, levels
    if unknown is not None:
        darkest, brightest = levels & ~unknown, levels | unknown
    low = np.minimum(mean - MARGIN, _blocks(np.minimum, darkest))
    high = np.maximum(mean + MARGIN, _blocks(np.maximum, brightest))
    centres = (slice(SAMPLES // 2, None, SAMPLES),) * 2
    low, high = cv2.erode(low, _REACH)[centres], cv2.dilate(high, _REACH)[centres]
    return np.stack([np.minimum(BLACK - low, 0), np.maximum(WHITE - high, 0)])


def _blocks(extreme: np.ufunc, levels: np.ndarray) -> np.ndarray:
    """The least or greatest in each block of 4×4 levels, of 1."""
    rows = extreme.reduce(levels.reshape(-1, 4, len(levels)), 1)
    pairs = extreme(rows[:, ::2], rows[:, 1::2])
    return extreme(pairs[:, ::2], pairs[:, 1::2]) / np.float32(255)
