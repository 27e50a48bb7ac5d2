"""Recordings with navigation. At t seconds the vehicle is where `truth` says."""

import json
import math

import numpy as np
from mcap.writer import Writer
from support import EPOCH, hazed, steel

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.recording import Topic


def truth(t):
    return {
        "latitude": 56 + 1e-5 * t,
        "longitude": 3 + 2e-5 * t,
        "depth_m": 12 + 0.5 * t,
        "heading_deg": (350 + 10 * t) % 360,
        "altitude_m": 1.5 + 0.1 * t,
    }


def at(t):
    return EPOCH + round(t * 1e9)


def write_mcap(path, *messages, start=EPOCH):
    """Each message is (seconds, topic, bytes), in lists."""
    with path.open("wb") as file:
        writer, channels = Writer(file, chunk_size=2**14), {}
        writer.start("ros2")
        for t, topic, data in sorted((m for each in messages for m in each), key=lambda m: m[0]):
            if topic not in channels:
                schema = writer.register_schema(topic.type, topic.schema_encoding, topic.schema)
                channels[topic] = writer.register_channel(topic.name, topic.encoding, schema)
            time = start + round(t * 1e9)
            writer.add_message(channels[topic], time, data, time)
        writer.finish()
    return path


def ros(t, name, message):
    kind = message.__msgtype__
    topic = Topic(name, kind, schema=types.definition(kind))
    return t, topic, bytes(types.store().serialize_cdr(message, kind))


def views(count, side=128):
    hull = steel(side)
    return [hazed(np.roll(hull, 3 * n, 1), 0.7, seed=n) for n in range(count)]


def camera(times, name="/cam/image", pictures=None):
    pictures = pictures or [np.full((16, 16, 3), 99, np.uint8)] * len(times)
    return [
        ros(t, name, types.jpeg(types.header(at(t), "cam"), encode_jpeg(picture, 95)))
        for t, picture in zip(times, pictures, strict=True)
    ]


def fix(t, name, latitude, longitude, status=0, stamp=None):
    header = types.header(at(t) if stamp is None else stamp, "gps")
    state = types.make("sensor_msgs/msg/NavSatStatus", status, 1)
    fields = header, state, latitude, longitude, 44.0, np.zeros(9), 0
    return ros(t, name, types.make("sensor_msgs/msg/NavSatFix", *fields))


def number(t, name, value):
    return ros(t, name, types.make("std_msgs/msg/Float64", float(value)))


def distance(t, name, metres):
    fields = types.header(at(t), "ping"), 0, 0.1, 0.1, 50.0, metres, 0.0
    return ros(t, name, types.make("sensor_msgs/msg/Range", *fields))


def pose(t, name, position, yaw, frame="map", odometry=False):
    """`yaw` is in degrees; None leaves the orientation unset."""
    half = math.radians(yaw or 0) / 2
    turn = types.make("geometry_msgs/msg/Quaternion", 0.0, 0.0, math.sin(half), math.cos(half))
    point = types.make("geometry_msgs/msg/Point", *map(float, position))
    header, placed = types.header(at(t), frame), types.make("geometry_msgs/msg/Pose", point, turn)
    if not odometry:
        return ros(t, name, types.make("geometry_msgs/msg/PoseStamped", header, placed))
    still = types.make("geometry_msgs/msg/Vector3", 0.0, 0.0, 0.0)
    twist = types.make("geometry_msgs/msg/Twist", still, still)
    fields = (
        types.make("geometry_msgs/msg/PoseWithCovariance", placed, np.zeros(36)),
        types.make("geometry_msgs/msg/TwistWithCovariance", twist, np.zeros(36)),
    )
    return ros(t, name, types.make("nav_msgs/msg/Odometry", header, "base_link", *fields))


def mavros(times, namespace="/mavros", path=truth):
    sent = []
    for t in times:
        now = path(t)
        sent += [
            fix(t, f"{namespace}/global_position/global", now["latitude"], now["longitude"]),
            number(t, f"{namespace}/global_position/rel_alt", -now["depth_m"]),
            number(t, f"{namespace}/global_position/compass_hdg", now["heading_deg"]),
            distance(t, f"{namespace}/rangefinder/rangefinder", now["altitude_m"]),
        ]
    return sent


def mavlink(t, name, sender="1/1", **fields):
    topic = Topic(f"mavlink/{sender}/{name}", f"mavlink.{name}", "json", "jsonschema", b"{}")
    return t, topic, json.dumps({"header": {}, "message": {"type": name, **fields}}).encode()


def blueos(times, sender="1/1", path=truth, **changes):
    sent = []
    for t in times:
        now = path(t)
        fields = {
            "lat": round(now["latitude"] * 1e7),
            "lon": round(now["longitude"] * 1e7),
            "relative_alt": round(-now["depth_m"] * 1000),
            "hdg": round(now["heading_deg"] * 100),
        }
        sent += [
            mavlink(t, "GLOBAL_POSITION_INT", sender, **fields | changes),
            mavlink(t, "RANGEFINDER", sender, distance=now["altitude_m"], voltage=math.nan),
        ]
    return sent


def subtitles(*seconds):
    """The text of an .ass file, from each second's events."""
    lines = ["[Script Info]", "", "[Events]", "Format: Layer, Start, End, Style, Name, MarginL, "
             "MarginR, MarginV, Effect, Text"]  # fmt: skip
    for t, events in enumerate(seconds):
        start, end = (f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}.00" for s in (t, t + 1))
        lines += [f"Dialogue: 0,{start},{end},Default,,0,0,0,,{text}" for text in events]
    return "\n".join(lines)
