"""How one camera's time divides into usable footage, unusable footage and no video."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, timezone
from itertools import accumulate
from typing import NamedTuple

from uw_enhance_ros.media.recording import EARLIEST_DATE

NO_VIDEO = "no video"
SHORTEST_GAP = 1.0
"""Seconds. A shorter wait for a frame is a hiccup, in which a vehicle passes little unseen."""
GAP_INTERVALS = 3
"""A gap is also this many of the camera's usual intervals, so a time lapse is not all gaps."""
JOIN_SECONDS = 1.0
"""Unusable stretches closer than this are flown again as one."""


def clock_was_set(earlier: int, later: int) -> bool:
    """Back, or from its boot time to a date, as a vehicle with no clock battery does."""
    return later < earlier - SHORTEST_GAP * 1e9 or earlier < EARLIEST_DATE <= later


def elapsed(earlier: int, later: int) -> float:
    """Seconds, as far as two readings of a clock can tell."""
    return 0 if clock_was_set(earlier, later) else (later - earlier) / 1e9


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

    def moved(self, seconds: float) -> "Moment":
        return Moment(self.number, self.time + round(seconds * 1e9), self.seconds + seconds)


@dataclass
class Stretch:
    first: Moment
    last: Moment
    problem: str | None
    """None for usable footage."""

    @property
    def seconds(self) -> float:
        return self.last.seconds - self.first.seconds


class Summary(NamedTuple):
    seconds: float
    usable_seconds: float
    stretches: list[Stretch]
    """Those that are not usable, in order."""


class Stretches:
    """Keeps runs of like frames. Which waits between them are gaps is known only at the end."""

    def __init__(self, stills: bool) -> None:
        self._stills = stills
        self._runs: list[Stretch] = []
        self._intervals: Counter[float] = Counter()

    def add(self, moment: Moment, problem: str | None) -> None:
        if self._runs:
            run = self._runs[-1]
            interval = 0 if self._stills else moment.seconds - run.last.seconds
            if interval > 0:
                self._intervals[float(f"{interval:.3g}")] += 1  # rounded, so that there are few
            if run.problem == problem and interval < SHORTEST_GAP:
                run.last = moment
                return
        self._runs.append(Stretch(moment, moment, problem))

    def summary(self, before: float, after: float) -> Summary:
        """The recorder ran for `before` and `after` seconds around the camera's frames."""
        total = usable = 0.0
        listed: list[Stretch] = []
        previous: str | None = None
        for stretch, seconds in self._timed(before, after):
            total += seconds
            if stretch.problem is None:
                usable += seconds
            elif listed and self._joins(listed[-1], stretch, previous == stretch.problem):
                listed[-1] = replace(listed[-1], last=stretch.last)
            else:
                listed.append(stretch)
            previous = stretch.problem
        return Summary(total, usable, listed)

    def _joins(self, earlier: Stretch, later: Stretch, adjacent: bool) -> bool:
        if earlier.problem != later.problem or later.problem == NO_VIDEO or self._stills:
            return False
        return adjacent or later.first.seconds - earlier.last.seconds < JOIN_SECONDS

    def _timed(self, before: float, after: float) -> Iterator[tuple[Stretch, float]]:
        """Runs and gaps, with how long each lasts. A frame lasts until the next, or a gap."""
        usual = self._usual_interval()
        shortest = float("inf") if self._stills else max(SHORTEST_GAP, GAP_INTERVALS * usual)
        first, last = self._runs[0].first, self._runs[-1].last
        if before >= shortest:
            yield Stretch(first.moved(-before), first, NO_VIDEO), before
        starts = [run.first for run in self._runs[1:]]
        ends = [*starts, last.moved(after if after >= shortest else usual)]
        for run, end in zip(self._runs, ends, strict=True):
            wait = end.seconds - run.last.seconds
            if wait < shortest:
                yield run, run.seconds + wait
            else:
                yield run, run.seconds + usual
                yield Stretch(run.last.moved(usual), end, NO_VIDEO), wait - usual

    def _usual_interval(self) -> float:
        """The median."""
        intervals = sorted(self._intervals)
        counts = list(accumulate(self._intervals[interval] for interval in intervals))
        return next((i for i, n in zip(intervals, counts, strict=True) if 2 * n >= counts[-1]), 0)
