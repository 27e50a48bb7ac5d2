"""From the bytes of a ROS image message to an H×W×3 uint8 BGR array, and back."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.grid.area import MAX_SIDE, MAX_STILL_SIDE, check_size
from uw_enhance_ros.media.levels import Levels
from uw_enhance_ros.media.payloads import decode_payload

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


class MessageDecoder:
    """Decodes one camera's Image or CompressedImage messages, of rclpy's or rosbags' making.

    `bit_depth` is the significant bits of 16-bit data. With 0 they are found from all the frames
    so far, until the camera's size or encoding changes. It may be set between frames.
    """

    def __init__(self, bit_depth: int = 0) -> None:
        self.bit_depth = bit_depth
        self._levels, self._mode = Levels(), ""

    def __call__(self, message: Any) -> np.ndarray:
        """H×W×3 uint8 BGR, which may share the message's data."""
        raw = hasattr(message, "encoding")
        mode = f"{message.width} {message.height} {message.encoding}" if raw else message.format
        levels = self._levels if mode == self._mode else Levels()
        levels.bit_depth = self.bit_depth
        if raw:
            size = message.width, message.height, message.step
            picture = decode_raw(
                message.data, message.encoding, *size, bool(message.is_bigendian), levels
            )
        else:
            picture = decode_compressed(message.data, message.format, levels)
        self._levels, self._mode = levels, mode  # only now: a bad frame must not cost the history
        return picture

    def preview(self, messages: Iterable[Any]) -> None:
        """Learn the depth from frames all through a recording, which may begin in the dark."""
        for message in messages if not self.bit_depth else ():
            with suppress(FrameError):
                self(message)
                if not self._levels.undecided:
                    break
        self._levels.restart()


def decode_message(message: Any) -> np.ndarray:
    """One message by itself. A camera's stream needs a `MessageDecoder`."""
    return MessageDecoder()(message)


def decode_raw(
    data: Any,
    encoding: str,
    width: int,
    height: int,
    step: int,
    big_endian: bool = False,
    levels: Levels | None = None,
) -> np.ndarray:
    """The fields of a sensor_msgs/Image; `data` is any buffer. Without `levels`, words are full."""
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
        words = np.ascontiguousarray(pixels).view(np.uint16).reshape(rows, width, channels)
        pixels = (levels or Levels(16))(words.byteswap() if big_endian else words)
    pixels = pixels.reshape(rows, width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)


def decode_compressed(data: Any, label: str = "", levels: Levels | None = None) -> np.ndarray:
    """The `data` and `format` of a CompressedImage. The payload decides the codec, and the label
    what its channels mean. EXIF rotation is not applied: it would break the camera's calibration.
    """
    if "compresseddepth" in label.lower():
        raise FrameError(f"format {label!r} is depth, not a picture")
    picture = decode_payload(bytes(data), levels or Levels(), MAX_SIDE, upright=False)
    # image_transport writes "ORIGINAL; CODEC compressed STORED", with no STORED if it is the same.
    original, _, rest = label.lower().partition(";")
    stored = (rest.partition("compressed")[2].strip() or original).strip()
    if picture.ndim == 3:
        return cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if stored.startswith("rgb") else picture
    mosaic = stored.startswith("bayer") and stored in ENCODINGS
    height, width = picture.shape
    return decode_raw(
        picture, re.sub("16$", "8", stored) if mosaic else "mono8", width, height, width
    )


def decode_still(data: bytes, levels: Levels | None = None) -> np.ndarray:
    """A picture file's bytes, turned upright by its EXIF. A sequence shares one `levels`."""
    picture = decode_payload(data, levels or Levels(), MAX_STILL_SIDE, upright=True)
    return picture if picture.ndim == 3 else cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR)


def encode_jpeg(image: np.ndarray, quality: int) -> np.ndarray:
    """The bytes of a JPEG, as a flat uint8 array."""
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].ravel()
