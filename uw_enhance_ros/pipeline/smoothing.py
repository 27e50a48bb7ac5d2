"""Smoothing the renderer's coefficients over time."""

import cv2
import numpy as np

from uw_enhance_ros.grid.correction import GRID

UNTIMED_STEP = 1 / 30
"""Seconds assumed between frames that carry the same stamp."""
CUT = 0.09
"""A mean change of colour between two frames beyond which they are different scenes."""
SWITCH = 0.05
"""The same for a change of the whole frame in one direction, as when the lamps switch."""
STILL_PACE = 0.1
MOVED = 0.03
"""A cell whose colour has moved this far follows at the set time constant."""
WRONG = 0.36
"""So does a grid whose coefficients are this far from the estimate's, as when silt clears."""


class Smoother:
    """An exponential filter whose pace in each cell follows how much that cell has changed.

    Where the view is still, a new estimate is only noise or the echo of something elsewhere in
    the frame, so it is taken slowly. Where an object has come or gone, the old one is a ghost, so
    it is dropped fast.
    """

    def __init__(self) -> None:
        self._stamp = np.inf
        self._state = np.empty(0, np.float32)  # the coefficients, then the colours they suit
        self._colours = np.empty(0, np.float32)
        self._moved = np.zeros((GRID, GRID), np.float32)

    def starts_over(self, colours: np.ndarray, stamp: float) -> bool:
        """Whether this frame has nothing to do with the last."""
        if stamp < self._stamp:
            return True
        change = colours - self._colours
        shift = max(map(abs, cv2.mean(change)))
        return shift > SWITCH or cv2.norm(change, cv2.NORM_L1) > CUT * change.size

    def __call__(
        self, planes: np.ndarray, colours: np.ndarray, stamp: float, seconds: float
    ) -> np.ndarray:
        """Smooth N×GRID×GRID `planes`; `colours` is from `cell_colours`."""
        state = np.concatenate([planes, colours.transpose(2, 0, 1)])
        if seconds > 0 and not self.starts_over(colours, stamp):
            step = state - self._state
            moved = cv2.blur(np.square(step[-3:]).sum(0), (3, 3)) / (3 * MOVED**2)
            moved /= 1 + moved.mean()  # when all moves it is the camera, and nothing stands out
            wrong = cv2.norm(step[:-3].ravel(), cv2.NORM_L2SQR) / (step[:-3].size * WRONG**2)
            elapsed = min(stamp - self._stamp, 1e3) or UNTIMED_STEP
            pace = np.float32(-elapsed / seconds)
            # A cell stays quick for a while, since an object still sways it from next door.
            self._moved = np.maximum(moved, self._moved * np.exp(pace))
            state -= step * np.exp((STILL_PACE + wrong**2 + self._moved) * pace)
        else:
            self._moved[:] = 0
        self._state, self._colours, self._stamp = state, colours, stamp
        return state[:-3]


def cell_colours(thumbnail: np.ndarray) -> np.ndarray:
    """GRID×GRID×3 mean colours of an S×S×3 float32 thumbnail."""
    return cv2.resize(thumbnail, (GRID, GRID), interpolation=cv2.INTER_AREA)
