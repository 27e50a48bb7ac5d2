"""H.264 for a live link: each frame leaves at once, and a viewer can join twice a second."""

import os
from fractions import Fraction
from itertools import count
from typing import Any

import av
import cv2
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from uw_enhance_ros.media.video.yuv import BT709, to_yuv420

KEY_PERIOD = 0.5
"""Seconds between key frames: the longest that a lost packet freezes the picture."""
BURST = 0.1
"""Seconds' worth of the bit rate that one frame may take, and so may queue on a full link."""
USUAL_RATE = 30.0
"""Frames a second, until the camera's own rate has been seen."""
RATE_CHANGE = 0.1
"""x264 spends its bits by the frame rate that it was opened with. It is opened again when the
camera's differs by this share, which the margin on a link absorbs."""
PAUSE = 0.25
"""A longer wait for a frame is an outage, and says nothing of the camera's rate."""
THREADS = min(4, len(os.sched_getaffinity(0)))
"""Each codes a slice of the same frame, so they add no delay."""
X264 = {"preset": "ultrafast", "tune": "zerolatency", "crf": "17", "forced-idr": "1"}
"""The next preset takes half as much time again for under 1 dB. This one is also Constrained
Baseline, the profile that every browser decodes."""


class LiveEncoder:
    def __init__(self, least_rate: float = 0.0) -> None:
        """Below `least_rate` frames a second, the bit rate falls and frames grow no larger."""
        self._least_rate = least_rate
        self._context: Any = None
        self._opened_for: tuple[Any, ...] = ()
        self._rate, self._numbers = USUAL_RATE, count()
        self._intervals: list[float] = []  # since the last key frame
        self._last = self._last_key = -np.inf

    def __call__(
        self, picture: np.ndarray, now: float, megabits: float, key: bool = False
    ) -> av.Packet:
        """One frame with start codes, from H×W×3 BGR that is sent at `now` seconds. A key frame
        carries the parameter sets; `key` asks for one. An odd side gains a row or a column.
        """
        if 0 < now - self._last <= PAUSE:
            self._intervals.append(now - self._last)
        self._last = now
        if now - self._last_key >= KEY_PERIOD:
            key = True
            self._follow_rate()
        height, width = picture.shape[:2]
        if height % 2 or width % 2:
            picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        frame = to_yuv420(picture)
        if (wanted := (frame.width, frame.height, self._rate, megabits)) != self._opened_for:
            self._context, self._opened_for = _opened(*wanted), wanted
        frame.pict_type = PictureType.I if key else PictureType.NONE
        frame.pts = next(self._numbers)
        (packet,) = self._context.encode(frame)
        if packet.is_keyframe:
            self._last_key, self._intervals = now, []
        return packet

    def _follow_rate(self) -> None:
        if self._intervals:
            rate = max(len(self._intervals) / sum(self._intervals), self._least_rate)
            if abs(rate / self._rate - 1) > RATE_CHANGE:
                self._rate = rate


def _opened(width: int, height: int, rate: float, megabits: float) -> Any:
    context: Any = av.CodecContext.create("libx264", "w")
    context.width, context.height, context.pix_fmt = width, height, "yuv420p"
    context.framerate = Fraction(rate).limit_denominator(10)
    context.time_base = 1 / context.framerate
    context.colorspace = context.color_primaries = context.color_trc = BT709
    context.color_range = ColorRange.MPEG
    context.thread_type, context.thread_count = "SLICE", THREADS
    kilobits = round(1000 * megabits)
    buffer = round(kilobits * max(BURST, 1 / rate))
    own = f"keyint=infinite:deblock=0,0:vbv-maxrate={kilobits}:vbv-bufsize={buffer}"
    context.options = {**X264, "x264-params": own}
    return context
