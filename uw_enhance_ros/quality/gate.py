"""Whether a frame is usable, and if not, why."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.pipeline.result import Result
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
MEASURED_SECONDS = 0.18
"""For which scores stand while the picture is alike; just under the node's slowest period."""
ALIKE = 1.2
"""The factor by which fine detail, across or down, may differ between frames that are alike. A
blur that matters takes more away, and so does a cloud of silt."""


class _Measured(NamedTuple):
    time: float
    settings: tuple[object, ...]
    detail: np.ndarray
    overlaid: np.ndarray | None
    surface: Surface
    quality: Quality


class UsabilityGate:
    """Judges one camera's frames in turn: all of them, or as few as five a second."""

    def __init__(self) -> None:
        self._clocks: tuple[float, float] | None = None
        self._time = 0.0
        self._freeze = FreezeDetector()
        self._poor = False
        self._finder = SurfaceFinder()
        self._shape: tuple[int, ...] = ()
        self._measured: _Measured | None = None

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
        # With no time between them, frames are not known to be a run.
        is_run = not result.cut and 0 < elapsed <= VOTE_SECONDS
        levels = cv2.cvtColor(result.view.sample, cv2.COLOR_BGR2GRAY)
        _, _, _, overlaid, surface, quality = self._measure(frame, result, levels, is_run)
        judged = overlaid is not None
        if judged:
            self._poor = surface.visibility < min_visibility * (HYSTERESIS if self._poor else 1)
        ignored = result.view.ignored
        black, blown = _exposure(levels, ignored)
        shown = levels if ignored is None else levels & ~ignored
        # A dark frame in which a surface can be made out is lifted, and is usable.
        problems: dict[Cause, bool] = {
            "black": black and (self._poor or not surface.in_view > 0),
            "blown out": blown,
            "frozen": self._freeze(shown, overlaid, self._time),
            "nothing in view": surface.empty and self._poor,
            "blurred": surface.blurred and min_visibility > 0,
            "poor visibility": judged and self._poor,
        }
        problem = next((cause for cause, is_so in problems.items() if is_so), None)
        age, standing = result.estimate_age, self._time - self._freeze.alive
        return replace(quality, problem=problem, estimate_age=age, standing=standing)

    def _measure(
        self, frame: np.ndarray, result: Result, levels: np.ndarray, is_run: bool
    ) -> _Measured:
        """This frame's scores, or those of a recent one that is like it."""
        view, last = result.view, self._measured
        settings, detail = (result.model, view.shape, view.area), _detail(levels)
        if (
            is_run
            and last is not None
            and self._time - last.time < MEASURED_SECONDS
            and settings == last.settings
            and np.maximum(detail / last.detail, last.detail / detail).max() < ALIKE
        ):
            return last
        picture = GatePicture.of(frame, view)
        shape = picture.levels.shape if picture else ()
        if not is_run or shape != self._shape:
            self._finder, self._shape = SurfaceFinder(), shape
        surface = self._finder(picture, self._time) if picture else Surface()
        overlaid = picture.overlaid if picture else None
        quality = score(result, surface)
        self._measured = _Measured(self._time, settings, detail, overlaid, surface, quality)
        return self._measured

    def _advance(self, stamp: float, arrival: float) -> float:
        """Seconds since the last frame: by the stamp if it has moved on, and else by arrival."""
        last_stamp, last_arrival = self._clocks or (stamp, arrival)
        elapsed = stamp - last_stamp if stamp > last_stamp else max(arrival - last_arrival, 0)
        self._clocks, self._time = (stamp, arrival), self._time + elapsed
        return elapsed


def _detail(levels: np.ndarray) -> np.ndarray:
    """The size of the steps between neighbours, across and down, once noise is averaged out."""
    small = cv2.resize(levels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return 1 + np.array([cv2.norm(small[:, 1:], small[:, :-1]), cv2.norm(small[1:], small[:-1])])


def _exposure(levels: np.ndarray, ignored: np.ndarray | None) -> tuple[bool, bool]:
    """Whether the frame is black, and whether it is blown out."""
    scored = levels if ignored is None else levels[ignored == 0]
    return (
        bool(np.count_nonzero(scored < BLACK_LEVEL) > BLACK_SHARE * scored.size),
        bool(np.count_nonzero(scored >= BLOWN_LEVEL) > BLOWN_SHARE * scored.size),
    )
