"""Navigation in the `.ass` subtitles that Cockpit and QGroundControl write beside a video."""

import codecs
import io
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.navigation.columns import (
    ALTITUDE,
    DEPTH,
    HEADING,
    LATITUDE,
    LONGITUDE,
    POSITION,
    STANDARD,
    Column,
    Values,
    known,
)
from uw_enhance_ros.media.navigation.series import Series, Supply

TOPIC = "subtitles"
"""What stands for the topic, in a column of the user's."""
RELATIVE_HEIGHT = "alt (rel)"
LABELS = {
    LATITUDE: ("latitude", "lat"),
    LONGITUDE: ("longitude", "lon", "long"),
    DEPTH: ("depth", RELATIVE_HEIGHT),
    HEADING: ("heading", "hdg"),
    ALTITUDE: ("rangefinder", "altimeter", "altitude"),
}
"""The best first."""
FIX_LABELS, NO_FIX = ("gps status", "gps lock"), ("no fix", "no lock")
METRES = {
    **dict.fromkeys(("", "m", "meter", "meters", "metre", "metres"), 1.0),
    **dict.fromkeys(("ft", "feet", "foot", "'"), 0.3048),
    **{"cm": 0.01, "mm": 0.001, "yd": 0.9144},
}
EVENT = re.compile(
    r"\s*Dialogue:[^,]*,\s*(\d{1,4}):(\d\d?):(\d\d?(?:\.\d+)?),(?:[^,]*,){7}(.*)", re.ASCII
)
READING = re.compile(r"([-+−]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)\s*(\D*)")
"""A number, with a point or a comma, and its unit."""
UNKNOWN = re.compile(r"$|--|(unknown|undefined|nan|n/a)\b", re.IGNORECASE)

Shown = dict[str, str]
"""The values on the screen at one time, by their labels in lower case."""


def subtitle_supplies(
    video: Path, content: bytes, origin: int, columns: Sequence[Column]
) -> list[Supply]:
    """The values are those of the moment at which their subtitle appears."""
    wanted = {*FIX_LABELS, *(column.field.lower() for column in columns)}.union(*LABELS.values())
    screens: dict[int, Shown] = defaultdict(dict)
    labels: dict[str, None] = {}
    is_two_column = False
    for time, pairs, is_pair_of_events in _events(content):
        is_two_column |= is_pair_of_events
        for label, value in pairs:
            labels[label] = None
            if label in wanted:
                screens[time].setdefault(label, value)
    if wrong := [c for c in columns if c.topic != TOPIC or c.field.lower() not in labels]:
        valid = f"its subtitles show {', '.join(labels)}" if labels else "it has no .ass file"
        cause = f"it has no {wrong[0].topic}:{wrong[0].field}, for the column {wrong[0].name}"
        raise MediaError(video, f"{cause}; a video's are {TOPIC}:LABEL, and {valid}")
    chosen = {
        name: best
        for name in STANDARD
        if (best := next((label for label in LABELS[name] if label in labels), None))
    }
    sign = _depth_sign(chosen.get(DEPTH), screens, is_two_column)
    chosen |= {column.name: column.field.lower() for column in columns}
    factors = {DEPTH: sign} | {column.name: column.factor for column in columns}
    series = Series(partial(_values, chosen, factors))
    for time, shown in screens.items():
        series.add(origin + time, tuple(shown.items()))
    return [Supply("the .ass subtitles", tuple(chosen), series)] if chosen else []


def _events(content: bytes) -> Iterator[tuple[int, list[tuple[str, str]], bool]]:
    """Each event's start, its labels and values, and whether those came as two events."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = io.TextIOWrapper(io.BytesIO(content), "utf-16" if is_wide else "utf-8-sig", "replace")
    heading: tuple[int, list[str]] | None = None
    for event in filter(None, map(EVENT.match, text)):
        time = round((int(event[1]) * 3600 + int(event[2]) * 60 + float(event[3])) * 1e9)
        plain = re.sub(r"{[^{}]*}", "", event[4]).replace(r"\h", " ")
        lines = [line.strip() for line in re.split(r"\\[Nn]", plain)]
        if all(line.endswith(":") for line in lines):
            heading = time, [line[:-1].strip().lower() for line in lines]
            continue
        if heading and heading[0] == time and len(heading[1]) == len(lines):
            yield time, list(zip(heading[1], lines, strict=True)), True
        else:
            parts = (line.partition(": ") for line in lines)
            yield time, [(a.strip().lower(), b.strip()) for a, colon, b in parts if colon], False
        heading = None


def _depth_sign(label: str | None, screens: dict[int, Shown], is_two_column: bool) -> float:
    """QGroundControl shows ArduSub's relative altitude under the name Depth, so negative under
    water. A vehicle never gets as far above the surface as below it.
    """
    if label == RELATIVE_HEIGHT:
        return -1
    if not label or not is_two_column:
        return 1
    depths = (_reading(DEPTH, shown.get(label, "")) for shown in screens.values())
    return math.copysign(1, sum(filter(math.isfinite, depths)))


def _values(
    labels: dict[str, str], factors: dict[str, float], pairs: tuple[tuple[str, str], ...]
) -> Values:
    shown = dict(pairs)
    numbers = {
        name: _reading(name, shown.get(label, "")) * factors.get(name, 1)
        for name, label in labels.items()
    }
    if any(shown.get(label, "").lower() in NO_FIX for label in FIX_LABELS):
        numbers |= dict.fromkeys(POSITION, math.nan)
    if numbers.get(ALTITUDE, 1) <= 0:  # a lost lock, or an altitude above the sea
        del numbers[ALTITUDE]
    texts = {n: shown[label] for n, label in labels.items() if n not in STANDARD and label in shown}
    return {name: text for name, text in texts.items() if not UNKNOWN.match(text)} | known(numbers)


def _reading(name: str, text: str) -> float:
    """In the column's unit. NaN for `Unknown`, `--.--` and a unit that is not known."""
    if not (found := READING.fullmatch(text)):
        return math.nan
    value, unit = float(found[1].replace("−", "-").replace(",", ".")), found[2].strip().lower()
    if name in (DEPTH, ALTITUDE):
        return value * METRES.get(unit, math.nan)
    if name in STANDARD and unit.startswith("rad"):
        return math.degrees(value)
    return -abs(value) if name in POSITION and re.search(r"\b[sw]$", unit) else value
