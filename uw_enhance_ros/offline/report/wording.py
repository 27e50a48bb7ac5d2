"""Values, and how an output was made, as a client reads them."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from uw_enhance_ros.media.navigation.columns import (
    ALTITUDE,
    DECIMALS,
    DEPTH,
    HEADING,
    LATITUDE,
    LOCAL_X,
    LOCAL_Y,
    LONGITUDE,
    Values,
)
from uw_enhance_ros.offline.provenance import Note
from uw_enhance_ros.offline.report.stretches import NO_VIDEO
from uw_enhance_ros.quality.causes import ADVICE
from uw_enhance_ros.quality.scores import Quality

REMEDIES = ADVICE | {NO_VIDEO: "check the camera, its cable and the recorder"}
NAMES = {
    **{LATITUDE: "position", LONGITUDE: "position", DEPTH: "depth", HEADING: "heading"},
    **{ALTITUDE: "altitude", LOCAL_X: "local position", LOCAL_Y: "local position"},
}
SCORES = {"visibility": "Visibility", "in_view": "In view", "sharpness": "Sharpness"}
SCORES |= {"color_cast": "Colour cast", "uciqe_out": "UCIQE"}
HEADINGS = {
    "release": "Release of uw_enhance_ros",
    "source_bytes": "Source size, bytes",
    "source_sha256": "Source SHA-256",
    "weights_sha256": "Weights SHA-256",
    "weights_terms": "Terms of the weights",
}
"""For the keys of a note that do not read well as they are."""


def position(values: Values) -> str:
    if LATITUDE in values:
        north, east = float(values[LATITUDE]), float(values[LONGITUDE])
        return f"{abs(north):.6f}°\xa0{'NS'[north < 0]}, {abs(east):.6f}°\xa0{'EW'[east < 0]}"
    if LOCAL_X in values:
        return f"x\xa0{values[LOCAL_X]:.1f}\xa0m, y\xa0{values[LOCAL_Y]:.1f}\xa0m"
    return ""


def metres(values: Values, name: str = DEPTH) -> str:
    return f"{values[name]:.1f}\xa0m" if name in values else ""


def own_values(values: Values) -> dict[str, str]:
    """Those of the user's columns."""
    return {
        name: value if isinstance(value, str) else f"{value:.7g}"
        for name, value in values.items()
        if name not in DECIMALS
    }


def navigation(values: Values) -> list[tuple[str, str]]:
    heading = f"{round(float(values[HEADING])) % 360:03}°" if HEADING in values else ""
    named = {"Position": position(values), "Depth": metres(values), "Heading": heading}
    rows = (*named.items(), ("Altitude", metres(values, ALTITUDE)), *own_values(values).items())
    return [(name, text) for name, text in rows if text]


def scores(quality: Quality) -> list[tuple[str, str]]:
    values = {name: getattr(quality, key) for key, name in SCORES.items()}
    return [(name, f"{value:.2f}") for name, value in values.items() if math.isfinite(value)]


def provenance(note: Note) -> Iterator[tuple[str, str]]:
    """A row for each key of the note, and for each setting and option."""
    for key, value in note.items():
        if isinstance(value, Mapping):
            yield from ((_heading(name), _text(each)) for name, each in value.items())
        elif key != "enhanced":
            yield _heading(key), _text(value)


def _heading(key: str) -> str:
    return HEADINGS.get(key, key.replace("_", " ").capitalize())


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Mapping):
        return "; ".join(f"{name}: {_text(each)}" for name, each in value.items())
    if isinstance(value, list):
        is_nested = any(isinstance(each, list | Mapping) for each in value)
        return ("; " if is_nested else ", ").join(map(_text, value)) or "none"
    return f"{value:,}" if isinstance(value, int) else "none" if value in (None, "") else str(value)
