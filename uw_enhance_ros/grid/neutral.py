"""Keeping grey grey in a frame that has no cast to remove.

There, colour that a model adds is a guess, and on steel or gravel it reads as rust or growth.
"""

import cv2
import numpy as np

from uw_enhance_ros.grid.correction import GRID, NEUTRAL
from uw_enhance_ros.grid.restraint import colour_gain

NO_CAST = (1.4 * NEUTRAL, 2 * NEUTRAL)
"""A frame's median colour difference, from where all of this applies to where none does."""
CLEAR = (0.14, 0.2)
"""The nearest surfaces' transmission, from where water hides colour to where it shows."""
MAX_GAIN = 1.2
"""Of colour where it shows: what was nearly grey is then nearly grey still."""
GREY = 0.8 * NEUTRAL
"""How far from grey such a surface may come out, before that gain."""
_UNCHANGED = np.eye(3, dtype=np.float32)[1:, :, None]


def kept_neutral(rows: np.ndarray, mean: np.ndarray, transmission: np.ndarray) -> np.ndarray:
    """`rows` is 2×4×cells, giving B − Y and R − Y; `mean` is 3×cells, in Y, B − Y, R − Y."""
    colour = _size(mean[1:])
    share = float(np.interp(np.sort(colour)[len(colour) // 2], NO_CAST, (1, 0)))
    if share == 0:
        return rows
    matrix = rows[:, :3]
    output = (matrix * mean).sum(1) + rows[:, 3]
    nearest = np.sort(transmission.ravel())[int(0.85 * transmission.size)]
    clear = float(np.interp(nearest, CLEAR, (0, 1)))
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
    """Any colour would have shown already, so it is not amplified, and none is added to grey."""
    matrix = matrix * np.minimum(MAX_GAIN / colour_gain(matrix), 1)
    to_grey = mean[1:] * (np.minimum(GREY / _size(mean[1:]), 1) - 1)
    grey = output + (matrix[:, 1:] * to_grey).sum(1)
    return matrix, output + grey * (np.minimum(GREY / _size(grey), 1) - 1)


def _in_murk(
    matrix: np.ndarray, output: np.ndarray, mean: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Grey water hides strong colours, which are restored. Faint ones are the water's own tints."""
    output = output - np.sort(output, 1)[:, [output.shape[1] // 2]]
    strength = np.square(output).sum(0)
    strength = (strength + cv2.blur(strength.reshape(GRID, GRID), (3, 3)).ravel()) / 2
    believed = strength / (strength + (1.4 * NEUTRAL) ** 2)
    return _UNCHANGED + believed * (matrix - _UNCHANGED), believed * output


def _size(differences: np.ndarray) -> np.ndarray:
    return np.hypot(differences[0], differences[1]) + 1e-6
