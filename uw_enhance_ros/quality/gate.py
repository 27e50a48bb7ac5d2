"""Whether a frame is usable, and if not, why."""

import math

import cv2
import numpy as np

from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.quality.scores import Quality, score
from uw_enhance_ros.quality.visibility import visibility_and_sharpness

HYSTERESIS = 1.15
"""Once poor, visibility must pass the threshold by this factor."""
FROZEN_SECONDS = 1.0
BLACK_LEVEL = 20
BLOWN_LEVEL = 245


class UsabilityGate:
    """Judges one camera's frames in turn."""

    def __init__(self) -> None:
        self._poor = False
        self._sample: np.ndarray = np.empty(0, np.uint8)
        self._changed = -math.inf

    def __call__(
        self,
        frame: np.ndarray,
        result: Result,
        stamp: float,
        min_visibility: float,
        arrival: float | None = None,
    ) -> Quality:
        """`stamp` is the camera's time and `arrival` the receiver's, both in seconds."""
        stamp = stamp if arrival is None else arrival
        view = result.view
        visibility, sharpness = visibility_and_sharpness(frame, view)
        if not math.isnan(visibility):
            self._poor = visibility < min_visibility * (HYSTERESIS if self._poor else 1)

        # Without the ignored parts, since a recorder's clock runs on over a frozen camera.
        scored = None if view.ignored is None else ~view.ignored
        sample: np.ndarray = cv2.cvtColor(view.sample, cv2.COLOR_BGR2GRAY)
        counts = cv2.calcHist([sample], [0], scored, [256], [0, 256]).ravel()
        if scored is not None:
            sample &= scored
        if stamp < self._changed or not np.array_equal(sample, self._sample):
            self._sample, self._changed = sample, stamp

        problems = {
            "black": counts[:BLACK_LEVEL].sum() > 0.97 * counts.sum(),
            "blown out": counts[BLOWN_LEVEL:].sum() > 0.6 * counts.sum(),
            "frozen": stamp - self._changed >= FROZEN_SECONDS,
            "poor visibility": self._poor,
        }
        problem = next((name for name, is_so in problems.items() if is_so), None)
        return score(result, visibility, sharpness, problem)
