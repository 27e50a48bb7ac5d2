"""One frame's scores, as `~/quality` and the survey report give them."""

import math
from dataclasses import dataclass, fields

import cv2
import numpy as np

from uw_enhance_ros.metrics.underwater import to_lab, uciqe
from uw_enhance_ros.metrics.visibility import clarity
from uw_enhance_ros.result import Result

HYSTERESIS = 1.15
"""Once poor, visibility must pass the threshold by this factor."""
FROZEN_SECONDS = 1.0
BLACK_LEVEL = 20
BLOWN_LEVEL = 245
SCORED_SIDE = 96


@dataclass(frozen=True)
class Condition:
    visibility: float
    sharpness: float
    problem: str | None
    """'black', 'blown out', 'frozen' or 'poor visibility'."""


@dataclass(frozen=True)
class Quality:
    usable: bool
    visibility: float
    sharpness: float
    color_cast: float
    uciqe_in: float
    uciqe_out: float
    model: str
    transmission_source: str
    estimate_age: float

    def as_text(self) -> dict[str, str]:
        return {field.name: _text(getattr(self, field.name)) for field in fields(self)}


class Watch:
    """Judges one camera's frames in turn."""

    def __init__(self) -> None:
        self._poor = False
        self._sample: np.ndarray = np.empty(0, np.uint8)
        self._changed = -math.inf

    def __call__(
        self, frame: np.ndarray, result: Result, stamp: float, min_visibility: float
    ) -> Condition:
        view = result.view
        visibility, sharpness = clarity(frame, view)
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
        return Condition(
            visibility, sharpness, next((p for p, is_so in problems.items() if is_so), None)
        )


def quality(result: Result, condition: Condition) -> Quality:
    view, size = result.view, (SCORED_SIDE, SCORED_SIDE)
    before, after = cv2.resize(view.sample, size), cv2.resize(view.area.of(result.image), size)
    if view.ignored is not None:
        ignored = cv2.resize(cv2.dilate(view.ignored, np.ones((5, 5), np.uint8)), size)
        before, after = before[ignored == 0][None], after[ignored == 0][None]
    cast, uciqe_in, uciqe_out = math.nan, math.nan, math.nan
    if before.size:
        cast, uciqe_in, uciqe_out = (
            math.hypot(*cv2.mean(to_lab(before))[1:3]),
            uciqe(before),
            uciqe(after),
        )
    return Quality(
        condition.problem is None,
        condition.visibility,
        condition.sharpness,
        cast,
        uciqe_in,
        uciqe_out,
        result.model,
        result.transmission_source,
        result.estimate_age,
    )


def _text(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value).lower()
