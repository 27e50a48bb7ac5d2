"""Decoding a camera's video packets, ahead of the worker's mailbox.

Each frame is built on those before it, so every packet is decoded, and only frames are dropped.
"""

import math
import time
from collections.abc import Callable
from functools import partial

import av

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.grid.workers import Workers
from uw_enhance_ros.media.video.decoder import Decoder
from uw_enhance_ros.media.video.packets import decoder_for
from uw_enhance_ros.ros.health import Health
from uw_enhance_ros.ros.inputs import Arrival
from uw_enhance_ros.ros.messages import nanoseconds

MOST_BEHIND = 2.0
"""Seconds that a packet may wait. A machine too slow to decode the stream would otherwise fall
behind without end; it starts again at a key frame."""


class VideoInput:
    def __init__(
        self,
        on_frame: Callable[[Arrival], None],
        on_error: Callable[[Exception], None],
        health: Health,
    ) -> None:
        """`on_frame` is given each packet's Arrival, with its decoded frame as the message."""
        self._on_frame, self._on_error, self._health = on_frame, on_error, health
        self._thread = Workers(1, "uw-decode")
        self._decoders: dict[str, Decoder[Arrival]] = {}  # one, by its codec's name
        self._stale_before = 0.0

    def put(self, arrival: Arrival, codec: str) -> None:
        self._thread.submit(partial(self._take, arrival, codec))

    def close(self) -> None:
        self._stale_before = math.inf
        self._thread.close()

    def _take(self, arrival: Arrival, codec: str) -> None:
        try:
            if codec not in self._decoders:
                self._decoders = {codec: decoder_for(codec)}
            self._decode(self._decoders[codec], arrival)
        except Exception as error:
            self._on_error(error)

    def _decode(self, decoder: Decoder[Arrival], arrival: Arrival) -> None:
        if time.monotonic() - arrival.time > MOST_BEHIND:
            self._stale_before = max(self._stale_before, time.monotonic())
        if arrival.time < self._stale_before:
            list(decoder.interrupt())
            self._health.count("lost_frames", cause="decoding cannot keep up with the camera")
            return
        if not arrival.message.data:
            raise FrameError("the video packet is empty")
        when = nanoseconds(arrival.header) or round(arrival.time * 1e9)
        frames = list(decoder.decode(av.Packet(bytes(arrival.message.data)), arrival, when))
        for own, frame, _ in frames:
            self._on_frame(own._replace(message=frame))
        if decoder.is_broken and not frames:
            self._health.count("lost_frames", cause="waiting for a key frame")
