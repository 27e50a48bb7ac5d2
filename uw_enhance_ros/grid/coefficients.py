"""What a renderer is given."""

from typing import NamedTuple

import numpy as np


class Coefficients(NamedTuple):
    grid: np.ndarray
    """12×GRID×GRID float32: each cell's 3×4 transform, row by row, within the limits."""
    knees: np.ndarray
    """2×GRID×GRID float32: the toe's intercept and the shoulder's."""

    def planes(self) -> np.ndarray:
        """PLANES×GRID×GRID, as `rendering.render` takes them."""
        return np.concatenate([self.grid, self.knees])
