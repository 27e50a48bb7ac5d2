"""When a model is asked for a new estimate, and whether the frame waits for it."""

import time
from collections import deque
from concurrent.futures import Future, wait
from typing import NamedTuple

import cv2

from uw_enhance_ros.errors import ModelError
from uw_enhance_ros.grid.workers import Workers
from uw_enhance_ros.pipeline.cuts import is_cut
from uw_enhance_ros.pipeline.estimator import Estimate, Estimator
from uw_enhance_ros.pipeline.view import View

LIFETIME = 0.63
"""The share of the smoothing time for which an estimate serves a view that has not changed. The
filter is far slower there, and would have taken up only a few percent of a newer one."""
UNCHANGED = 0.1
"""No cell's colour has moved further than this, as one would if an object had entered it."""
SHORTEST_LIFE = 0.5
"""The share of that lifetime for which it serves any view. At 30 Hz a model then sees at most every
third frame, which is still quicker than the filter follows."""
LONGEST_LIFE = 0.3
"""Seconds, however slow the smoothing."""
BUDGET = 0.010
"""Seconds of processor time an estimate may add to a live frame: under a third of one at 30 Hz."""
LONGEST_WAIT = 0.050
"""Seconds for which a live frame may wait for its own estimate. It may first have to wait out one
in the background, and the two together must not be seen as a stall."""
TIMED_ESTIMATES = 5
"""The quickest of this many is held to the budget, so that one slow call decides nothing."""
HUNG_SECONDS = 20.0
"""A background estimate is taken to have hung after this long; published ones take up to 5 s."""


class _Pending(NamedTuple):
    estimate: Future[Estimate]
    deadline: float


class Pacer:
    """Reuses an estimate while smoothing would hide a new one; that depends on the frames alone.

    With `live`, a model over BUDGET also estimates in the background, which depends on timing.
    One over LONGEST_WAIT keeps only the very first frame waiting.
    """

    def __init__(self, estimator: Estimator, live: bool) -> None:
        self._estimator, self._live = estimator, live
        self._background = Workers(1, "uw-estimate")
        self._costs = deque([estimator.model.least_seconds], maxlen=TIMED_ESTIMATES)
        self._latest: Estimate | None = None
        self._pending: _Pending | None = None
        self._owed = 0
        """Background estimates to come until one has seen the present scene and settings."""
        self.starts_over = False
        """Whether the last estimate given replaces a stand-in, which smoothing should forget."""

    def prepare(self, view: View | None, contrast: float) -> None:
        """Before it takes over a running stream: estimate now what no frame could wait for."""
        if view is not None and self._never_waits():
            self._latest = self._timed(view, contrast)

    def __call__(self, view: View, contrast: float, smoothing: float, fresh: bool) -> Estimate:
        """`fresh` insists on this frame's own estimate, as after a cut."""
        self.starts_over = False
        if self._latest is not None and self._never_waits():
            return self._at_once(self._latest, view, contrast, smoothing, fresh)
        if fresh:
            self._latest = None
        elif finished := self._collect(block=False):
            self._latest = finished.result()
        if self._latest is not None:
            if _serves(self._latest.view, view, smoothing):
                return self._latest
            if self._live and min(self._costs) > BUDGET:
                self._begin(view, contrast)
                return self._latest
        self._latest = None  # so that, if this fails, the next frame does not use an older one
        self._collect(block=True)  # the estimator takes one call at a time
        self._latest = self._timed(view, contrast)
        return self._latest

    def close(self) -> None:
        self._estimator.model.close()  # first, which cuts short an estimate in another process
        self._background.close()

    def _never_waits(self) -> bool:
        return self._live and min(self._costs) > LONGEST_WAIT

    def _at_once(
        self, latest: Estimate, view: View, contrast: float, smoothing: float, fresh: bool
    ) -> Estimate:
        """The latest estimate or, until one has seen the scene after a cut, a stand-in."""
        if fresh:
            self._owed = 2 if self._pending else 1
        if finished := self._collect(block=False):
            latest = self._latest = finished.result()
            self.starts_over, self._owed = self._owed == 1, max(self._owed - 1, 0)
        if self._owed or not _serves(latest.view, view, smoothing):
            self._begin(view, contrast)
        if self._owed and is_cut(latest.view, view):
            return self._estimator.carried_over(latest, view)
        return latest

    def _begin(self, view: View, contrast: float) -> None:
        """Start an estimate in the background, unless one is under way."""
        self._pending = self._pending or _Pending(
            self._background.submit(lambda: self._timed(view, contrast)),
            time.monotonic() + HUNG_SECONDS,
        )

    def _collect(self, block: bool) -> Future[Estimate] | None:
        """The background estimate, if there is one and it has ended."""
        if self._pending is None:
            return None
        estimate, deadline = self._pending
        if block:
            wait([estimate], max(deadline - time.monotonic(), 0))
        if estimate.done():
            self._pending = None
            return estimate
        if block or time.monotonic() > deadline:
            raise ModelError(f"{self._estimator.name} has not answered in {HUNG_SECONDS:g} s")
        return None

    def _timed(self, view: View, contrast: float) -> Estimate:
        start = self._estimator.clock()
        estimate = self._estimator(view, contrast)
        self._costs.append(self._estimator.clock() - start)
        return estimate


def _serves(old: View, new: View, smoothing: float) -> bool:
    age, lifetime = new.stamp - old.stamp, min(LIFETIME * smoothing, LONGEST_LIFE)
    if not 0 < age < lifetime or (old.shape, old.area) != (new.shape, new.area):
        return False
    return (
        age < SHORTEST_LIFE * lifetime
        or cv2.norm(old.colours, new.colours, cv2.NORM_INF) < UNCHANGED
    )
