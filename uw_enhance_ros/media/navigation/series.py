"""Samples in time, and the values between them. Times are nanoseconds."""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any, NamedTuple

from uw_enhance_ros.media.navigation.columns import TURN_STARTS, Value, Values, wrapped

SAME_MOMENT = 10 * 10**6
"""A vehicle moves a centimetre in this time, and subtitles' times are no finer."""
SHORT_WAIT = 2_200 * 10**6
"""Always bridged: one sample missing from a source that gives one a second."""
LONGEST_WAIT = 5_500 * 10**6
"""Bridged if it is the source's own pace, as an acoustic fix every 5 s is."""
PACE = 1.5
"""A wait is the source's pace if one next to it is no more than this many times shorter."""
REACH = 2 * LONGEST_WAIT
"""No sample further than this from a moment bears on its values."""


class Series:
    """A sample is read only when a frame falls next to it, so a fast source costs little."""

    def __init__(self, read: Callable[[Any], Values]) -> None:
        self._read = read
        self._times: list[int] = []
        self._samples: list[Any] = []
        """Each as it was given, which is never a dict; or its values once it has been read."""

    def add(self, time: int, sample: Any) -> None:
        times = self._times
        place = len(times) if not times or time > times[-1] else bisect_left(times, time)
        if place < len(times) and times[place] == time:
            self._samples[place] = sample
        else:
            times.insert(place, time)
            self._samples.insert(place, sample)

    def keep(self, since: int, until: int) -> None:
        kept = slice(bisect_left(self._times, since), bisect_left(self._times, until))
        self._times, self._samples = self._times[kept], self._samples[kept]

    def at(self, time: int) -> Values:
        """A sample that lacks a value, as when the fix is lost, is not bridged."""
        times = self._times
        later = bisect_left(times, time)
        values: Values = {}
        if 0 < later < len(times) and self._is_bridged(later):
            share = (time - times[later - 1]) / (times[later] - times[later - 1])
            before, after = self._values(later - 1), self._values(later)
            values = {n: _between(n, v, after[n], share) for n, v in before.items() if n in after}
        near = [
            place
            for place in (later - 1, later)
            if 0 <= place < len(times) and abs(times[place] - time) <= SAME_MOMENT
        ]
        if near:
            values = self._values(min(near, key=lambda place: abs(times[place] - time))) | values
        return values

    def _is_bridged(self, later: int) -> bool:
        times = self._times
        wait = times[later] - times[later - 1]
        if not SHORT_WAIT < wait <= LONGEST_WAIT:
            return wait <= SHORT_WAIT
        others = (times[n] - times[n - 1] for n in (later - 1, later + 1) if 0 < n < len(times))
        return any(wait / PACE <= other <= LONGEST_WAIT for other in others)

    def _values(self, place: int) -> Values:
        if not isinstance(self._samples[place], dict):
            self._samples[place] = self._read(self._samples[place])
        return self._samples[place]


class Supply(NamedTuple):
    """The columns that are taken from a series."""

    name: str
    """Of the topic or the file, for the reader of a report."""
    columns: tuple[str, ...]
    series: Series


def _between(name: str, before: Value, after: Value, share: float) -> Value:
    if isinstance(before, str) or isinstance(after, str):
        return before if share < 1 else after
    step = after - before
    if name in TURN_STARTS:
        step = (step + 180) % 360 - 180
    return wrapped(name, before + share * step)
