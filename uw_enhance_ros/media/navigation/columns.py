"""The values that navigation gives, and the user's own."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from uw_enhance_ros.errors import SettingError

LATITUDE, LONGITUDE = POSITION = ("latitude", "longitude")
DEPTH, HEADING, ALTITUDE = "depth_m", "heading_deg", "altitude_m"
STANDARD = (*POSITION, DEPTH, HEADING, ALTITUDE)
LOCAL_X, LOCAL_Y = LOCAL = ("local_x_m", "local_y_m")
"""East and north of the vehicle's own origin."""
DECIMALS = dict.fromkeys((*STANDARD, *LOCAL), 3) | dict.fromkeys(POSITION, 8)
"""About a millimetre."""
TURN_STARTS = {HEADING: 0, LONGITUDE: -180}
"""The columns that go round, and the least value of each."""

Value: TypeAlias = float | str
Values: TypeAlias = dict[str, Value]
"""By column. What is not known is left out."""


class Column(NamedTuple):
    """A field of a topic that the user wants beside each frame."""

    name: str
    topic: str
    field: str
    factor: float = 1.0

    @classmethod
    def parse(cls, text: str) -> "Column":
        number = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d\d?)?"
        found = re.fullmatch(rf"([^\W\d]\w*) *= *(.+):([^:*]+?)(?: *\* *({number}))?", text.strip())
        if not found:
            form = "NAME=TOPIC:FIELD or NAME=TOPIC:FIELD*FACTOR, such as kp=/survey/kp:data"
            raise SettingError(f"it must be {form}, with a NAME of one word, not {text!r}")
        return cls(found[1], found[2].strip(), found[3].strip(), float(found[4] or 1))

    def __str__(self) -> str:
        return f"{self.name}={self.topic}:{self.field}" + f"*{self.factor:g}" * (self.factor != 1)

    def values(self, value: Value) -> Values:
        if isinstance(value, str):
            return {} if self.name in DECIMALS else {self.name: value}
        return known({self.name: value * self.factor})


def known(numbers: Mapping[str, float]) -> Values:
    """Without those that are not finite, and without a position that stands for no fix."""
    values: Values = {name: value for name, value in numbers.items() if math.isfinite(value)}
    given = {name: numbers[name] for name in POSITION if name in numbers}
    if not any(given.values()) or not (
        abs(given.get(LATITUDE, 0)) <= 90 and abs(given.get(LONGITUDE, 0)) <= 360
    ):
        for name in given:
            values.pop(name, None)
    return values


def wrapped(name: str, value: float) -> float:
    start = TURN_STARTS.get(name)
    return value if start is None or 0 <= value - start < 360 else (value - start) % 360 + start


def cell(name: str, value: Value | None) -> str:
    """As the report's table writes it."""
    if value is None or isinstance(value, str):
        return value or ""
    if name not in DECIMALS:
        return f"{value:.10g}"
    return f"{wrapped(name, round(value, DECIMALS[name])) + 0.0:.{DECIMALS[name]}f}"
