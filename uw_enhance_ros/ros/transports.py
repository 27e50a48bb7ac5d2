"""The messages of each `image_transport`. Those for video are in packages that may be absent."""

import os
from importlib import import_module
from typing import Any

import av
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.ros.raw_images import RawImage

PICTURES = {"raw": Image, "compressed": CompressedImage}
VIDEO = {
    "foxglove": ("foxglove_msgs", "CompressedVideo"),
    "ffmpeg": ("ffmpeg_image_transport_msgs", "FFMPEGPacket"),
}
NAMES = (*PICTURES, *VIDEO)
VIDEO_DEPTH = 15
"""Packets that DDS holds at each end: half a second's. A frame is built on the one before, so none
may be displaced while a loss is repaired; but a longer wait would outlast the next key frame."""


def message_class(transport: str) -> Any:
    """Raises SettingError, with the fix, if its package is not installed."""
    if transport in PICTURES:
        return PICTURES[transport]
    package, name = VIDEO[transport]
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except (ImportError, AttributeError):
        debian = f"ros-{os.environ.get('ROS_DISTRO', '$ROS_DISTRO')}-{package.replace('_', '-')}"
        raise SettingError(
            f"the {transport} transport needs {package}/msg/{name}, which is not installed; "
            f"run `sudo apt install {debian}` or build that package, then start again"
        ) from None


def transport_of(topic: str, otherwise: str) -> str:
    """The one that a topic's name ends in, if it does."""
    return next((n for n in NAMES if n != "raw" and topic.endswith(f"/{n}")), otherwise)


def transport_topic(base: str, transport: str) -> str:
    return base if transport == "raw" else f"{base}/{transport}"


def header_of(message: Any) -> Header:
    if hasattr(message, "header"):
        return message.header
    return Header(stamp=message.timestamp, frame_id=message.frame_id)


def codec_name(message: Any) -> str | None:
    """None unless the message is a packet of video."""
    if isinstance(message, RawImage | CompressedImage):
        return None
    return message.encoding if hasattr(message, "encoding") else message.format


def packet_message(
    transport: str, header: Header, packet: av.Packet, shape: tuple[int, ...]
) -> Any:
    """For H.264 of a picture of this shape."""
    kind = message_class(transport)
    if transport == "foxglove":
        message = kind(timestamp=header.stamp, frame_id=header.frame_id, format="h264")
    else:
        message = kind(header=header, height=shape[0], width=shape[1], encoding="h264")
        message.pts, message.flags = packet.pts, int(packet.is_keyframe)
    message.data.frombytes(bytes(packet))
    return message
