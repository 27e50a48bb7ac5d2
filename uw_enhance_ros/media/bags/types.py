"""The message types that are read or written, rather than copied."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.pixels import JPEG_FORMAT
from uw_enhance_ros.media.recording import Record
from uw_enhance_ros.quality.status import Status

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
DIAGNOSTICS = "diagnostic_msgs/msg/DiagnosticArray"
VIDEO = "foxglove_msgs/msg/CompressedVideo"
VIDEO_NAMES = (VIDEO, "foxglove.CompressedVideo", "foxglove_msgs/CompressedVideo")
FFMPEG = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
PACKETS = (*VIDEO_NAMES, FFMPEG)
"""The types that hold one packet of a video stream each."""
QOS = "offered_qos_profiles"
"""The key of a topic's QoS in its metadata."""

_FIELDS = {
    VIDEO: "builtin_interfaces/Time timestamp, string frame_id, uint8[] data, string format",
    FFMPEG: "std_msgs/Header header, int32 width, int32 height, string encoding, uint64 pts, "
    "uint8 flags, bool is_bigendian, uint8[] data",
}


@cache
def store() -> Typestore:
    """Jazzy's types, whose image messages are the same in every release."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for kind, fields in _FIELDS.items():
        types.register(get_types_from_msg(fields.replace(", ", "\n"), kind))
    return types


def parse(record: Record) -> Any:
    kind = VIDEO if record.topic.type in VIDEO_NAMES else record.topic.type
    try:
        return store().deserialize_cdr(record.data, kind)
    except (SerdeError, AssertionError, ValueError, IndexError) as error:  # by rosbags' version
        raise FrameError(f"the message is malformed: {error}") from None


def make(kind: str, /, *values: Any, **fields: Any) -> Any:
    return store().types[kind](*values, **fields)


def header(stamp: int, frame_id: str) -> Any:
    """`stamp` is nanoseconds."""
    return make(
        "std_msgs/msg/Header", make("builtin_interfaces/msg/Time", *divmod(stamp, 10**9)), frame_id
    )


def image(head: Any, pixels: np.ndarray, encoding: str) -> Any:
    data = pixels.reshape(-1).view(np.uint8)
    return make(IMAGE, head, *pixels.shape[:2], encoding, 0, pixels[0].nbytes, data)


def jpeg(head: Any, payload: np.ndarray) -> Any:
    return make(COMPRESSED, head, JPEG_FORMAT, payload)


def diagnostics(head: Any, status: Status) -> Any:
    values = [make("diagnostic_msgs/msg/KeyValue", *pair) for pair in status.values.items()]
    fields = status._asdict() | {"values": values}
    return make(DIAGNOSTICS, head, [make("diagnostic_msgs/msg/DiagnosticStatus", **fields)])


def definition(kind: str) -> bytes:
    """As a bag embeds it; empty for a type that is not known."""
    known = kind in store().fielddefs
    return store().generate_msgdef(kind, ros_version=2)[0].encode() if known else b""
