"""The limits that every model's grid passes through.

Work is in Y, B − Y, R − Y, where the slope of luminance and the gain of colour differences are
single entries of the matrix. It is in NumPy, whose small operations cost a third of torch's.
"""

from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.grid.contrast import stretched
from uw_enhance_ros.grid.correction import GRID, TO_YUV
from uw_enhance_ros.grid.neutral import kept_neutral
from uw_enhance_ros.grid.restraint import Fine, muted, unmixed, worthwhile

MIN_SLOPE = 1.0
"""Of luminance, so that no mark comes out fainter than the camera saw it."""
MIN_COLOUR_GAIN = 0.65
"""Over a half, so that rust keeps half its colour after rounding to whole levels."""
MAX_CROSSTALK = 0.5
"""As a share of the highest gain. More would turn noise in one component into detail in another."""
COLOURFUL = 3 / 255
"""A frame with less mean colour than this is taken to be grey, and is not tinted."""
SIDE = 4 * GRID
"""A larger thumbnail tells no more of a cell's mean and texture."""

_TO_YUV = TO_YUV.numpy()
_FROM_YUV = np.eye(4, dtype=np.float32)
_FROM_YUV[:3, :3] = np.linalg.inv(_TO_YUV)
_ROW_TO_BGR = np.linalg.inv(_FROM_YUV)
_GRID_TO_YUV = np.kron(_TO_YUV, _FROM_YUV.T)
_GRID_TO_BGR = np.linalg.inv(_GRID_TO_YUV)
_IDENTITY = np.eye(3, 4, dtype=np.float32)[..., None]


class Limits(NamedTuple):
    """What differs from model to model."""

    max_gain: float = 8.0
    """Of contrast. Only a model that tells a faint surface from open water can be allowed more."""
    max_colour_gain: float | None = None
    """Video keeps colour more coarsely than contrast, so a high gain on it shows only blotches.
    With this, colour is also kept out of luminance."""
    keeps_neutral: bool = False
    """Whether grey is held grey in a frame with no cast. That needs a map that is true in murk."""
    clear_from: float = 0.5
    """The nearest surfaces' transmission from which such a frame is given no new colour at all."""


def limited(
    grid: np.ndarray,
    thumbnail: np.ndarray,
    transmission: np.ndarray,
    contrast: float,
    limits: Limits,
    fine: Fine = Fine(),  # noqa: B008 (it cannot change)
) -> np.ndarray:
    """Stretch a grid's contrast, then bound its slopes without moving a cell's mean colour.

    `grid` is 12×GRID×GRID, `thumbnail` S×S×3 BGR in [0, 1], and `transmission` any size.
    """
    transmission = _shrunk(transmission, GRID)
    if len(thumbnail) > SIDE:
        thumbnail = _shrunk(thumbnail, SIDE)
    colours = _shrunk(thumbnail, GRID)
    side = len(thumbnail) // GRID
    pixels = thumbnail.reshape(GRID, side, GRID, -1).swapaxes(1, 2).reshape(GRID, GRID, -1, 3)
    rows = (_GRID_TO_YUV @ grid.reshape(12, -1)).reshape(3, 4, -1)
    mean = _TO_YUV @ colours.reshape(-1, 3).T
    if limits.max_colour_gain:
        rows[0] = unmixed(rows[0], mean, thumbnail)
    luminance = (rows[0].T @ _ROW_TO_BGR).reshape(GRID, GRID, 4)
    luminance = stretched(luminance, pixels, transmission, contrast)
    if limits.max_gain > Limits().max_gain:
        luminance = worthwhile(luminance, thumbnail, colours, fine)
    rows[0] = (luminance.reshape(-1, 4) @ _FROM_YUV).T

    if limits.max_colour_gain:
        rows[1:] = muted(rows[1:], mean, limits.max_colour_gain)
    if limits.keeps_neutral:
        rows[1:] = kept_neutral(rows[1:], mean, transmission, limits.clear_from)
    if (colourful := float(np.abs(mean[1:]).mean()) / COLOURFUL) < 1:
        rows[1:] = _IDENTITY[1:] + colourful * (rows[1:] - _IDENTITY[1:])

    bounded = _bounded(rows[:, :3], mean, limits.max_gain)
    rows[:, 3] += ((rows[:, :3] - bounded) * mean).sum(1)
    rows[:, :3] = bounded
    return (_GRID_TO_BGR @ rows.reshape(12, -1)).reshape(grid.shape)


def _bounded(matrix: np.ndarray, mean: np.ndarray, max_gain: float) -> np.ndarray:
    bounded = matrix.clip(-MAX_CROSSTALK * max_gain, MAX_CROSSTALK * max_gain)
    # A crack is a shadow: it scales the local colour, so the slope must hold that way too.
    shadow = (bounded[0, 1] * mean[1] + bounded[0, 2] * mean[2]) / (mean[0] + 0.02)
    # With this much more on the diagonal, no direction in the colour plane is flattened.
    colour = MIN_COLOUR_GAIN + np.abs(bounded[1, 2] + bounded[2, 1]) / 2
    for axis, least in enumerate((MIN_SLOPE - np.minimum(shadow, 0), colour, colour)):
        bounded[axis, axis] = np.minimum(np.maximum(matrix[axis, axis], least), max_gain)
    return bounded


def _shrunk(values: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(values, (side, side), interpolation=cv2.INTER_AREA)
