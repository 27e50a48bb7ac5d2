"""Filling image messages without the per-element conversion that assigning to `data` costs."""

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from uw_enhance_ros.media.pixels import JPEG_FORMAT, encode_jpeg

TOPICS = {
    "image": Image,
    "image/compressed": CompressedImage,
    "camera_info": CameraInfo,
    "transmission": Image,
    "rmt": Image,
    "quality": DiagnosticArray,
    "preview/compressed": CompressedImage,
}
"""The node's outputs, under its own name."""
VIDEO_TOPIC = "image/foxglove"
"""One more, where its message package is installed."""


def image_message(pixels: np.ndarray, encoding: str = "bgr8") -> Image:
    pixels = np.ascontiguousarray(pixels)
    height, width = pixels.shape[:2]
    message = Image(height=height, width=width, encoding=encoding, step=pixels[0].nbytes)
    message.data.frombytes(pixels.data.cast("B"))
    return message


def jpeg_message(picture: np.ndarray, quality: int) -> CompressedImage:
    message = CompressedImage(format=JPEG_FORMAT)
    message.data.frombytes(encode_jpeg(picture, quality).data)
    return message


def nanoseconds(header: Header) -> int:
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def set_stamp(header: Header, stamp: int) -> None:
    header.stamp.sec, header.stamp.nanosec = divmod(stamp, 10**9)
