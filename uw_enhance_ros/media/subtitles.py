"""Moving the `.ass` and `.srt` files that go beside a video onto another clock."""

import re
from collections.abc import Iterator, Sequence

from uw_enhance_ros.media.recording import Span

SUFFIXES = (".ass", ".srt")
"""Cockpit and QGroundControl write a dive's telemetry as subtitles beside its video."""

_TIME = rb"(\d+:\d\d:\d\d[.,]\d+)"
_EVENTS = {
    ".ass": re.compile(rb"(?m)^(Dialogue:[^,\n]*, *)%b, *%b(.*)\n?" % (_TIME, _TIME)),
    ".srt": re.compile(rb"(?:\d+ *\r?\n)?()%b *--> *%b(.*(?:\n.*\S.*)*)\s*" % (_TIME, _TIME)),
}


def joined(suffix: str, parts: Sequence[tuple[bytes, int, Span]]) -> bytes:
    """One file, with the first's styles. Each part is a file, the nanoseconds to add to its
    times, and the span of the new clock that it is cut to.
    """
    events = [event for part in parts for event in _moved(suffix, *part)]
    if suffix == ".srt":
        return b"".join(b"%d\n%b\n\n" % each for each in enumerate(events, 1))
    head = _EVENTS[suffix].sub(b"", parts[0][0]).rstrip()
    return b"\n".join([head, *events, b""])


def _moved(suffix: str, content: bytes, shift: int, span: Span) -> Iterator[bytes]:
    for lead, first, last, text in _EVENTS[suffix].findall(content):
        start = max(_nanoseconds(first) + shift, span.start)
        end = min(_nanoseconds(last) + shift, span.end)
        if start < end:
            between = b" --> " if suffix == ".srt" else b","
            yield lead + between.join(_written(suffix, time) for time in (start, end)) + text


def _nanoseconds(time: bytes) -> int:
    hours, minutes, seconds = map(float, time.replace(b",", b".").split(b":"))
    return round((3600 * hours + 60 * minutes + seconds) * 10**9)


def _written(suffix: str, time: int) -> bytes:
    form, ticks = (
        (b"%02d:%02d:%02d,%03d", 1000) if suffix == ".srt" else (b"%d:%02d:%02d.%02d", 100)
    )
    seconds, rest = divmod(round(time * ticks / 10**9), ticks)
    return form % (seconds // 3600, seconds // 60 % 60, seconds % 60, rest)
