"""Between BGR and 8-bit planar YUV, by OpenCV's general colour transform.

FFmpeg's exact conversions take several times as long, and its quick ones darken the picture by a
level. OpenCV's own YUV conversions know only BT.601.
"""

from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

# Matrix code points of ITU-T H.273. Unspecified is BT.601, as FFmpeg takes it.
BT709, UNSPECIFIED, BT470, SMPTE170 = 1, 2, 5, 6
RED_AND_BLUE = {BT709: (0.2126, 0.0722)} | dict.fromkeys(
    (UNSPECIFIED, BT470, SMPTE170), (0.299, 0.114)
)
"""Their shares of luma."""
FORMATS = {
    f"yuv{full}{sampling}p": step
    for full in ("", "j")
    for sampling, step in {420: (2, 2), 422: (1, 2), 444: (1, 1)}.items()
}
"""The rows and columns that a chroma sample covers."""


def is_plain_yuv(frame: av.VideoFrame) -> bool:
    """Whether `to_bgr` takes it."""
    return frame.format.name in FORMATS and frame.colorspace in RED_AND_BLUE


def to_bgr(frame: av.VideoFrame) -> np.ndarray:
    """H×W×3 uint8, by the frame's own matrix and range."""
    luma, *chroma = _planes(frame)
    rows, columns = FORMATS[frame.format.name]
    # Merging a plane with itself widens it five times as fast as resizing does.
    widened = (cv2.merge([plane] * columns).reshape(len(plane), -1) for plane in chroma)
    full = [plane.repeat(rows, 0)[: frame.height, : frame.width] for plane in widened]
    is_full = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    matrix = np.linalg.inv(_from_bgr(frame.colorspace, is_full))
    return cv2.transform(cv2.merge([luma, *full]), matrix[:3])


def to_yuv420(picture: np.ndarray) -> av.VideoFrame:
    """BT.709 of limited range, from H×W×3 uint8 BGR with even sides."""
    frame = av.VideoFrame(picture.shape[1], picture.shape[0], "yuv420p")
    frame.colorspace, frame.color_range = BT709, ColorRange.MPEG
    full = cv2.split(cv2.transform(picture, _from_bgr(BT709, False)[:3]))
    for source, plane in zip(full, _planes(frame), strict=True):
        cv2.resize(source, plane.shape[::-1], plane, interpolation=cv2.INTER_AREA)
    return frame


def _planes(frame: Any) -> list[np.ndarray]:
    """The frame's own memory."""
    return [
        np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


@cache
def _from_bgr(colorspace: int, is_full: bool) -> np.ndarray:
    """4×4, from (B, G, R, 1) to (Y, Cb, Cr, 1) in levels."""
    red, blue = RED_AND_BLUE[colorspace]
    luma = np.array([blue, 1 - red - blue, red])
    black, luma_span, chroma_span = (0, 1, 1) if is_full else (16, 219 / 255, 224 / 255)
    matrix = np.eye(4)
    matrix[0] = *(luma * luma_span), black
    matrix[1] = *((np.array([1, 0, 0]) - luma) * chroma_span / (2 - 2 * blue)), 128
    matrix[2] = *((np.array([0, 0, 1]) - luma) * chroma_span / (2 - 2 * red)), 128
    return matrix
