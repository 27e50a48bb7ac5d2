"""The node: frames in on the executor, everything else on one worker thread."""

import time
import warnings
from typing import Any, NamedTuple

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from sensor_msgs.msg import Image

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.media.topics import stamp_seconds
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.gate import UsabilityGate
from uw_enhance_ros.quality.status import Level, Status
from uw_enhance_ros.quality.underwater import to_lab
from uw_enhance_ros.ros import parameters
from uw_enhance_ros.ros.health import Health
from uw_enhance_ros.ros.inputs import Camera
from uw_enhance_ros.ros.mailbox import Mailbox
from uw_enhance_ros.ros.messages import nanoseconds
from uw_enhance_ros.ros.outputs import Outputs, diagnostics
from uw_enhance_ros.settings import NodeSettings

TICK = 0.2
"""Seconds between looks at the graph, and at the picture when nobody asks for its quality."""
HEAD_START = 0.001
"""Seconds for the worker to reach the renderer, so the executor's Python runs during it."""
LONGEST_SKIP = 0.5
"""Seconds for which maps, quality and preview may give way to the image."""


class Arrival(NamedTuple):
    message: Any
    time: float
    """On the steady clock."""


class EnhanceNode(Node):
    def __init__(self) -> None:
        super().__init__("uw_enhance", automatically_declare_parameters_from_overrides=True)
        log = self.get_logger()
        warnings.showwarning = lambda message, *_, **__: log.warning(str(message))
        values, self._misspelt = parameters.declare(self)
        picture, own = parameters.split(values)
        self._settings = NodeSettings().changed(own)
        self._enhancer = Enhancer(live=True, **picture)
        to_lab(np.zeros((1, 1, 3), np.uint8))  # OpenCV builds its tables on the first call
        parameters.on_change(self, self._change)

        self._health, self._gate = Health(), UsabilityGate()
        self._watched = self._previewed = self._report_due = 0.0
        self._reported = Level.OK
        self._outputs = Outputs(self, self._settings.output_reliability == "reliable")
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._mailbox = Mailbox(self._guarded)
        self._camera = Camera(self, self._settings, self._on_frame)
        # A timer on the node's clock would stop with a paused bag.
        self.create_timer(TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

        for sentence in self._misspelt:
            log.error(sentence)
        described = parameters.describe(self._enhancer.settings, self._settings)
        log.info(f"enhancing {self._camera.frames.topic} on {self._enhancer.device}: {described}")

    def close(self) -> bool:
        """Returns whether the worker stopped promptly."""
        if stopped := self._mailbox.close(timeout=1.0):
            self.destroy_node()
        return stopped

    def _change(self, changes: dict[str, Any]) -> None:
        picture, own = parameters.split(changes)
        settings = self._settings.changed(own)
        self._enhancer.configure(**picture)
        self._settings = settings
        for name, value in changes.items():
            self.get_logger().info(f"{name} is now {value!r}")

    def _on_frame(self, message: Any) -> None:
        if self._settings.restamp:
            message.header.stamp = self.get_clock().now().to_msg()
        self._health.count("received")
        if self._mailbox.put(Arrival(message, time.monotonic())):
            self._health.count("dropped")
        time.sleep(HEAD_START)

    def _guarded(self, arrival: Arrival) -> None:
        try:
            self._process(arrival)
        except FrameError as error:
            self._health.count("bad_frames", cause=str(error))
            self.get_logger().warning(f"dropped a bad frame: {error}", throttle_duration_sec=5)
        except Exception as error:  # whatever it was, it costs this frame only
            self._health.count("model_failures", cause=str(error))
            self.get_logger().error(f"dropped a frame: {error!r}", throttle_duration_sec=5)

    def _process(self, arrival: Arrival) -> None:
        started, header = time.monotonic(), arrival.message.header
        outputs, settings = self._outputs, self._settings
        watch_due, wanted = started - self._watched >= TICK, outputs.wanted()
        if not (watch_due or wanted):
            if isinstance(arrival.message, Image):  # cheap, and keeps the count of bad frames
                decode_message(arrival.message)
            return
        frame = decode_message(arrival.message)
        stamp = stamp_seconds(nanoseconds(header), round(arrival.time * 1e9))
        result = self._enhancer(frame, stamp, out=outputs.canvas(frame))
        outputs.publish_image(header, self._camera.info)
        outputs.publish_compressed(header, result, settings, self._health.period)
        finished = time.monotonic()
        if wanted:
            self._health.count("published", finished - arrival.time)

        def gives_way(last_done: float) -> bool:
            # Only if that can save the next frame: with a model slower than the camera it cannot.
            return (
                self._mailbox.waiting
                and finished - started < self._health.period()
                and finished - last_done < LONGEST_SKIP
            )

        scores = outputs.wanted("transmission", "rmt", "quality")
        if gives_way(self._watched):
            if scores:
                self._health.count("skipped_extras")
            return
        outputs.publish_maps(header, result, settings)
        if watch_due or scores:
            quality = self._gate(frame, result, stamp, self._enhancer.settings.min_visibility)
            self._watched, self._health.picture_problem = finished, quality.problem
            outputs.publish_quality(header, quality)
        if not gives_way(self._previewed):
            outputs.publish_preview(header, frame, result, settings)
            self._previewed = finished

    def _tick(self) -> None:
        camera, enhancer, now = self._camera, self._enhancer, time.monotonic()
        camera.refresh(self._settings)
        frames = camera.frames
        troubles = self._health.troubles(frames.topic, frames.publishers, camera.other_transport())
        troubles += [(Level.WARN, sentence) for sentence in self._misspelt]
        if enhancer.gpu_failure:
            troubles.append((Level.WARN, f"moved to the CPU because {enhancer.gpu_failure}"))
        level = max((level for level, _ in troubles), default=Level.OK)
        if now < self._report_due and level <= self._reported:  # new trouble does not wait
            return
        self._report_due, self._reported = now + 1 - TICK / 2, level

        weights = enhancer.weights
        values = self._health.values() | {
            "model": enhancer.settings.model,
            "render": enhancer.settings.render,
            "device": enhancer.device,
            "weights": weights.path if weights else "none",
            "weights_sha256": weights.sha256 if weights else "none",
        }
        summary = " | ".join(sentence for _, sentence in troubles) or "ok"
        name = f"{self.get_fully_qualified_name()}: health"
        message = diagnostics(
            Status(level, name, summary, frames.topic, {k: str(v) for k, v in values.items()})
        )
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
