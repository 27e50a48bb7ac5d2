"""Placing the toe and the shoulder of `rendering.py` around what is near each cell."""

import cv2
import numpy as np

from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.rendering import BLACK, WHITE

SAMPLES = 4
"""A cell's side in blocks."""
MARGIN = 16 / 255
"""The room kept around a block's mean, so that a faint mark fits without moving the knee. A
stronger one moves it."""
_REACH = np.ones((2 * SAMPLES, 2 * SAMPLES), np.uint8)
"""A cell's coefficients are interpolated as far as its neighbours' centres."""


def knees(sample: np.ndarray, despeckled: np.ndarray, unknown: np.ndarray | None) -> np.ndarray:
    """The two intercepts, 2×GRID×GRID, from S×S×3 uint8 BGR with and without its specks.

    Where the mask `unknown` is set, anything may be in the picture, from black to white.
    """
    levels, smooth = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (sample, despeckled))
    side = SAMPLES * GRID
    block = len(levels) // side
    mean = cv2.resize(smooth * np.float32(1 / 255), (side, side), interpolation=cv2.INTER_AREA)
    darkest, brightest = levels, levels
    if unknown is not None:
        darkest, brightest = levels & ~unknown, levels | unknown
    square, middles = np.ones((block, block), np.uint8), (slice(block // 2, None, block),) * 2
    low = np.minimum(mean - MARGIN, cv2.erode(darkest, square)[middles] / np.float32(255))
    high = np.maximum(mean + MARGIN, cv2.dilate(brightest, square)[middles] / np.float32(255))
    centres = (slice(SAMPLES // 2, None, SAMPLES),) * 2
    low, high = cv2.erode(low, _REACH)[centres], cv2.dilate(high, _REACH)[centres]
    return np.stack([np.minimum(BLACK - low, 0), np.maximum(WHITE - high, 0)])
