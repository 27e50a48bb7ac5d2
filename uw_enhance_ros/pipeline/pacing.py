"""When a model is asked for a new estimate, and whether the frame waits for it."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.pipeline.estimator import Estimator
from uw_enhance_ros.pipeline.view import View

LIFETIME = 0.3
"""The share of the smoothing time for which an estimate serves a view that has not changed."""
UNCHANGED = 0.1
"""No cell's colour has moved further than this."""
BUDGET = 0.010
"""Seconds of processor time an estimate may add to a live frame."""

_background = ThreadPoolExecutor(1, "estimate")


class Sight(NamedTuple):
    """A frame, as estimates see it."""

    view: View
    thumbnail: np.ndarray
    colours: np.ndarray
    stamp: float


class Reading(NamedTuple):
    planes: np.ndarray
    """The renderer's coefficients."""
    transmission: np.ndarray
    sight: Sight


def read(estimator: Estimator, sight: Sight, contrast: float) -> Reading:
    grid, transmission = estimator(sight.thumbnail, contrast)
    return Reading(np.concatenate([grid, sight.view.knees()]), transmission, sight)


class Pacer:
    """Reuses an estimate while smoothing would hide a new one; that depends on the frames alone.

    With `live`, a model over BUDGET also estimates in the background, which depends on timing.
    """

    def __init__(self, estimator: Estimator, live: bool) -> None:
        self._estimator, self._live = estimator, live
        self._costs = deque([0.0], maxlen=5)
        self._latest: Reading | None = None
        self._pending: Future[Reading] | None = None

    def __call__(self, sight: Sight, contrast: float, smoothing: float, fresh: bool) -> Reading:
        """`fresh` insists on this frame's own estimate, as after a cut."""
        if not fresh and self._pending is not None and self._pending.done():
            finished, self._pending = self._pending, None
            self._latest = finished.result()
        latest = None if fresh else self._latest
        if latest is not None and _serves(latest.sight, sight, smoothing):
            return latest
        if latest is not None and self._live and min(self._costs) > BUDGET:
            self._pending = self._pending or _background.submit(self._timed, sight, contrast)
            return latest
        pending, self._pending, self._latest = self._pending, None, None
        if pending is not None:
            wait([pending])  # the estimator takes one call at a time
        self._latest = self._timed(sight, contrast)
        return self._latest

    def _timed(self, sight: Sight, contrast: float) -> Reading:
        start = time.thread_time()
        reading = read(self._estimator, sight, contrast)
        self._costs.append(time.thread_time() - start)
        return reading


def _serves(old: Sight, new: Sight, smoothing: float) -> bool:
    return (
        0 < new.stamp - old.stamp < LIFETIME * min(smoothing, 1)
        and (old.view.shape, old.view.area) == (new.view.shape, new.view.area)
        and cv2.norm(old.colours, new.colours, cv2.NORM_INF) < UNCHANGED
    )
