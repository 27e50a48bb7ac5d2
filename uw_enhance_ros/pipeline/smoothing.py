"""Smoothing the renderer's coefficients over time."""

from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.pipeline.view import View

UNTIMED_STEP = 1 / 30
"""Seconds assumed between frames that carry the same stamp: the usual frame rate."""
LONGEST_STEP = 1e3
"""Seconds after which no history is left; the bound keeps a wild stamp within float32."""
STILL_PACE = 0.1
"""The share of the set pace at which a still cell follows: slow enough to hide an estimate's noise,
and over 0 so that it arrives in the end."""
MOVED = 0.03
"""A cell whose colour has moved this far follows at the set pace. At 8 levels of a cell's mean it
is far above sensor noise, and below any object that would leave a ghost."""
WRONG = 0.36
"""So does a grid whose coefficients are this far from the estimate's, as when silt clears. A third
of the identity's gain is more than estimates of one scene differ by."""


class _History(NamedTuple):
    coefficients: Coefficients
    colours: np.ndarray
    """The cells' colours, filtered alike: the picture that the coefficients suit."""
    moved: np.ndarray
    """GRID×GRID: the pace that each cell has gained from a change in it."""
    stamp: float


class Smoother:
    """An exponential filter whose pace in each cell follows how much that cell has changed.

    Where the view is still, a new estimate is only noise or the echo of something elsewhere in
    the frame, so it is taken slowly. Where an object has come or gone, the old one is a ghost, so
    it is dropped fast.
    """

    def __init__(self) -> None:
        self._history: _History | None = None

    @property
    def has_history(self) -> bool:
        return self._history is not None

    def __call__(self, new: Coefficients, view: View, seconds: float, cut: bool) -> Coefficients:
        """The coefficients for `view`, from its estimate's; `seconds` is the time constant."""
        old, colours = self._history, view.colours
        if old is None or cut or seconds == 0:
            self._history = _History(new, colours, np.zeros((GRID, GRID), np.float32), view.stamp)
            return new
        steps = [now - before for now, before in zip(new, old.coefficients, strict=True)]
        change = colours - old.colours
        moved = cv2.blur(np.square(change).sum(2), (3, 3)) / (3 * MOVED**2)
        moved /= 1 + moved.mean()  # when all moves it is the camera, and nothing stands out
        wrong = sum(cv2.norm(step.ravel(), cv2.NORM_L2SQR) for step in steps)
        wrong /= sum(step.size for step in steps) * WRONG**2
        elapsed = min(view.stamp - old.stamp, LONGEST_STEP) or UNTIMED_STEP
        pace = np.float32(-elapsed / seconds)
        # A cell stays quick for a while, since an object still sways it from next door.
        moved = np.maximum(moved, old.moved * np.exp(pace))
        lag = np.exp((STILL_PACE + wrong**2 + moved) * pace)
        smoothed = Coefficients(*(now - step * lag for now, step in zip(new, steps, strict=True)))
        self._history = _History(smoothed, colours - change * lag[..., None], moved, view.stamp)
        return smoothed
