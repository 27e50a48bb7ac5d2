"""One frame's scores, as `~/quality` and the survey report give them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from uw_enhance_ros.grid.area import resized
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.quality.causes import Cause
from uw_enhance_ros.quality.status import Level, Status
from uw_enhance_ros.quality.surface import Surface
from uw_enhance_ros.quality.underwater import to_lab, uciqe

SCORED_SIDE = 96
"""Colour statistics have settled by this many pixels a side."""
KEYS = (
    "usable",
    "visibility",
    "sharpness",
    "color_cast",
    "uciqe_in",
    "uciqe_out",
    "model",
    "transmission_source",
    "estimate_age",
    "in_view",
)
"""What is published, in order."""


@dataclass(frozen=True)
class Quality:
    problem: Cause | None
    """Why the frame is not usable."""
    visibility: float
    sharpness: float
    color_cast: float
    uciqe_in: float
    uciqe_out: float
    model: str
    transmission_source: str
    estimate_age: float
    in_view: float
    standing: float = 0.0
    """Seconds since the picture last moved or showed a sensor's noise. It is not published."""

    @property
    def usable(self) -> bool:
        return self.problem is None

    def as_text(self) -> dict[str, str]:
        return {key: _text(getattr(self, key)) for key in KEYS}

    def status(self, node: str, frame_id: str) -> Status:
        """The content of `node`'s quality message."""
        level = Level.OK if self.usable else Level.WARN
        return Status(level, f"{node}: quality", self.problem or "usable", frame_id, self.as_text())


def score(result: Result, surface: Surface) -> Quality:
    """With no problem named."""
    view, size = result.view, (SCORED_SIDE, SCORED_SIDE)
    before, after = cv2.resize(view.sample, size), resized(view.area.of(result.image), size)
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
        None,
        surface.visibility,
        surface.sharpness,
        cast,
        uciqe_in,
        uciqe_out,
        result.model,
        result.transmission_source,
        result.estimate_age,
        surface.in_view,
    )


def _text(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value).lower()
