"""The node: its parts, and the threads they run on.

A frame goes one way, through three files: `inputs` takes it from the camera on the executor's
thread, `worker` enhances it on its own, and `outputs` publishes it. The executor does nothing slow,
so diagnostics keep coming; `parameters` applies a change of settings on another thread.
"""

import time
from typing import Any

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.status import Level, Status
from uw_enhance_ros.quality.underwater import to_lab
from uw_enhance_ros.ros import parameters
from uw_enhance_ros.ros.health import Health
from uw_enhance_ros.ros.inputs import Camera
from uw_enhance_ros.ros.outputs import Outputs, diagnostics
from uw_enhance_ros.ros.parameter_files import NODE
from uw_enhance_ros.ros.worker import Worker
from uw_enhance_ros.settings import NodeSettings

TICK = 0.2
"""Seconds between looks at the graph and at health: a new camera loses only a few frames."""
REPORT_PERIOD = 1.0
"""Seconds between reports while nothing worsens, as diagnostic aggregators expect."""
CLOSING_SECONDS = 1.0
"""For the worker to finish its frame; the process must end within two of a signal."""


class EnhanceNode(Node):
    def __init__(self, namespace: str | None = None) -> None:
        super().__init__(
            NODE, namespace=namespace, automatically_declare_parameters_from_overrides=True
        )
        values, self._misspelt = parameters.declare(self)
        picture, own = parameters.split(values)
        self._settings = NodeSettings().changed(own)
        cv2.setNumThreads(1)  # between small jobs its threads spin for longer than they work
        self._enhancer = Enhancer(live=True, **picture)
        to_lab(np.zeros((1, 1, 3), np.uint8))  # OpenCV builds its tables on the first call

        self._health, log = Health(), self.get_logger()
        outputs = Outputs(self, self._settings.output_reliability == "reliable")
        self._worker = Worker(self._enhancer, outputs, self._health, log)
        self._camera = Camera(self, self._settings, self._worker.take)
        self._changes = parameters.Changes(self, self._change)

        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._report_due, self._reported = 0.0, Level.OK
        # A timer on the node's clock would stop with a paused bag.
        self.create_timer(TICK, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

        for sentence in self._misspelt:
            log.error(sentence)
        described = parameters.describe(self._enhancer.settings, self._settings)
        log.info(f"enhancing {self._camera.frames.topic} on {self._enhancer.device}: {described}")
        self._log_weights()

    def close(self) -> bool:
        """Returns False, with the node left as it is, if a frame or a change is still under way."""
        if not self._worker.close(CLOSING_SECONDS) or self._changes.under_way:
            return False
        self._changes.close()
        self._enhancer.close()
        self.destroy_node()
        return True

    def _change(self, changes: dict[str, Any]) -> None:
        """If this raises, nothing has changed."""
        picture, own = parameters.split(changes)
        settings, weights = self._settings.changed(own), self._enhancer.weights
        self._camera.check(settings)
        self._enhancer.configure(**picture)
        self._settings = self._camera.settings = settings
        for name, value in changes.items():
            self.get_logger().info(f"{name} is now {value!r}")
        if self._enhancer.weights != weights:
            self._log_weights()

    def _log_weights(self) -> None:
        if weights := self._enhancer.weights:
            self.get_logger().info(f"the weights are {weights.path}")
            if weights.usage:
                self.get_logger().info(f"the network {weights.usage}")
            if weights.terms:
                self.get_logger().warning(f"these weights are for {weights.terms}")

    def _tick(self) -> None:
        self._camera.refresh()
        status, now = self._status(), time.monotonic()
        if now >= self._report_due or status.level > self._reported:  # new trouble does not wait
            self._report_due, self._reported = now + REPORT_PERIOD - TICK / 2, status.level
            message = diagnostics(status)
            message.header.stamp = self.get_clock().now().to_msg()
            self._diagnostics.publish(message)

    def _status(self) -> Status:
        enhancer, frames = self._enhancer, self._camera.frames
        troubles = self._health.troubles(
            frames.topic, frames.publishers, self._camera.other_transport(), self._worker.busy_for
        )
        troubles += [(Level.WARN, sentence) for sentence in self._misspelt]
        if enhancer.gpu_failure:
            troubles.append((Level.WARN, f"moved to the CPU because {enhancer.gpu_failure}"))
        weights = enhancer.weights
        values = self._health.values() | {
            "model": enhancer.settings.model,
            "render": enhancer.settings.render,
            "device": enhancer.device,
            "weights": weights.path if weights else "none",
            "weights_sha256": weights.sha256 if weights else "none",
            "weights_terms": (weights and weights.terms) or "no restriction known",
        }
        if weights:
            values |= {f"sha256 of {name}": value for name, value in weights.companions.items()}
        return Status(
            level=max((level for level, _ in troubles), default=Level.OK),
            name=f"{self.get_fully_qualified_name()}: health",
            message=" | ".join(sentence for _, sentence in troubles) or "ok",
            hardware_id=frames.topic,
            values={key: str(value) for key, value in values.items()},
        )
