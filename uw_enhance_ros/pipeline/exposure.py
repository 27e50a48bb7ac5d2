"""Holding the picture steady while the camera's exposure, or a lamp, changes."""

import numpy as np

from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import LUMA

DARK = 0.02
"""Added to both sides of a ratio of colours, since near black a ratio is only noise."""
SLACK = 1.5
"""A lamp's beam and a camera's tone curve move some cells this much more than the typical one."""
_LUMA = np.array(LUMA, np.float32)


def light_change(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The part of `after` − `before`, GRID×GRID×3 colours, that a change of light explains.

    A cell is credited only with as much as it did change, so an overlay or a part that is clipped,
    which no exposure moves, keeps its correction.
    """
    change, level = after - before, before + DARK
    shares = (change / level).reshape(-1, 3)
    median = np.partition(shares, len(shares) // 2, 0)[len(shares) // 2]
    most = level * (SLACK * median)
    return np.minimum(np.maximum(change, np.minimum(most, 0)), np.maximum(most, 0))


def relit(coefficients: Coefficients, change: np.ndarray) -> Coefficients:
    """Shifted so that cells whose colours have moved by `change` come out as they did.

    Only offsets move, so the limits on slopes still hold. A gain of 20 would otherwise turn a
    change of 3 % into a flash.
    """
    rows = coefficients.grid.reshape(3, 4, *change.shape[:2]).copy()
    rows[:, 3] -= np.einsum("ijyx,yxj->iyx", rows[:, :3], change)
    return Coefficients(rows.reshape(coefficients.grid.shape), coefficients.knees - change @ _LUMA)
