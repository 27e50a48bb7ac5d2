"""What happens to a frame between the camera and the publishers, in the order it happens."""

import time
from dataclasses import replace
from functools import partial

import av
import numpy as np
from rclpy.impl.rcutils_logger import RcutilsLogger

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.grid.workers import Workers
from uw_enhance_ros.media.mailbox import Mailbox
from uw_enhance_ros.media.pixels import MessageDecoder
from uw_enhance_ros.media.topics import stamp_seconds
from uw_enhance_ros.media.video.colours import Converter
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.quality.gate import UsabilityGate
from uw_enhance_ros.ros.health import Health
from uw_enhance_ros.ros.inputs import Arrival
from uw_enhance_ros.ros.messages import VIDEO_TOPIC, nanoseconds
from uw_enhance_ros.ros.outputs import Outputs
from uw_enhance_ros.ros.raw_images import RawImage
from uw_enhance_ros.ros.transports import codec_name
from uw_enhance_ros.ros.video_input import VideoInput

JUDGING_PERIOD = 0.2
"""Seconds between frames judged for /diagnostics alone: the least often that suits the gate."""
LONGEST_SKIP = 0.5
"""Seconds for which maps, quality and preview may give way: a node that steers by them still gets
two a second."""
LOG_PERIOD = 5.0
"""Seconds between lines about dropped frames, so that a broken camera cannot flood the log."""
ENCODED = ("image/compressed", VIDEO_TOPIC, "preview/compressed")


class Worker:
    """Enhances the newest frame on its own thread. Any failure costs that frame only."""

    def __init__(
        self, enhancer: Enhancer, outputs: Outputs, health: Health, log: RcutilsLogger
    ) -> None:
        self._enhancer, self._outputs, self._health, self._log = enhancer, outputs, health, log
        self._decoder, self._convert, self._gate = MessageDecoder(), Converter(), UsabilityGate()
        self._judged = self._previewed = 0.0  # when each was last done, on the steady clock
        self._cut_since_judged = False
        self._encoder = Workers(1, "uw-encode")
        self._mailbox = Mailbox(self._process)
        self._video = VideoInput(self._offer, self._fail, health)

    def take(self, arrival: Arrival) -> None:
        """Called on the executor's thread. `_process` follows, unless a newer frame comes first."""
        self._health.count("received")
        if (codec := codec_name(arrival.message)) is None:
            self._offer(arrival)
        else:
            self._video.put(arrival, codec)

    def _offer(self, arrival: Arrival) -> None:
        if self._mailbox.put(arrival):
            self._health.count("dropped")

    def _process(self, arrival: Arrival) -> None:
        started, message = time.monotonic(), arrival.message
        blamed = "bad_frames"
        try:
            self._outputs.count_subscribers()
            needed = self._outputs.wanted() or started - self._judged >= JUDGING_PERIOD
            if not needed and not isinstance(message, RawImage):
                return  # a raw frame is cheap to decode, which keeps the count of bad frames
            self._decoder.bit_depth = arrival.settings.bit_depth
            frame = (self._convert if isinstance(message, av.VideoFrame) else self._decoder)(
                message
            )
            if not needed:
                return

            blamed = "model_failures"
            stamp = stamp_seconds(nanoseconds(arrival.header), round(arrival.time * 1e9))
            result = self._enhancer(frame, stamp, out=self._outputs.canvas(frame.shape))
            self._cut_since_judged |= result.cut

            blamed = "output_failures"
            self._publish(arrival, frame, result, started)
        except Exception as error:
            self._fail(error, blamed)

    def _fail(self, error: Exception, blamed: str = "bad_frames") -> None:
        if isinstance(error, FrameError):
            self._health.count("bad_frames", cause=str(error))
            self._log.warning(f"dropped a bad frame: {error}", throttle_duration_sec=LOG_PERIOD)
        else:
            self._health.count(blamed, cause=str(error) or repr(error))
            self._log.error(f"dropped a frame: {error!r}", throttle_duration_sec=LOG_PERIOD)

    def _publish(self, arrival: Arrival, frame: np.ndarray, result: Result, started: float) -> None:
        """The image first. What is encoded takes as long as the rest, and has its own thread."""
        outputs = self._outputs
        outputs.publish_image(arrival.header, result, arrival.info)
        took = time.monotonic() - started
        encode = partial(self._publish_encoded, arrival, frame, result, took)
        if not outputs.wanted(*ENCODED):
            encode()
            return self._publish_extras(arrival, frame, result, took)
        encoding = self._encoder.submit(encode)
        try:
            self._publish_extras(arrival, frame, result, took)
        finally:
            encoding.result()  # the next frame is drawn over this one

    def _publish_encoded(
        self, arrival: Arrival, frame: np.ndarray, result: Result, image_took: float
    ) -> None:
        header, outputs = arrival.header, self._outputs
        outputs.publish_compressed(header, result, arrival.settings, self._health.period)
        outputs.publish_video(header, result, arrival.settings)
        now = time.monotonic()
        if outputs.wanted():
            self._health.count("published", now - arrival.time)
        if not self._gives_way(image_took, now - self._previewed):
            outputs.publish_preview(header, frame, result, arrival.settings)
            self._previewed = now

    def _publish_extras(
        self, arrival: Arrival, frame: np.ndarray, result: Result, image_took: float
    ) -> None:
        """Maps and quality, unless they give way to the next frame's image."""
        header, outputs, now = arrival.header, self._outputs, time.monotonic()
        wanted = outputs.wanted("transmission", "rmt", "quality")
        if self._gives_way(image_took, now - self._judged):
            if wanted:
                self._health.count("skipped_extras")
            return
        outputs.publish_maps(header, result, arrival.settings)
        if wanted or now - self._judged >= JUDGING_PERIOD:
            # The gate does not see every frame, and must not miss a cut.
            seen = replace(result, cut=self._cut_since_judged)
            least = self._enhancer.settings.min_visibility
            quality = self._gate(frame, seen, result.view.stamp, least, arrival=arrival.time)
            self._judged, self._cut_since_judged = now, False
            self._health.picture_problem = quality.problem
            outputs.publish_quality(header, quality)

    def _gives_way(self, image_took: float, since_last: float) -> bool:
        # Only if that can save the next frame: with a model slower than the camera it cannot.
        return (
            self._mailbox.waiting
            and image_took < self._health.period()
            and since_last < LONGEST_SKIP
        )

    @property
    def busy_for(self) -> float:
        """Seconds spent so far on the frame in hand."""
        return self._mailbox.busy_for

    def close(self, timeout: float) -> bool:
        """Returns whether the thread finished in time."""
        self._video.close()
        if finished := self._mailbox.close(timeout):
            self._encoder.close()
        return finished
