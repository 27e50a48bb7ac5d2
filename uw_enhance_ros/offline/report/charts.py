"""The geometry of the page's charts, in percent of their width and height."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from uw_enhance_ros.media.navigation.columns import DEPTH
from uw_enhance_ros.offline.report.clock import HOUR, clock
from uw_enhance_ros.offline.report.moments import Moment
from uw_enhance_ros.offline.report.timeline import Timeline

HEADROOM = 1.15
MOST_TICKS = 5
"""As many times as fit across a phone."""
CLOCK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)


class Plot(NamedTuple):
    title: str
    good: str
    scores: tuple[str, ...]
    """The last is drawn in colour."""
    top: float | None = None


PLOTS = (
    Plot("Visibility", "Higher is better. Good is above the dashed line.", ("visibility",), 1),
    Plot("In view", "The share of the frame with a surface. Higher is better.", ("in_view",), 1),
    Plot("Sharpness", "Higher is better. Good is 0.3 or more: in focus.", ("sharpness",)),
    Plot("Colour cast", "Of the raw frame. Lower is better; 0 is neutral.", ("color_cast",)),
    Plot(
        "Colour and contrast (UCIQE)",
        "Higher is better. Good is enhanced (blue) above raw (grey).",
        ("uciqe_in", "uciqe_out"),
    ),
)


class Axis:
    """Shared by every chart of every camera: seconds, or a count of stills."""

    def __init__(self, start: float, end: float, stills: bool) -> None:
        self.whole = start, end
        self._start, self._span, self._stills = start, end - start or 1, stills
        self._hours = max(end, -start) >= HOUR

    def x(self, place: float) -> float:
        return round(100 * (place - self._start) / self._span, 3)

    def bands(self, spans: Iterable[tuple[float, float]]) -> str:
        """As a path."""
        return "".join(
            f"M{self.x(start):g} 0H{self.x(end):g}v100H{self.x(start):g}z" for start, end in spans
        )

    def label(self, place: float) -> str:
        return f"{place:.0f}" if self._stills else clock(place, self._hours)

    def ticks(self) -> list[tuple[float, str]]:
        least = self._span / MOST_TICKS
        if self._stills:
            step = max(round_up(least), 1)
        else:
            step = next((s for s in CLOCK_STEPS if s > least), 0) or HOUR * (least // HOUR + 1)
        first, last = self._start / step, (self._start + self._span) / step
        places = [step * n for n in range(math.ceil(round(first, 6)), math.floor(last) + 1)]
        return [(self.x(place), self.label(place).removesuffix(".0")) for place in places]


class Chart(NamedTuple):
    title: str
    good: str
    top: str
    bottom: str
    threshold_y: float | None
    lines: list[tuple[bool, str]]
    """Whether each is drawn in colour, and its points. It ends where there is no video."""


def charts(timeline: Timeline, axis: Axis, min_visibility: float) -> Iterator[Chart]:
    for title, good, scores, top in PLOTS:
        curves = [[getattr(m.quality, score) for m in timeline.points] for score in scores]
        highest = max(filter(math.isfinite, (v for curve in curves for v in curve)), default=0)
        top = top or float(f"{HEADROOM * highest:.2g}") or 1
        lines = [
            (curve is curves[-1], line)
            for curve in curves
            for line in _lines(timeline, axis, [100 * (1 - value / top) for value in curve])
        ]
        threshold = round(100 * (1 - min_visibility), 1) if "visibility" in scores else None
        yield Chart(title, good, f"{top:g}", "0", threshold, lines)
    depths = [float(m.values.get(DEPTH, math.nan)) for m in timeline.points]
    if known := list(filter(math.isfinite, depths)):
        low, high = math.floor(min(known)), math.floor(max(known)) + 1
        heights = [100 * (depth - low) / (high - low) for depth in depths]
        lines = [(True, line) for line in _lines(timeline, axis, heights)]
        good = "In metres, deeper downwards. Good is an unbroken line."
        yield Chart("Depth", good, f"{low:g}", f"{high:g}", None, lines)


def round_up(length: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    unit = 10.0 ** math.floor(math.log10(length))
    return next(factor * unit for factor in (1, 2, 5, 10) if factor * unit >= length)


def _lines(timeline: Timeline, axis: Axis, heights: Sequence[float]) -> Iterator[str]:
    gap_starts = [start for start, _ in timeline.stretches.gaps]

    def part(point: tuple[Moment, float]) -> int | None:
        return bisect_right(gap_starts, point[0].place) if math.isfinite(point[1]) else None

    for number, run in groupby(zip(timeline.points, heights, strict=True), part):
        if number is not None:
            points = [f"{axis.x(m.place + timeline.stills / 2):.2f},{y:.1f}" for m, y in run]
            yield " ".join(points if points[1:] else points * 2)  # twice draws a dot
