"""What a renderer is given."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.correction import GRID, TO_YUV

_TO_PLANES = np.kron(TO_YUV.numpy(), np.diag([1, 1, 1, 255])).astype(np.float32)


class Coefficients(NamedTuple):
    grid: np.ndarray
    """12×GRID×GRID float32: each cell's 3×4 transform, row by row, within the limits."""
    knees: np.ndarray
    """2×GRID×GRID float32: the toe's intercept and the shoulder's."""

    def planes(self) -> np.ndarray:
        """PLANES×GRID×GRID for `rendering.shade`: in levels, with rows for Y, B − Y and R − Y."""
        rows = (_TO_PLANES @ self.grid.reshape(12, -1)).reshape(12, GRID, GRID)
        return np.concatenate([rows, 255 * self.knees])


Finish = Callable[[Coefficients, Area, float, np.ndarray | None], np.ndarray]
"""Renders an area of the frame that was begun, at a strength, into an array or a new one."""
