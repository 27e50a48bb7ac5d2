"""Following a dive: every camera on one clock, and each frame joined with its navigation."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path

from uw_enhance_ros.media.navigation.navigator import LOOK_AHEAD, Navigator, place_of
from uw_enhance_ros.media.recording import EARLIEST_DATE, Record
from uw_enhance_ros.offline.report.clock import DiveClock
from uw_enhance_ros.offline.report.moments import Moment
from uw_enhance_ros.offline.report.timeline import Timeline
from uw_enhance_ros.offline.sinks import Enhanced

SETTLE_EVERY = 10**9
"""Nanoseconds. Between times a message costs only two comparisons, besides being kept."""
MOST_WAITING = 20_000
"""Frames, should a recorder's clock stand still."""


class Survey:
    """Frames wait, without their pictures, until the samples that follow them have been read."""

    def __init__(
        self,
        navigator: Navigator,
        cameras: Sequence[str],
        origin: int | None,
        stills: bool,
        settled: Callable[[Moment], None],
    ) -> None:
        self.navigator, self.stills = navigator, stills
        self.timelines = {camera: Timeline(stills, len(cameras)) for camera in cameras}
        self.start = self.end = 0.0
        """The seconds at which the recording starts and ends."""
        self.first_time = 0
        """Of the first frame that has a date."""
        self._origin, self._settled = origin, settled
        self._clock: DiveClock | None = None
        self._settle_at = 0
        self._waiting: deque[tuple[float, int | Path, Moment]] = deque()
        self._logged: dict[str, float] = {}
        """When each camera's latest frame was."""

    def record(self, record: Record) -> None:
        # What was logged before the clock got its date, and before any frame, cannot be placed.
        if self._clock or not record.time < EARLIEST_DATE <= (self._origin or 0):
            self._advance(record.time)
            self.navigator.add(record)

    def frame(self, enhanced: Enhanced) -> None:
        frame, quality = enhanced.frame, enhanced.quality
        assert quality is not None
        if self._clock is None or (frame.logged is None and not self.stills):
            self._advance(frame.time)
        assert self._clock is not None
        seconds, timeline = self._clock.of_frame(frame.time), self.timelines[frame.camera]
        place = timeline.frames if self.stills else seconds
        moment = Moment(
            frame.camera, enhanced.file_name, frame.number, frame.time, seconds, place, quality
        )
        # By log times, so that a camera whose stamps run a little late has no gap at each end.
        is_placed = frame.logged is not None and not self._clock.is_set(frame.logged)
        logged = self._clock.of_log(frame.logged) if frame.logged and is_placed else seconds
        if frame.camera not in self._logged:
            timeline.before = logged - self.start
        self._logged[frame.camera] = logged
        if not self.first_time and frame.time >= EARLIEST_DATE:
            self.first_time = frame.time
        timeline.see(moment, enhanced)
        self._waiting.append((self._clock.of_log(self._clock.logged), place_of(frame), moment))
        if self.stills or len(self._waiting) > MOST_WAITING:
            self._settle_next()

    def finish(self) -> None:
        if self._clock and not self.stills:
            self.end = self._clock.of_log(self._clock.logged)
            self._settle(self._clock, math.inf)
        for camera, logged in self._logged.items():
            self.end = max(self.end, logged + self.timelines[camera].stretches.usual_interval())
        for camera, timeline in self.timelines.items():
            timeline.after = self.end - self._logged.get(camera, self.start)
            timeline.finish()

    def _advance(self, time: int) -> None:
        if (clock := self._clock) is None:
            clock = self._clock = DiveClock(time if self._origin is None else self._origin, time)
            self.start = clock.of_log(time)
        elif clock.is_set(time):
            self._settle(clock, math.inf)
            self.navigator.keep(0, 0)
            clock.set(time)
            self._settle_at = time
        clock.logged = max(clock.logged, time)
        if time >= self._settle_at and not self.stills:
            self._settle_at = time + SETTLE_EVERY
            self._settle(clock, clock.of_log(time) - LOOK_AHEAD / 1e9)
            self.navigator.keep(time - 2 * LOOK_AHEAD, time + LOOK_AHEAD)

    def _settle(self, clock: DiveClock, until: float) -> None:
        while self._waiting and self._waiting[0][0] <= until:
            self._settle_next()
        now = clock.of_log(clock.logged)
        for camera, timeline in self.timelines.items():
            track = timeline.track
            while (seconds := max(track.due, self.start)) <= min(until, now):
                track.add(seconds, self.navigator.at(camera, clock.log_time(seconds)))

    def _settle_next(self) -> None:
        _, place, moment = self._waiting.popleft()
        moment.values = self.navigator.at(moment.camera, place)
        self.timelines[moment.camera].settle(moment)
        self._settled(moment)
