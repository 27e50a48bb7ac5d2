"""From the bytes of a ROS image message to an H×W×3 uint8 BGR array, and back."""

import io
import re
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import (
    BmpImagePlugin,
    Image,
    JpegImagePlugin,
    PngImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.grid.area import check_size

JPEG_FORMAT = "bgr8; jpeg compressed bgr8"
"""The `format` of a CompressedImage, as image_transport writes it."""


class _Encoding(NamedTuple):
    channels: int
    depth: int
    """Bytes a channel."""
    conversion: int | None
    planar: bool = False
    """Half as many rows again, of interleaved chroma, follow the picture's."""


_COLOUR = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    # OpenCV names a mosaic by its second row, second column; ROS by its corner.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2BGR),
}
ENCODINGS = {
    f"{name}{8 * depth}": _Encoding(channels, depth, conversion)
    for name, (channels, conversion) in _COLOUR.items()
    for depth in (1, 2)
}
ENCODINGS |= {
    "8uc1": ENCODINGS["mono8"],
    "8uc3": ENCODINGS["bgr8"],
    "8uc4": ENCODINGS["bgra8"],
    "16uc3": ENCODINGS["bgr16"],
    "16uc4": ENCODINGS["bgra16"],
    **dict.fromkeys(("yuv422", "uyvy"), _Encoding(2, 1, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Encoding(2, 1, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": _Encoding(1, 1, cv2.COLOR_YUV2BGR_NV12, planar=True),
    "nv21": _Encoding(1, 1, cv2.COLOR_YUV2BGR_NV21, planar=True),
}

# Pillow's own `open` would warn or raise about a huge picture before we could name our limit.
_HEADERS: dict[bytes, type[Image.Image]] = {
    rb"\xff\xd8": JpegImagePlugin.JpegImageFile,
    rb"\x89PNG": PngImagePlugin.PngImageFile,
    rb"II\*\x00|MM\x00\*": TiffImagePlugin.TiffImageFile,
    rb"(?s)RIFF....WEBP": WebPImagePlugin.WebPImageFile,
    rb"BM": BmpImagePlugin.BmpImageFile,
}


def decode_message(message: Any) -> np.ndarray:
    """An Image or CompressedImage, of rclpy's or rosbags' making. May share the message's data."""
    if not hasattr(message, "encoding"):
        if "compresseddepth" in message.format.lower():
            raise FrameError(f"format {message.format!r} is depth, not a picture")
        return decode_compressed(message.data)
    size = message.width, message.height, message.step
    return decode_raw(message.data, message.encoding, *size, bool(message.is_bigendian))


def decode_raw(
    data: Any, encoding: str, width: int, height: int, step: int, big_endian: bool = False
) -> np.ndarray:
    """The fields of a sensor_msgs/Image; `data` is any buffer."""
    name = encoding.strip().lower()
    if name not in ENCODINGS:
        kind = "is depth, not a picture" if name in ("16uc1", "32fc1") else "is not supported"
        raise FrameError(f"encoding {encoding!r} {kind}; use one of {', '.join(ENCODINGS)}")
    channels, depth, conversion, planar = ENCODINGS[name]
    check_size(width, height)
    described = f"{width}×{height} {encoding}"
    if ((planar or channels == 2) and width % 2) or (planar and height % 2):
        raise FrameError(f"{described} has an odd side, which its chroma cannot cover")
    if name.startswith("bayer") and min(width, height) < 3:
        raise FrameError(f"{described} is too small a mosaic; it needs 3×3")
    row, rows = width * channels * depth, height * 3 // 2 if planar else height
    if step < row:
        raise FrameError(f"{described} needs a step of at least {row}, not {step}")
    buffer = np.frombuffer(data, np.uint8)
    if len(buffer) < rows * step:
        raise FrameError(
            f"{described} with step {step} needs {rows * step} bytes, not {len(buffer)}"
        )

    pixels = buffer[: rows * step].reshape(rows, step)[:, :row]
    if depth == 2:
        words = np.ascontiguousarray(pixels).view(np.uint16)
        pixels = to_8_bit(words.byteswap() if big_endian else words)
    pixels = pixels.reshape(rows, width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def to_8_bit(words: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(words, alpha=255 / 65535)


def decode_compressed(data: Any, upright: bool = False) -> np.ndarray:
    """A JPEG, PNG, TIFF, WebP or BMP payload, whatever its message calls it.

    `upright` applies EXIF rotation, which suits a file but would break a camera's calibration.
    """
    payload = bytes(data)
    reader = next((r for magic, r in _HEADERS.items() if re.match(magic, payload)), None)
    if reader is None:
        if re.match(rb"\x00{2,3}\x01", payload):
            raise FrameError("the payload is H.264 or H.265; `uw-enhance play` can decode a stream")
        raise FrameError(f"the {len(payload)} bytes are not JPEG, PNG, TIFF, WebP or BMP")
    broken = FrameError(f"the {reader.format} of {len(payload)} bytes is broken")
    try:
        size = reader(io.BytesIO(payload)).size  # type: ignore[call-arg]
    except Exception:  # Pillow's parsers raise many kinds
        raise broken from None
    check_size(*size)
    # Some OpenCV versions fill a cut-off JPEG with grey, and say nothing.
    if reader.format == "JPEG" and payload.rfind(b"\xff\xd9") < payload.rfind(b"\xff\xda"):
        raise broken
    flags = (
        cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    )
    try:
        picture = cv2.imdecode(np.frombuffer(payload, np.uint8), flags)
    except cv2.error:
        raise broken from None
    if picture is None or picture.dtype not in (np.uint8, np.uint16):
        raise broken
    return picture if picture.dtype == np.uint8 else to_8_bit(picture)


def encode_jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    """The bytes of a JPEG, as a flat uint8 array."""
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].ravel()
