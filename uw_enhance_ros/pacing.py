"""Letting a slow model estimate less often than frames are rendered."""

import time
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np

from uw_enhance_ros.estimator import Estimate, Estimator

BUDGET = 0.010
"""Seconds of processor time an estimate may add to a frame before it moves to the background."""

_background = ThreadPoolExecutor(1, "estimate")


class Pacer:
    """A quick model estimates every frame, so its output does not depend on timing."""

    def __init__(self, estimator: Estimator) -> None:
        self._estimator = estimator
        self._costs = deque([0.0], maxlen=5)
        self._latest: tuple[Estimate, float] | None = None
        self._pending: Future[tuple[Estimate, float]] | None = None

    def __call__(
        self, thumbnail: np.ndarray, contrast: float, stamp: float, fresh: bool
    ) -> tuple[Estimate, float]:
        """An estimate and its frame's stamp. `fresh` insists on this frame's, as after a cut."""
        if fresh or self._latest is None or min(self._costs) <= BUDGET:
            pending, self._pending, self._latest = self._pending, None, None
            if pending is not None:
                wait([pending])  # the estimator takes one call at a time
            self._latest = self._timed(thumbnail, contrast, stamp)
            return self._latest
        if self._pending is not None and self._pending.done():
            finished, self._pending = self._pending, None
            self._latest = finished.result()
        if self._pending is None:
            self._pending = _background.submit(self._timed, thumbnail, contrast, stamp)
        return self._latest

    def _timed(
        self, thumbnail: np.ndarray, contrast: float, stamp: float
    ) -> tuple[Estimate, float]:
        start = time.thread_time()
        estimate = self._estimator(thumbnail, contrast)
        self._costs.append(time.thread_time() - start)
        return estimate, stamp
