"""Generated frames to time things on, in each encoding that a camera may use."""

from functools import cache
from itertools import islice

import cv2
import numpy as np

from uw_enhance_ros.media.pixels import encode_jpeg

Size = tuple[int, int]
VGA, HD, UHD = (640, 480), (1920, 1080), (3840, 2160)
ENCODINGS = ("bgr8", "bayer_rggb8", "yuyv", "jpeg")


@cache
def frames(size: Size) -> list[np.ndarray]:
    """A camera that drifts to and fro, with sensor noise at full size, so that it can loop."""
    rng = np.random.default_rng(0)
    forward = [
        cv2.add(cv2.resize(picture, size), rng.integers(4, size=(*size[::-1], 3), dtype=np.uint8))
        for picture in _pass()
    ]
    return forward + forward[-2:0:-1]


def encoded(picture: np.ndarray, encoding: str) -> np.ndarray:
    """A message's pixels, or for jpeg its bytes."""
    if encoding == "jpeg":
        return encode_jpeg(picture, 80)
    if encoding == "bayer_rggb8":
        mosaic = picture[..., 1].copy()
        mosaic[::2, ::2], mosaic[1::2, 1::2] = picture[::2, ::2, 2], picture[1::2, 1::2, 0]
        return mosaic
    if encoding == "yuyv":
        luma, red, blue = cv2.split(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb))
        blue[:, 1::2] = red[:, ::2]
        return cv2.merge([luma, blue])
    return picture


def name(size: Size) -> str:
    return f"{size[0]}×{size[1]}"


@cache
def _pass() -> list[np.ndarray]:
    from uw_enhance_ros.simulation.flyover import Flyover

    return list(islice(Flyover(960, 540, frames=200), 6))
