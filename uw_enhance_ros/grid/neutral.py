"""Keeping grey grey in a frame that has no cast to remove.

There, colour that a model adds is a guess, and on steel or gravel it reads as rust or growth.
"""

import cv2
import numpy as np

from uw_enhance_ros.grid.correction import GRID, NEUTRAL
from uw_enhance_ros.grid.restraint import BROADLY, colour_gain

NO_CAST = (1.4 * NEUTRAL, 2 * NEUTRAL)
"""A frame's median colour difference, from where all of this applies to where none does."""
_UNCHANGED = np.eye(3, dtype=np.float32)[1:, :, None]


def kept_neutral(
    rows: np.ndarray, mean: np.ndarray, transmission: np.ndarray, clear_from: float
) -> np.ndarray:
    """`rows` is 2×4×cells, giving B − Y and R − Y; `mean` is 3×cells, in Y, B − Y, R − Y."""
    colour = _size(mean[1:])
    share = float(np.interp(np.sort(colour)[len(colour) // 2], NO_CAST, (1, 0)))
    if share == 0:
        return rows
    matrix = rows[:, :3]
    output = (matrix * mean).sum(1) + rows[:, 3]
    nearest = np.sort(transmission.ravel())[int(0.85 * transmission.size)]
    clear = float(np.interp(nearest / clear_from, (0.6, 1), (0, 1)))
    kept = np.zeros_like(rows)
    for weight, keep in ((clear, _in_clear_water), (1 - clear, _in_murk)):
        if weight:
            new_matrix, new_output = keep(matrix, output, mean)
            kept[:, :3] += weight * new_matrix
            kept[:, 3] += weight * (new_output - (new_matrix * mean).sum(1))
    return rows + share * (kept - rows)


def _in_clear_water(
    matrix: np.ndarray, output: np.ndarray, mean: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Any colour would have shown already, so a cast may be taken away but none is added."""
    most = np.maximum(_size(mean[1:]), NEUTRAL / 2)
    return matrix * np.minimum(1 / colour_gain(matrix), 1), output * np.minimum(
        most / _size(output), 1
    )


def _in_murk(
    matrix: np.ndarray, output: np.ndarray, mean: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Grey water hides things' colours, which are restored. Broad and faint tints are its own."""
    planes = local = output.reshape(2, GRID, GRID)
    weight = np.ones_like(planes[0])
    for _ in range(2):  # the second time without the things that stood out the first
        local = planes - (BROADLY @ (planes * weight) @ BROADLY.T) / (BROADLY @ weight @ BROADLY.T)
        strength = np.square(2 * local / NEUTRAL).sum(0)
        weight = 1 / (1 + strength)
    strength = (strength + cv2.blur(strength, (3, 3))).ravel() / 2
    believed = strength / (1 + strength)
    water = mean[1:].mean(1, keepdims=True)
    return _UNCHANGED + believed * (matrix - _UNCHANGED), water + believed * local.reshape(2, -1)


def _size(differences: np.ndarray) -> np.ndarray:
    return np.hypot(differences[0], differences[1]) + 1e-6
