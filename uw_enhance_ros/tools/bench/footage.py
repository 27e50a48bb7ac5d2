"""Frames to time things on, in each encoding that a camera may use."""

from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.recording import Frame

Size = tuple[int, int]
VGA, HD, UHD = (640, 480), (1920, 1080), (3840, 2160)
ENCODINGS = ("bgr8", "bayer_rggb8", "yuyv", "jpeg")
LOOPED = 16
"""Frames that are played to and fro. Each takes its full size in memory, in two processes."""


def moving(size: Size, clip: Path | None, count: int) -> Iterator[np.ndarray]:
    """The first frames of a recording, or of a generated flyover, stretched to `size`."""
    if clip is None:
        rng = np.random.default_rng(0)
        noise = rng.integers(4, size=(size[1] + count, size[0], 3), dtype=np.uint8)
        for number, picture in enumerate(_flyover(count)):  # with sensor noise at full size
            yield cv2.add(cv2.resize(picture, size), noise[number:][: size[1]])
        return
    with closing(open_recording(clip)) as source:
        found = (item for item in source.items(source.choose([])[:1]) if isinstance(item, Frame))
        yield from (cv2.resize(frame.picture, size) for frame in islice(found, count))


@cache
def frames(size: Size, clip: Path | None = None) -> list[np.ndarray]:
    """A camera that drifts to and fro, so that it can loop."""
    forward = list(moving(size, clip, LOOPED))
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
def _flyover(count: int) -> list[np.ndarray]:
    from uw_enhance_ros.simulation.flyover import Flyover

    return list(islice(Flyover(960, 540, frames=200), count))
