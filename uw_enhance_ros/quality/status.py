"""A diagnostic status, apart from the message types that the node and a bag each send it in."""

from collections.abc import Mapping
from enum import IntEnum
from typing import NamedTuple


class Level(IntEnum):
    OK = 0
    WARN = 1
    ERROR = 2


class Status(NamedTuple):
    """The fields of a diagnostic_msgs/DiagnosticStatus."""

    level: Level
    name: str
    message: str
    hardware_id: str
    values: Mapping[str, str]
