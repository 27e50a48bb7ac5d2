"""Generated video in many codecs and containers, in which every frame can be told from the rest."""

from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

WIDTH, HEIGHT, RATE, GROUP = 160, 96, 30, 20
WHOLE_DB = 33
"""Every codec here keeps a whole frame above this. A frame from another moment is near 20."""


@cache
def _panorama():
    noise = np.random.default_rng(0).normal(size=(HEIGHT, 1024, 3)).astype(np.float32)
    smooth = cv2.GaussianBlur(noise.sum(2, keepdims=True) + noise / 2, None, 2.5)
    return (128 + 35 * smooth / smooth.std()).clip(0, 255).astype(np.uint8)


def picture(number):
    return np.ascontiguousarray(_panorama()[:, 2 * number : 2 * number + WIDTH])


def is_whole(shown, number):
    return cv2.PSNR(shown, picture(number)) > WHOLE_DB


def identify(shown, count):
    """The number of the frame that this is; None if it is corrupt."""
    number = max(range(count), key=lambda n: cv2.PSNR(shown, picture(n)))
    return number if is_whole(shown, number) else None


def encoder_options(codec, b_frames=0, group=GROUP, extra=""):
    fixed = f"keyint={group}:min-keyint={group}:scenecut=0:bframes={b_frames}:b-adapt=0{extra}"
    return {
        "libx264": {"crf": "14", "preset": "veryfast", "x264-params": fixed, "threads": "1"},
        "libx265": {
            "crf": "12",
            "preset": "ultrafast",
            "x265-params": f"log-level=none:pools=none:frame-threads=1:info=0:{fixed}",
        },
        "libvpx-vp9": {"crf": "10", "b": "0", "g": str(group), "deadline": "realtime"},
    }.get(codec, {"qmin": "2", "qmax": "2", "g": str(group), "bf": str(b_frames), "threads": "1"})


def frame(number, pts=None):
    made = av.VideoFrame.from_ndarray(picture(number), "bgr24")
    made.pts, made.time_base = number if pts is None else pts, Fraction(1, RATE)
    return made


@cache
def packets(codec="libx264", count=100, **options):
    """(frame number, bytes) in the order that a camera sends them."""
    encoder = av.CodecContext.create(codec, "w")
    encoder.width, encoder.height, encoder.pix_fmt = WIDTH, HEIGHT, "yuv420p"
    encoder.time_base, encoder.options = Fraction(1, RATE), encoder_options(codec, **options)
    frames = [*map(frame, range(count)), None]
    return [(packet.pts, bytes(packet)) for each in frames for packet in encoder.encode(each)]
