"""What the report remembers of one camera, in memory that does not grow with the dive."""

import base64
import math
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

import cv2

from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.recording import EARLIEST_DATE
from uw_enhance_ros.offline.sinks import Enhanced
from uw_enhance_ros.quality.scores import Quality

MOST_POINTS = 1200
MOST_SAMPLES = 8
SAMPLE_WIDTH = 800
JOIN_SECONDS = 1.0
"""Unusable stretches closer than this are flown again as one."""


class Moment(NamedTuple):
    number: int
    time: int
    seconds: float
    """Since the camera's first frame."""

    @property
    def utc(self) -> str:
        """Empty if the recording has no date."""
        if self.time < EARLIEST_DATE:
            return ""
        moment = datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=self.time // 1000)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


@dataclass
class Stretch:
    first: Moment
    last: Moment
    problem: str


class Sample(NamedTuple):
    moment: Moment
    name: str
    visibility: float
    before: str
    after: str
    """JPEG, in base 64."""


class Timeline:
    def __init__(self) -> None:
        self.frames = self.usable = 0
        self.stretches: list[Stretch] = []
        self.points: list[tuple[float, Quality]] = []
        """(seconds, scores): the murkiest frame of each run of frames, so that no dip is lost."""
        self.samples: list[Sample] = []
        self._start: int | None = None
        self._frames_a_point = self._frames_a_sample = 1

    def add(self, enhanced: Enhanced, quality: Quality) -> Moment:
        frame = enhanced.frame
        self._start = frame.time if self._start is None else self._start
        moment = Moment(frame.number, frame.time, (frame.time - self._start) / 1e9)
        if quality.problem is None:
            self.usable += 1
        elif (
            self.stretches
            and (last := self.stretches[-1]).problem == quality.problem
            and (
                moment.number == last.last.number + 1
                or abs(moment.seconds - last.last.seconds) < JOIN_SECONDS
            )
        ):
            last.last = moment
        else:
            self.stretches.append(Stretch(moment, moment, quality.problem))
        self._plot((moment.seconds, quality))
        self._sample(enhanced, moment, quality)
        self.frames += 1
        return moment

    def _plot(self, point: tuple[float, Quality]) -> None:
        if self.frames % self._frames_a_point:
            self.points[-1] = min(self.points[-1], point, key=_murk)
            return
        if len(self.points) == MOST_POINTS:
            pairs = zip(self.points[::2], self.points[1::2], strict=True)
            self.points = [min(pair, key=_murk) for pair in pairs]
            self._frames_a_point *= 2
        self.points.append(point)

    def _sample(self, enhanced: Enhanced, moment: Moment, quality: Quality) -> None:
        if self.frames % self._frames_a_sample:
            return
        if len(self.samples) == MOST_SAMPLES:
            self.samples, self._frames_a_sample = self.samples[::2], 2 * self._frames_a_sample
        pictures = enhanced.frame.picture, enhanced.result.image
        scale = min(SAMPLE_WIDTH / max(pictures[0].shape), 1)
        size = [max(round(side * scale), 1) for side in pictures[0].shape[1::-1]]
        before, after = (
            base64.b64encode(
                encode_jpeg(cv2.resize(p, size, interpolation=cv2.INTER_AREA), 85).data
            ).decode()
            for p in pictures
        )
        name = getattr(enhanced.frame.origin, "name", "")
        self.samples.append(Sample(moment, name, quality.visibility, before, after))


def _murk(point: tuple[float, Quality]) -> float:
    visibility = point[1].visibility
    return math.inf if math.isnan(visibility) else visibility
