"""The geometry of the page's map, in percent of its width. North is up."""

import math
from typing import NamedTuple

import numpy as np

from uw_enhance_ros.media.navigation.columns import LATITUDE, LOCAL, LONGITUDE, Values
from uw_enhance_ros.offline.report.charts import round_up
from uw_enhance_ros.offline.report.timeline import Timeline

SIZE = np.array([100, 75])
MARGIN = 11
"""Room for the marks, the scale and the arrow."""
LEAST_EXTENT = 2.0
"""Metres, so that a vehicle that holds its place is a dot, and not its position's noise."""
EQUATOR, FLATTENING = 6_378_137.0, 1 / 298.257223563
"""WGS 84."""
MOST_MARKS = 15
"""More numbered marks would hide the track."""


class Mark(NamedTuple):
    number: int
    x: float
    y: float


class TrackMap:
    """Of latitude and longitude; or of the vehicle's own origin, if that covers far more."""

    def __init__(self, timeline: Timeline) -> None:
        track, stretches = timeline.track, timeline.stretches.listed
        self.is_local = track.count(LOCAL[0]) > 2 * track.count(LATITUDE)
        self._axes = LOCAL if self.is_local else (LONGITUDE, LATITUDE)
        legs = list(track.legs(self._axes, stretches))
        self.paths = {True: "", False: ""} if legs else {}
        """By whether the asset was seen."""
        if not legs:
            return
        self._anchor = legs[0].points[0]
        self._metres = np.ones(2) if self.is_local else _metres_a_degree(self._anchor[1])
        every = self._in_metres(np.concatenate([leg.points for leg in legs]))
        self._middle = (every.min(0) + every.max(0)) / 2
        self._scale = min((SIZE - 2 * MARGIN) / np.maximum(np.ptp(every, axis=0), LEAST_EXTENT))
        for leg in legs:
            points = " ".join(f"{x:.2f},{y:.2f}" for x, y in self._drawn(leg.points))
            self.paths[leg.stretch is None] += f"M{points}"
        self.start = self._drawn(self._anchor).round(2).tolist()
        is_few = len(stretches) <= MOST_MARKS
        spots = [self.spot(stretch.start_values) for stretch in stretches if is_few]
        self.marks = [Mark(n + 1, *spot) for n, spot in enumerate(spots) if spot]
        bar = round_up(15 / self._scale)
        self.bar = round(bar * self._scale, 2), f"{bar:g} m" if bar < 1000 else f"{bar / 1000:g} km"

    def spot(self, values: Values) -> list[float] | None:
        if not self.paths or self._axes[0] not in values:
            return None
        return self._drawn(np.array([values[axis] for axis in self._axes])).round(2).tolist()

    def _in_metres(self, points: np.ndarray) -> np.ndarray:
        offsets = points - self._anchor
        return offsets if self.is_local else ((offsets + 180) % 360 - 180) * self._metres

    def _drawn(self, points: np.ndarray) -> np.ndarray:
        return SIZE / 2 + (self._in_metres(points) - self._middle) * self._scale * (1, -1)


def _metres_a_degree(latitude: float) -> np.ndarray:
    """East and north."""
    angle, eccentric = math.radians(latitude), FLATTENING * (2 - FLATTENING)
    squash = 1 - eccentric * math.sin(angle) ** 2
    across = math.radians(EQUATOR) / math.sqrt(squash)
    return np.array([across * math.cos(angle), across * (1 - eccentric) / squash])
