"""Holding the picture steady while the camera's exposure, or a lamp, changes."""

import numpy as np
from numba import types

from uw_enhance_ros.grid import correction
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.compiling import FLOATS, Loop
from uw_enhance_ros.grid.correction import GRID, LUMA

DARK = 0.02
"""Added to both sides of a ratio of colours, since near black a ratio is only noise."""
SLACK = 1.5
"""A lamp's beam and a camera's tone curve move some cells this much more than the typical one."""


def light_change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The part of `after` − `before`, GRID×GRID×3 colours, that a change of light explains.

    A cell is credited only with as much as it did change, so an overlay or a part that is clipped,
    which no exposure moves, keeps its correction.
    """
    change = after - before
    _CREDIT.run(before, change, np.empty(GRID * GRID, np.float32))
    return change


def relit(coefficients: Coefficients, change: np.ndarray) -> Coefficients:
    """A copy, shifted so that cells whose colours have moved by `change` come out as they did.

    Only offsets move, so the limits on slopes still hold. A gain of 20 would otherwise turn a
    change of 3 % into a flash.
    """
    shifted = Coefficients(coefficients.grid.copy(), coefficients.knees.copy())
    _SHIFT.run(*shifted, change)
    return shifted


def _credit(before: np.ndarray, change: np.ndarray, shares: np.ndarray) -> None:
    for c in range(3):
        for y, x in np.ndindex(GRID, GRID):
            shares[y * GRID + x] = change[y, x, c] / (before[y, x, c] + DARK)
        median, above = -np.inf, np.inf
        for share in shares:  # closing in from both sides, which needs few counts
            if median < share < above:
                lower = 0
                for other in range(len(shares)):
                    lower += shares[other] < share
                median, above = (share, above) if 2 * lower <= len(shares) else (median, share)
        for y, x in np.ndindex(GRID, GRID):
            most = (before[y, x, c] + DARK) * SLACK * median
            change[y, x, c] = min(max(change[y, x, c], min(most, 0)), max(most, 0))


def _shift(grid: np.ndarray, knees: np.ndarray, change: np.ndarray) -> None:
    for y, x in np.ndindex(GRID, GRID):
        b, g, r = change[y, x, 0], change[y, x, 1], change[y, x, 2]
        for i in range(0, 12, 4):
            grid[i + 3, y, x] -= grid[i, y, x] * b + grid[i + 1, y, x] * g + grid[i + 2, y, x] * r
        for i in range(2):
            knees[i, y, x] -= LUMA[0] * b + LUMA[1] * g + LUMA[2] * r


_CREDIT = Loop(_credit, types.void(FLOATS, FLOATS, types.float32[::1]), correction)
_SHIFT = Loop(_shift, types.void(FLOATS, FLOATS, FLOATS), correction)
