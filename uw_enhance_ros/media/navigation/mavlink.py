"""Navigation in BlueOS's recordings: JSON on `mavlink/<system>/<component>/<NAME>`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from uw_enhance_ros.media.navigation.columns import (
    ALTITUDE,
    DEPTH,
    HEADING,
    LATITUDE,
    LOCAL,
    LOCAL_X,
    LOCAL_Y,
    LONGITUDE,
    POSITION,
    Values,
    known,
)
from uw_enhance_ros.media.navigation.feeds import Feed
from uw_enhance_ros.media.navigation.messages import number
from uw_enhance_ros.media.recording import Topic

CHANNEL = re.compile(
    r"(?:^|/)mavlink/(\d+)/(\d+)/(GLOBAL_POSITION_INT|LOCAL_POSITION_NED|VFR_HUD|RANGEFINDER)$"
)
AUTOPILOT = 1
"""The component. Others of its system are cameras, sonars and computers."""


def mavlink_feeds(topics: Iterable[Topic]) -> list[Feed]:
    """Of one system only, so that a boat's position never stands in for the vehicle's."""
    senders: dict[tuple[int, int], dict[str, Topic]] = defaultdict(dict)
    for topic in topics:
        if topic.encoding == "json" and (found := CHANNEL.search(topic.name)):
            senders[int(found[1]), int(found[2])][found[3]] = topic
    ranked = sorted(senders, key=lambda sender: (sender[1] != AUTOPILOT, sender))
    channels: dict[str, Topic] = {}
    for sender in ranked:
        if sender[0] == ranked[0][0]:
            channels = senders[sender] | channels
    # A local depth counts from another origin, so the two are never mixed.
    local = LOCAL if "GLOBAL_POSITION_INT" in channels else (*LOCAL, DEPTH)
    return [
        Feed(channels[name], columns, read)
        for name, columns, read in (
            ("GLOBAL_POSITION_INT", (*POSITION, DEPTH, HEADING), _global_position),
            ("LOCAL_POSITION_NED", local, _local_position),
            ("VFR_HUD", (HEADING,), _hud),
            ("RANGEFINDER", (ALTITUDE,), _rangefinder),
        )
        if name in channels
    ]


def _global_position(message: Any) -> Values:
    heading = number(message, "message.hdg") / 100
    return known(
        {
            LATITUDE: number(message, "message.lat") / 1e7,
            LONGITUDE: number(message, "message.lon") / 1e7,
            DEPTH: -number(message, "message.relative_alt") / 1000,
            HEADING: heading if heading <= 360 else math.nan,  # 65535 is unknown
        }
    )


def _local_position(message: Any) -> Values:
    north, east, down = (number(message, f"message.{axis}") for axis in "xyz")
    return known({LOCAL_X: east, LOCAL_Y: north, DEPTH: down})


def _hud(message: Any) -> Values:
    return known({HEADING: number(message, "message.heading")})


def _rangefinder(message: Any) -> Values:
    distance = number(message, "message.distance")
    return known({ALTITUDE: distance}) if distance > 0 else {}  # 0 is a lost lock
