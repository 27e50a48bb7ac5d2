"""The one clock of a dive, and how its times are written."""

from datetime import datetime, timedelta, timezone

from uw_enhance_ros.media.recording import EARLIEST_DATE

SET_BACK = 10**9
"""Nanoseconds. Splits of a bag overlap by less."""
HOUR = 3600


class DiveClock:
    """Seconds since the first frame of any camera. It runs on evenly when the recorder's clock is
    set: back, or from its boot time to a date, as on a vehicle with no clock battery.
    """

    def __init__(self, origin: int, logged: int) -> None:
        self._origin, self.logged = origin, logged
        """The latest log time."""
        self._to_date = 0
        self._back = 0.0

    def of_frame(self, time: int) -> float:
        """A reader has made frames' times advance already."""
        return (time - self._origin - self._to_date * (time >= EARLIEST_DATE)) / 1e9

    def of_log(self, time: int) -> float:
        return self.of_frame(time) + self._back

    def log_time(self, seconds: float) -> int:
        """As the recorder's clock now counts."""
        return self.logged + round((seconds - self.of_log(self.logged)) * 1e9)

    def is_set(self, time: int) -> bool:
        return time < self.logged - SET_BACK or self.logged < EARLIEST_DATE <= time

    def set(self, time: int) -> None:
        if self._origin < EARLIEST_DATE <= time and not self._to_date:
            self._to_date = time - self.logged
        self._back += self.of_frame(self.logged) - self.of_frame(time)
        self.logged = time


def utc(time: int) -> str:
    """Empty if the recording has no date."""
    if time < EARLIEST_DATE:
        return ""
    moment = datetime.fromtimestamp(0, timezone.utc) + timedelta(microseconds=time // 1000)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def clock(seconds: float, hours: bool) -> str:
    """`1:05.3`, or with hours `0:01:05`."""
    rounded = round(seconds, 0 if hours else 1)
    minutes, rest = divmod(abs(rounded), 60)
    sign = "−" * (rounded < 0)
    if hours:
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:02.0f}"
    return f"{sign}{minutes:.0f}:{rest:04.1f}"


def duration(seconds: float) -> str:
    """What lasts at all is never shown as nothing."""
    if round(seconds, 1) < 60:
        return f"{max(seconds, 0.1):.1f} s" if seconds > 0 else "0 s"
    if round(seconds) < HOUR:
        return "{} min {:02} s".format(*divmod(round(seconds), 60))
    return "{} h {:02} min".format(*divmod(round(seconds / 60), 60))
