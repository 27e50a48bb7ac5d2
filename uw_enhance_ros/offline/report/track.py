"""Where the vehicle went, with video or without, and whether the asset was seen there."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from uw_enhance_ros.media.navigation.columns import LONGITUDE, Values
from uw_enhance_ros.offline.report.stretches import Stretch
from uw_enhance_ros.offline.report.thinning import Thinned

STEP = 0.25
"""Seconds between points, until they are thinned."""
MOST_POINTS = 4000
"""A four-hour dive then has one every 4 s: about 2 m at survey speed."""


class Leg(NamedTuple):
    """A part of the track with one verdict and no loss of fix."""

    start: float
    end: float
    points: np.ndarray
    """N×2. Longitude runs on past 180."""
    stretch: int | None
    """Its index, or None where the asset was seen."""


class Track:
    def __init__(self) -> None:
        self._points = Thinned[tuple[float, Values]](STEP, MOST_POINTS)

    @property
    def due(self) -> float:
        return self._points.due

    def add(self, place: float, values: Values) -> None:
        self._points.add(place, (place, values))

    def within(self, spans: Sequence[tuple[float, float]], most: int) -> list[tuple[float, Values]]:
        """Of `most` points from all along it, those in the spans, which are in order."""
        points, edges = self._points.items, np.ravel(spans)
        spread = points[:: len(points) // most + 1]
        return [point for point in spread if np.searchsorted(edges, point[0], "right") % 2]

    def count(self, column: str) -> int:
        return sum(column in values for _, values in self._points.items)

    def locate(self, stretch: Stretch) -> None:
        """Fill in what its frames do not say, as when it has none."""
        inside = [v for place, v in self._points.items if stretch.start <= place <= stretch.end]
        for early, late in zip(inside, reversed(inside), strict=True):
            stretch.start_values = early | stretch.start_values
            stretch.end_values = late | stretch.end_values

    def legs(self, axes: tuple[str, str], stretches: Sequence[Stretch]) -> Iterator[Leg]:
        """`axes` are the columns for east and north."""
        points = self._points.items
        runs = [list(run) for known, run in groupby(points, lambda p: axes[0] in p[1]) if known]
        owners = [index for index, stretch in enumerate(stretches) for _ in stretch.spans]
        edges = np.array([span for s in stretches for span in s.spans]).ravel()
        for run in runs:
            places = np.array([place for place, _ in run])
            east, north = (np.array([values[axis] for _, values in run]) for axis in axes)
            if axes[0] == LONGITUDE:
                east = np.unwrap(east, period=360)
            cuts = np.unique(edges[(places[0] < edges) & (edges < places[-1])])
            for start, end in pairwise([places[0], *cuts, places[-1]]):
                at = [start, *places[(start < places) & (places < end)], end]
                line = np.stack([np.interp(at, places, east), np.interp(at, places, north)], 1)
                passed = int(np.searchsorted(edges, (start + end) / 2, "right"))
                yield Leg(
                    float(start), float(end), line, owners[passed // 2] if passed % 2 else None
                )
