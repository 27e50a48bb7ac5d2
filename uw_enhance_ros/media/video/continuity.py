"""Telling whether a packet follows the one before it, or packets are missing between them."""

from collections import deque
from statistics import fmean

from uw_enhance_ros.media.video.syntax import SMALLEST_CYCLE, FrameCounter

HISTORY = 64
"""Intervals that show a stream's usual pace: two seconds or so."""
SETTLED = 8
"""With fewer intervals than this, a burst could pass for the pace, so at most 30 Hz is taken."""
JITTER = 1.5
"""An interval up to this many times the longest recent one is no pause."""


class Continuity:
    """H.264 counts its pictures, and H.265's decoder misses an absent reference. But counters
    wrap, and restart at key frames, so a gap of the right length leaves no trace in them. A pause
    that is long enough to hide such a gap is taken for one.
    """

    def __init__(self, codec: str, extradata: bytes | None) -> None:
        self._codec = codec
        self._counter = FrameCounter(extradata) if codec == "h264" else None
        self._intervals: deque[int] = deque(maxlen=HISTORY)
        self._latest: int | None = None
        self._since_key = 0
        self._shortest_group: int | None = None

    def is_in_step(self, units: list[bytes]) -> bool:
        """Whether the stream's own count goes on."""
        return self._counter is None or self._counter.follows(units)

    def may_hide_gap(self, is_key: bool, time: int | None) -> bool:
        """Ask before `is_in_step`. `time` is in nanoseconds; None where a pause is no gap."""
        hidden = time is not None and self._absent(time) >= self._shortest_hidden_gap()
        if is_key:
            if self._since_key:
                self._shortest_group = min(self._shortest_group or self._since_key, self._since_key)
            self._since_key = 0
        self._since_key += 1
        return hidden

    def _absent(self, time: int) -> int:
        """How many frames would fit in the pause before `time`."""
        latest = self._latest
        self._latest = time
        if latest is None:
            return 0
        if time < latest:  # a B-frame, or a clock that was set back
            self._latest = latest if latest - time < 10**9 else time
        interval, usual = max(time - latest, 0), self._intervals
        pace = fmean(usual) if usual else interval
        if len(usual) < SETTLED:
            pace = max(pace, 10**9 / 30)
        longest = max(usual, default=0)
        is_pause = pace > 0 and interval > JITTER * longest
        # Bursts and B-frames blur the pause's ends, by up to the longest interval.
        absent = round((interval + max(longest - pace, 0)) / pace) - 1 if is_pause else 0
        # A long pause is kept out of the history, where it would hide the next. A slower pace
        # still gets in, by steps.
        usual.append(min(interval, round(SETTLED * pace)) if pace else interval)
        return absent

    def _shortest_hidden_gap(self) -> int:
        if self._codec not in ("h264", "hevc"):
            return 1
        # It runs to the next key frame, and on until the count is the same again.
        to_key = max((self._shortest_group or 0) - self._since_key, 0)
        if self._counter:
            return min(
                to_key + (self._counter.expected or self._counter.cycle), self._counter.cycle
            )
        return min(to_key + max(self._since_key, 1), SMALLEST_CYCLE)
