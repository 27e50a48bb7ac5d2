"""The page's pictures, each of a bounded size, so that the page's is bounded too."""

import cv2
import numpy as np

from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.recording import Frame, VideoTime

THUMBNAIL = 400, 16_000
COMPARED = 960, 120_000
"""The longest side, and the most bytes. Only the noisiest footage needs more bytes than that."""
QUALITY = 75


def jpeg(picture: np.ndarray, frame: Frame, limits: tuple[int, int]) -> bytes:
    """`picture` is the frame's, raw or enhanced. It comes out with square pixels."""
    side, room = limits
    aspect = float(frame.origin.pixel_aspect) if isinstance(frame.origin, VideoTime) else 1
    shape = picture.shape[1] * aspect, picture.shape[0]
    scale = min(side / max(shape), 1)
    while True:
        size = [max(round(length * scale), 1) for length in shape]
        content = encode_jpeg(_resized(picture, size), QUALITY).tobytes()
        if len(content) <= room:
            return content
        scale *= 0.9 * (room / len(content)) ** 0.5


def _resized(picture: np.ndarray, size: list[int]) -> np.ndarray:
    """Sampling at twice the size and halving costs a tenth of averaging every pixel."""
    if picture.shape[1] > 2 * size[0]:
        picture = cv2.resize(picture, [2 * side for side in size])
    return cv2.resize(picture, size)
