"""Navigation in ROS bags: MAVROS's topics under any namespace, and the standard types."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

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
from uw_enhance_ros.media.navigation.messages import type_name
from uw_enhance_ros.media.recording import Topic

NOT_THE_VEHICLE = {
    *("goal", "setpoint", "target", "waypoint", "desired", "reference", "cmd", "command"),
    *("initialpose", "home", "origin", "offset", "marker", "aruco", "tag", "dock", "object"),
    *("topside", "surface", "boat", "ship", "vessel", "usv", "asv", "buoy", "gcs", "station"),
    *("gripper", "manipulator", "effector"),
}
"""Words in the name of a topic that says where something else is, or where the vehicle is to go."""
NOT_DOWNWARD = {"forward", "front", "rear", "back", "left", "right", "side", "up", "upward", "top"}


def _fix(message: Any) -> Values:
    has_fix = message.status.status >= 0
    return known({LATITUDE: message.latitude, LONGITUDE: message.longitude}) if has_fix else {}


def _pose(message: Any) -> Values:
    """East, north, up as REP 103 has it; or north, east, down in a frame named so."""
    pose = getattr(message.pose, "pose", message.pose)
    x, y, z, turn = pose.position.x, pose.position.y, pose.position.z, pose.orientation
    yaw = math.degrees(
        math.atan2(
            2 * (turn.w * turn.z + turn.x * turn.y), turn.w**2 + turn.x**2 - turn.y**2 - turn.z**2
        )
    )
    # What a sender does not measure it leaves at exactly 0: the height, or the orientation.
    z, yaw = z or math.nan, yaw if turn.x or turn.y or turn.z else math.nan
    if "ned" in _words(message.header.frame_id):
        return known({LOCAL_X: y, LOCAL_Y: x, DEPTH: z, HEADING: yaw})
    return known({LOCAL_X: x, LOCAL_Y: y, DEPTH: -z, HEADING: 90 - yaw})


def _range(message: Any) -> Values:
    """Drivers that find no echo give 0, infinity or the end of their range."""
    is_locked = max(message.min_range, 0) < message.range < (message.max_range or math.inf)
    return {ALTITUDE: message.range} if is_locked else {}


class Kind(NamedTuple):
    types: tuple[str, ...]
    name: str
    """A pattern that the topic's name must hold."""
    read: Callable[[Any], Values]


FIX, RANGE, NUMBER = ("NavSatFix",), ("Range",), ("Float64",)
STAMPED_POSE = ("PoseStamped", "PoseWithCovarianceStamped")
POSES = [
    Kind(STAMPED_POSE, "local_position/pose$", _pose),
    Kind(("Odometry",), "local_position|filtered", _pose),
    Kind(("Odometry",), "", _pose),
    Kind(STAMPED_POSE, "", _pose),
]
KINDS: dict[tuple[str, ...], list[Kind]] = {
    POSITION: [Kind(FIX, name, _fix) for name in ("global_position/global$", "filtered|usbl", "")],
    (DEPTH,): [Kind(NUMBER, "(^|/)rel_alt$", lambda m: known({DEPTH: -m.data})), *POSES],
    (HEADING,): [Kind(NUMBER, "(^|/)compass_hdg$", lambda m: known({HEADING: m.data})), *POSES],
    (ALTITUDE,): [Kind(RANGE, name, _range) for name in ("rangefinder|alti|down|bottom|dvl", "")],
    LOCAL: POSES,
}
"""Where each group of columns is found, the best first."""
PACKAGES = ("sensor_msgs", "geometry_msgs", "nav_msgs", "std_msgs")


def candidates(columns: tuple[str, ...], counts: Mapping[Topic, int], camera: str) -> list[Feed]:
    """The best first: by kind, then by the namespace shared with the camera, then by rate."""
    shunned = NOT_THE_VEHICLE - _words(camera.strip("/").partition("/")[0])  # a boat's own camera
    if ALTITUDE in columns:
        shunned |= NOT_DOWNWARD

    def rank(topic: Topic) -> tuple[int, int, str]:
        shared = set(topic.name.split("/")[:-1]).intersection(camera.split("/"))
        return -len(shared), -counts[topic], topic.name

    feeds: dict[Topic, Feed] = {}
    for kind in KINDS[columns]:
        wanted = {f"{package}/msg/{name}" for package in PACKAGES for name in kind.types}
        for topic in sorted((t for t in counts if type_name(t) in wanted), key=rank):
            is_of_kind = topic.encoding == "cdr" and re.search(kind.name, topic.name.lower())
            if is_of_kind and not _words(topic.name) & shunned:
                feeds.setdefault(topic, Feed(topic, columns, kind.read))
    return list(feeds.values())


def _words(name: str) -> set[str]:
    return set(re.findall("[a-z]+", name.lower()))
