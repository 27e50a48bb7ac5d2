"""Placing the toe and the shoulder of `rendering.py` around what is near each cell."""

import cv2
import numpy as np

from uw_enhance_ros.grid.area import halved
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.rendering import BLACK, WHITE

MARGIN = 16
"""Levels of room around a mean, so that a faint mark fits without moving the knee. A stronger one
moves it."""
DEVIATIONS = 2
"""Of the texture, for a mark in its hollows. Above, they would flatten a bright subject."""


def knees(sample: np.ndarray, despeckled: np.ndarray, unknown: np.ndarray | None) -> np.ndarray:
    """The two intercepts, 2×GRID×GRID, from 256×256×3 uint8 BGR with and without its specks.

    Where the mask `unknown` is set, anything may be in the picture, from black to white.
    """
    levels, smooth = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (sample, despeckled))
    darkest, brightest = (levels,) * 2 if unknown is None else (levels & ~unknown, levels | unknown)
    smooth = halved(smooth).astype(np.float32)
    mean, square = (halved(halved(values)) for values in (smooth, smooth * smooth))
    hollows = DEVIATIONS * np.sqrt(np.maximum(square - mean * mean, 0))
    low = np.minimum(mean - np.hypot(hollows, MARGIN), _halves(np.minimum, darkest))
    high = np.maximum(mean + MARGIN, _halves(np.maximum, brightest))
    # A cell's coefficients are interpolated as far as its neighbours' centres.
    reach = np.ones((4, 4), np.uint8)
    low, high = cv2.erode(low, reach)[1::2, 1::2], cv2.dilate(high, reach)[1::2, 1::2]
    return np.stack([np.minimum(BLACK - low / 255, 0), np.maximum(WHITE - high / 255, 0)])


def _halves(extreme: np.ufunc, levels: np.ndarray) -> np.ndarray:
    """The least or greatest in each square of half a cell's side."""
    for _ in "yx":
        levels = extreme.reduce(levels.reshape(2 * GRID, -1, levels.shape[1]), 1).T.copy()
    return levels
