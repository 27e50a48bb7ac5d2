"""When a bag's frames were taken, and where some are missing. All times are nanoseconds."""

from collections import deque
from statistics import median

LONGEST_DELAY = 10 * 10**9
"""A stamp further than this from its log time is on another clock; no tether holds a frame back
so long."""
SHORTEST_STEP = 5 * 10**5
"""Stamps closer than this, 2000 frames a second, are frozen or are a counter."""
PAUSE = 10**9
"""No shorter silence is a gap by itself: cameras slow down in the dark, and networks stall."""


class FrameClock:
    """Frames reach a recorder late and in bursts, so they are spaced by their own stamps, and
    placed on the bag's clock. Where the stamps are 0, stand still or jump, log times serve.
    """

    def __init__(self) -> None:
        self._offset = 0
        self._last: tuple[int, int, int] | None = None

    def __call__(self, stamp: int, logged: int) -> int:
        """Call it for each frame in the order shown. The times that it gives always advance."""
        anchored = 0 if stamp and abs(logged - stamp) < LONGEST_DELAY else logged - stamp
        if self._last is None:
            self._offset, time = anchored, stamp + anchored
        else:
            last_stamp, last_logged, last_time = self._last
            step, log_step = stamp - last_stamp, logged - last_logged
            if abs(step - log_step) > LONGEST_DELAY:
                self._offset = anchored
            elif step < 0:
                self._offset = logged - stamp
            time = stamp + self._offset
            if time < last_time + SHORTEST_STEP:
                time = max(logged, last_time + max(log_step, 1))
        self._last = stamp, logged, time
        return time


class GapFinder:
    """Tells from one camera's messages, in their order, when some never reached the recorder."""

    def __init__(self) -> None:
        self._clock = FrameClock()
        self._steps: deque[int] = deque(maxlen=15)  # half a second's worth
        self._last: tuple[int, int] | None = None
        self._counts_others = False

    def __call__(self, stamp: int, logged: int, sequence: int) -> tuple[int, int]:
        """The length of the gap before this message, or 0; and the messages missing, if known."""
        # Packets in decoding order have stamps that go back, which is no change of clock.
        time = (
            stamp if stamp and abs(logged - stamp) < LONGEST_DELAY else self._clock(stamp, logged)
        )
        last, self._last = self._last, (time, sequence)
        if last is None:
            return 0, 0
        step, skipped = abs(time - last[0]), sequence - last[1] - 1
        usual = median(self._steps) if self._steps else step
        self._steps.append(step)
        gap = step if step > max(PAUSE, 5 * usual) else 0
        # Some recorders count all topics together, so time must have skipped as many frames.
        if skipped > 0 and abs(step - usual * (skipped + 1)) >= usual * skipped / 2:
            self._counts_others = True
        return gap, 0 if self._counts_others else max(skipped, 0)
