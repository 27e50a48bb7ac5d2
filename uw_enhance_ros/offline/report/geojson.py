"""The track and the stretches to fly again, as RFC 7946 has them."""

import json
import math
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from uw_enhance_ros.media.navigation.columns import DECIMALS, LATITUDE, LONGITUDE, POSITION, cell
from uw_enhance_ros.offline.report.clock import utc
from uw_enhance_ros.offline.report.files import TRACK_START
from uw_enhance_ros.offline.report.stretches import Stretch
from uw_enhance_ros.offline.report.timeline import Timeline

COLOURS = {True: "#1273a8", False: "#d1401f"}
"""By whether the asset was seen, for viewers that follow the simplestyle convention."""

Feature = dict[str, Any]


def geojson(timelines: Mapping[str, Timeline], job: Mapping[str, str]) -> str | None:
    """None if no position is known. Every feature carries `job`, so that layers can be merged."""
    features = [
        json.dumps(
            {
                "type": "Feature",
                "geometry": geometry,
                "properties": {**job, "camera": camera, **own},
            },
            ensure_ascii=False,
            allow_nan=False,
        )
        for camera, timeline in timelines.items()
        for geometry, own in _features(timeline)
    ]
    return TRACK_START.decode() + ",\n".join(features) + "\n]}\n" if features else None


def _features(timeline: Timeline) -> Iterator[tuple[Feature, Feature]]:
    stretches = timeline.stretches.listed
    for leg in timeline.track.legs((LONGITUDE, LATITUDE), stretches):
        for line in _cut_at_antimeridian(leg.points):
            points = np.round(line, DECIMALS[LATITUDE]).tolist()
            own = _verdict(timeline, leg.stretch, leg.start, leg.end)
            yield {"type": "LineString", "coordinates": points}, {"kind": "track", **own}
    for index, stretch in enumerate(stretches):
        if LATITUDE in stretch.start_values:
            values = {
                name: value if isinstance(value, str) else float(cell(name, value))
                for name, value in stretch.start_values.items()
            }
            point = {"type": "Point", "coordinates": [values[LONGITUDE], values[LATITUDE]]}
            own = _verdict(timeline, index, stretch.start, stretch.end) | _start(timeline, stretch)
            others = {name: value for name, value in values.items() if name not in POSITION}
            yield point, others | {"kind": "stretch", **own}


def _verdict(timeline: Timeline, index: int | None, start: float, end: float) -> Feature:
    times = {"start_seconds": round(start, 3), "end_seconds": round(end, 3)}
    return {
        "seen": index is None,
        "stretch": None if index is None else index + 1,
        "problem": ""
        if index is None
        else ", ".join(timeline.stretches.listed[index].ranked_causes),
        **({} if timeline.stills else times),
        "stroke": COLOURS[index is None],
    }


def _start(timeline: Timeline, stretch: Stretch) -> Feature:
    named = {"file": stretch.first.name} if timeline.stills else {}
    return {"utc": utc(stretch.times[0]) or None, **named}


def _cut_at_antimeridian(points: np.ndarray) -> Iterator[np.ndarray]:
    """Or a map would draw a line round the world."""
    turn, line = _turn(points[0, 0]), [points[0]]
    for before, after in pairwise(points):
        if (new := _turn(after[0])) != turn:
            edge = 360 * min(turn, new) + 180
            crossing = before + (after - before) * (edge - before[0]) / (after[0] - before[0])
            yield np.array([*line, crossing]) - (360 * turn, 0)
            turn, line = new, [crossing]
        line.append(after)
    yield np.array(line) - (360 * turn, 0)


def _turn(longitude: float) -> int:
    return math.floor((longitude + 180) / 360)
