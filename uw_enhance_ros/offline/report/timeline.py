"""What the report remembers of one camera. Points and samples are thinned as the dive goes on."""

import base64
import math
from typing import NamedTuple

import cv2

from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.offline.report.stretches import Moment, Stretches, Summary, clock_was_set
from uw_enhance_ros.offline.sinks import Enhanced
from uw_enhance_ros.quality.scores import Quality

MOST_POINTS = 1200
"""About one for each pixel of a chart's width."""
MOST_SAMPLES = 8
SAMPLE_WIDTH = 800


class Sample(NamedTuple):
    moment: Moment
    name: str
    visibility: float
    before: str
    after: str
    """JPEG, in base 64."""


class Timeline:
    def __init__(self, stills: bool) -> None:
        self.stills = stills
        self.frames = self.usable = 0
        self.before = self.after = 0.0
        """Seconds for which the recorder ran before the first frame, and after the last."""
        self.points: list[tuple[Moment, Quality]] = []
        """The murkiest frame of each run of frames, so that no dip is lost."""
        self.samples: list[Sample] = []
        self._stretches = Stretches(stills)
        self._start = 0
        self._latest: Moment | None = None
        self._frames_a_point = self._frames_a_sample = 1

    def add(self, enhanced: Enhanced, quality: Quality) -> Moment:
        frame, latest = enhanced.frame, self._latest
        if latest is None:
            self._start = frame.time
        elif not self.stills and clock_was_set(latest.time, frame.time):
            self._start += frame.time - latest.time
        moment = self._latest = Moment(frame.number, frame.time, (frame.time - self._start) / 1e9)
        self._stretches.add(moment, quality.problem)
        self._plot((moment, quality))
        self._sample(enhanced, moment, quality)
        self.frames += 1
        self.usable += quality.usable
        return moment

    def summary(self) -> Summary:
        return self._stretches.summary(self.before, self.after)

    def _plot(self, point: tuple[Moment, Quality]) -> None:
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
        self.samples.append(Sample(moment, enhanced.file_name, quality.visibility, before, after))


def _murk(point: tuple[Moment, Quality]) -> float:
    visibility = point[1].visibility
    return math.inf if math.isnan(visibility) else visibility
