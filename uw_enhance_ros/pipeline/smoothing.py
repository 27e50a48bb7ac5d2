"""Smoothing the renderer's coefficients and the transmission over time."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.pipeline.estimator import Estimate
from uw_enhance_ros.pipeline.exposure import light_change, relit
from uw_enhance_ros.pipeline.view import View

UNTIMED_STEP = 1 / 30
"""Seconds assumed between frames that carry the same stamp: the usual frame rate."""
LONGEST_STEP = 1e3
"""Seconds after which no history is left; the bound keeps a wild stamp within float32."""
STILL_PACE = 0.07
"""The share of the set pace at which a still cell follows: slow enough to hide an estimate's noise,
and over 0 so that it arrives in the end."""
MOVED = 0.03
"""A cell whose colour has moved this far follows at the set pace. At 8 levels of a cell's mean it
is far above sensor noise, and below any object that would leave a ghost."""
RELIT = 0.015
"""So does one whose light has changed by this much, since the model will want another picture."""
WRONG = 1.0
"""So does one whose gains differ from the estimate's by this share of the greater, if the whole
grid's do too, as when silt clears. It is more than estimates of one scene differ by."""
MAP_PACE = 4.0
"""The map follows this much faster than the colours: a robot steers by it, and an eye does not."""
_MEAN = np.full((1, 3), 1 / 3)


class _History(NamedTuple):
    coefficients: Coefficients
    transmission: np.ndarray
    colours: np.ndarray
    """The cells' colours, filtered alike: the picture that the coefficients suit."""
    moved: np.ndarray
    """GRID×GRID: the pace that each cell has gained from a change in it."""
    relit: np.ndarray
    """GRID×GRID×3: how far the light has changed of late."""
    stamp: float


class Smoother:
    """An exponential filter whose pace in each cell follows how much that cell has changed.

    Where the view is still, a new estimate is only noise or the echo of something elsewhere in
    the frame, so it is taken slowly. Where an object has come or gone, the old one is a ghost, so
    it is dropped fast. A change of light is cancelled at once, before the filter.
    """

    def __init__(self) -> None:
        self._history: _History | None = None
        blank = Coefficients(*(np.zeros((planes, GRID, GRID), np.float32) for planes in (12, 2)))
        black = np.zeros((GRID, GRID, 3), np.float32)
        relit(blank, light_change(black, black))  # compiled now, and not at the second frame

    @property
    def has_history(self) -> bool:
        return self._history is not None

    def __call__(self, estimate: Estimate, view: View, seconds: float, cut: bool) -> Estimate:
        """`estimate` as it should be applied to `view`; `seconds` is the time constant."""
        old, colours, new = self._history, view.colours, estimate.coefficients
        if estimate.view is not view:
            new = relit(new, light_change(estimate.view.colours, colours))
        if old is None or cut or seconds == 0:
            still = np.zeros((GRID, GRID), np.float32), np.zeros_like(colours)
            self._history = _History(new, estimate.transmission, colours, *still, view.stamp)
            return estimate._replace(coefficients=new)

        light = light_change(old.colours, colours)
        smoothed, change = relit(old.coefficients, light), colours - old.colours - light
        pace = -(min(view.stamp - old.stamp, LONGEST_STEP) or UNTIMED_STEP) / seconds
        wrong = _wrongness(smoothed.grid, new.grid)

        moved: np.ndarray = cv2.blur(cv2.transform(change * change, _MEAN / MOVED**2), (3, 3))
        moved /= 1 + cv2.mean(moved)[0]  # when all moves it is the camera, and nothing stands out
        # A cell stays quick for a while, since an object still sways it from next door.
        moved = np.maximum(moved, old.moved * math.exp(pace))
        light += old.relit * math.exp(pace / 2)
        lit = np.minimum(cv2.transform(light * light, _MEAN / RELIT**2), 1)
        lag = np.exp((moved + lit + STILL_PACE + wrong) * pace)

        for before, now in zip(smoothed, new, strict=True):
            before -= now
            before *= lag
            before += now
        map_lag = cv2.resize(lag**MAP_PACE, estimate.transmission.shape[::-1])
        transmission = estimate.transmission + (old.transmission - estimate.transmission) * map_lag
        colours = colours - change * lag[..., None]
        self._history = _History(smoothed, transmission, colours, moved, light, view.stamp)
        return Estimate(smoothed, transmission, estimate.view)


def _wrongness(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """GRID×GRID: the square of how far apart two grids are, in units of WRONG."""
    grids = np.array([new - old, new, old])
    apart, first, second = np.einsum("gcyx,gcyx->gyx", grids, grids)
    size = np.maximum(first, second) * WRONG**2 + 1e-9
    return np.minimum(apart / size, apart.sum() / size.sum())
