"""Whether a frame is usable, and if not, why."""

import cv2
import numpy as np

from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.pipeline.view import View
from uw_enhance_ros.quality.causes import Cause
from uw_enhance_ros.quality.frozen import FreezeDetector
from uw_enhance_ros.quality.picture import GatePicture
from uw_enhance_ros.quality.scores import Quality, score
from uw_enhance_ros.quality.surface import VOTE_SECONDS, Surface, SurfaceFinder

HYSTERESIS = 1.15
"""Once poor, visibility must pass the threshold by this factor."""
BLACK_LEVEL, BLACK_SHARE = 20, 0.97
"""Video black is 16 when its range was not expanded; the rest of the frame is room for captions."""
BLOWN_LEVEL, BLOWN_SHARE = 245, 0.6
"""Compression leaves clipped white a little under 255; a lamp or a bright patch covers less."""


class UsabilityGate:
    """Judges one camera's frames in turn: all of them, or as few as five a second."""

    def __init__(self) -> None:
        self._clocks: tuple[float, float] | None = None
        self._time = 0.0
        self._freeze = FreezeDetector()
        self._poor = False
        self._finder = SurfaceFinder()
        self._shape: tuple[int, ...] = ()

    def __call__(
        self,
        frame: np.ndarray,
        result: Result,
        stamp: float,
        min_visibility: float,
        arrival: float | None = None,
    ) -> Quality:
        """`stamp` is the camera's time and `arrival` the receiver's, both in seconds."""
        elapsed = self._advance(stamp, stamp if arrival is None else arrival)
        picture = GatePicture.of(frame, result.view)
        shape = picture.levels.shape if picture else ()
        # With no time between them, frames are not known to be a run.
        if result.cut or shape != self._shape or not 0 < elapsed <= VOTE_SECONDS:
            self._finder, self._shape = SurfaceFinder(), shape
        surface = self._finder(picture, self._time) if picture else Surface()
        if picture:
            self._poor = surface.visibility < min_visibility * (HYSTERESIS if self._poor else 1)
        black, blown = _exposure(result.view)
        # A dark frame in which a surface can be made out is lifted, and is usable.
        problems: dict[Cause, bool] = {
            "black": black and (self._poor or not surface.in_view > 0),
            "blown out": blown,
            "frozen": self._freeze(result.view, picture.overlaid if picture else None, self._time),
            "nothing in view": surface.empty and self._poor,
            "blurred": surface.blurred and min_visibility > 0,
            "poor visibility": picture is not None and self._poor,
        }
        return score(result, surface, next((c for c, is_so in problems.items() if is_so), None))

    def _advance(self, stamp: float, arrival: float) -> float:
        """Seconds since the last frame: by the stamp if it has moved on, and else by arrival."""
        last_stamp, last_arrival = self._clocks or (stamp, arrival)
        elapsed = stamp - last_stamp if stamp > last_stamp else max(arrival - last_arrival, 0)
        self._clocks, self._time = (stamp, arrival), self._time + elapsed
        return elapsed


def _exposure(view: View) -> tuple[bool, bool]:
    """Whether the frame is black, and whether it is blown out."""
    scored = None if view.ignored is None else ~view.ignored
    levels = cv2.cvtColor(view.sample, cv2.COLOR_BGR2GRAY)
    counts = cv2.calcHist([levels], [0], scored, [256], [0, 256]).ravel()
    return (
        counts[:BLACK_LEVEL].sum() > BLACK_SHARE * counts.sum(),
        counts[BLOWN_LEVEL:].sum() > BLOWN_SHARE * counts.sum(),
    )
