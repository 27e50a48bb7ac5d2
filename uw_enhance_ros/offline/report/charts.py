"""The geometry of the page's charts, in the units of their SVG."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from uw_enhance_ros.offline.report.stretches import NO_VIDEO, Moment, Stretch
from uw_enhance_ros.offline.report.timeline import Timeline

LEFT, WIDTH, TOP, HEIGHT = 45, 1030, 22, 80
THINNEST_BAND = 2
"""So that one bad frame in an hour can be seen."""
HEADROOM = 1.15
TICKS = 6
PLOTS = (
    ("Visibility", {"visibility": "main"}),
    ("Share of the frame with something in view", {"in_view": "main"}),
    ("Sharpness", {"sharpness": "main"}),
    ("Colour cast", {"color_cast": "main"}),
    ("UCIQE: raw in grey, enhanced in blue", {"uciqe_in": "raw", "uciqe_out": "main"}),
)
"""Each chart's title, and its scores with the style of each."""
UP_TO_ONE = {"visibility", "in_view"}


class Band(NamedTuple):
    x: float
    width: float
    is_gap: bool


class Chart(NamedTuple):
    title: str
    top: float
    """The value at its upper edge."""
    threshold_y: float | None
    lines: list[tuple[str, list[tuple[float, float]]]]
    """(style, points). A score has a line for each part of the dive between gaps."""


class Charts:
    """One camera's charts. They share an axis: seconds, or for stills the picture's number."""

    def __init__(self, timeline: Timeline, stretches: list[Stretch], min_visibility: float) -> None:
        self._timeline = timeline
        moments = [moment for moment, _ in timeline.points]
        moments += [end for stretch in stretches for end in (stretch.first, stretch.last)]
        places = [self._place(moment) for moment in moments]
        self._start, self._span = min(places), max(places) - min(places) or 1
        self._gap_ends = [s.last.seconds for s in stretches if s.problem == NO_VIDEO]
        self.bands = [self._band(stretch) for stretch in stretches]
        ticks = [self._start + self._span * n / (TICKS - 1) for n in range(TICKS)]
        ticks = sorted(set(map(round, ticks))) if timeline.stills else ticks
        self.ticks = [(self._x(place), place) for place in ticks]
        self.charts = [self._chart(title, styles, min_visibility) for title, styles in PLOTS]

    def _chart(self, title: str, styles: Mapping[str, str], threshold: float) -> Chart:
        points = self._timeline.points
        curves = {
            score: [(m, value) for m, q in points if math.isfinite(value := getattr(q, score))]
            for score in styles
        }
        highest = max((value for curve in curves.values() for _, value in curve), default=0)
        top = 1 if styles.keys() <= UP_TO_ONE else float(f"{HEADROOM * highest:.2g}") or 1

        def y(value: float) -> float:
            return round(TOP + HEIGHT * (1 - value / top), 1)

        lines = [
            (styles[score], [(self._x(self._place(moment)), y(value)) for moment, value in part])
            for score, curve in curves.items()
            for _, part in groupby(curve, lambda p: bisect_right(self._gap_ends, p[0].seconds))
        ]
        return Chart(title, top, y(threshold) if "visibility" in styles else None, lines)

    def _band(self, stretch: Stretch) -> Band:
        left, right = (self._x(self._place(end)) for end in (stretch.first, stretch.last))
        return Band(left, round(max(right - left, THINNEST_BAND), 1), stretch.problem == NO_VIDEO)

    def _place(self, moment: Moment) -> float:
        return moment.number if self._timeline.stills else moment.seconds

    def _x(self, place: float) -> float:
        return round(LEFT + WIDTH * (place - self._start) / self._span, 1)
