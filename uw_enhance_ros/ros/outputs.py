"""The node's publishers. Nothing is computed for a topic without subscribers."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from rclpy.publisher import PublisherEventCallbacks
from sensor_msgs.msg import CameraInfo, CompressedImage
from std_msgs.msg import Header

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.media.jpeg_budget import JpegBudget
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.quality.preview import preview
from uw_enhance_ros.quality.scores import Quality
from uw_enhance_ros.quality.status import Status
from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import TOPICS, VIDEO_TOPIC, jpeg_message
from uw_enhance_ros.ros.raw_images import publish_image
from uw_enhance_ros.ros.transports import VIDEO_DEPTH, message_class
from uw_enhance_ros.ros.video_output import VideoOutput
from uw_enhance_ros.settings import NodeSettings


class Outputs:
    def __init__(self, node: Node, reliable: bool) -> None:
        self._name = node.get_fully_qualified_name()
        # Nothing can mismatch a reliable publisher, and each handler slows every executor cycle.
        events = PublisherEventCallbacks(use_default_callbacks=not reliable)
        self._publishers = {
            topic: node.create_publisher(kind, f"~/{topic}", qos(reliable), event_callbacks=events)
            for topic, kind in TOPICS.items()
        }
        self._canvases: dict[type, np.ndarray] = {}
        self._budget, self._wanted = JpegBudget(), set[str]()
        self._video: VideoOutput | None = None
        try:
            kind, profile = message_class("foxglove"), qos(reliable, depth=VIDEO_DEPTH)
        except SettingError as error:
            node.get_logger().info(f"there is no ~/{VIDEO_TOPIC}: {error}")
        else:
            video = node.create_publisher(kind, f"~/{VIDEO_TOPIC}", profile, event_callbacks=events)
            self._publishers[VIDEO_TOPIC], self._video = video, VideoOutput(video, "foxglove")

    def count_subscribers(self) -> None:
        """Once a frame."""
        self._wanted = {t for t, p in self._publishers.items() if p.get_subscription_count()}

    def wanted(self, *topics: str) -> bool:
        """Whether any of these topics, or with none named any at all, has a subscriber."""
        return bool(self._wanted.intersection(topics or self._publishers))

    def canvas(self, shape: tuple[int, ...], kind: type = np.uint8) -> np.ndarray:
        """An array to draw in, which is the last one of its kind while the size stays."""
        if kind not in self._canvases or self._canvases[kind].shape != shape:
            self._canvases[kind] = np.empty(shape, kind)
        return self._canvases[kind]

    def publish_image(self, header: Header, result: Result, info: CameraInfo | None) -> None:
        if self.wanted("image"):
            publish_image(self._publishers["image"], header, result.image, "bgr8")
        if info is not None:
            self._send("camera_info", header, lambda: copy.copy(info))

    def publish_compressed(
        self, header: Header, result: Result, settings: NodeSettings, period: Callable[[], float]
    ) -> None:
        def encoded() -> CompressedImage:
            message = jpeg_message(result.image, self._budget.quality(settings.jpeg_quality))
            self._budget.spent(len(message.data), period(), settings.jpeg_mbit)
            return message

        self._send("image/compressed", header, encoded)

    def publish_video(self, header: Header, result: Result, settings: NodeSettings) -> None:
        if self._video:
            self._video.publish(header, result.image, settings.video_mbit)

    def publish_maps(self, header: Header, result: Result, settings: NodeSettings) -> None:
        for topic in filter(self.wanted, ("transmission", "rmt")):
            values = self.canvas(result.map_shape(settings.map_scale), np.float32)
            result.draw_map(values, reverse=topic == "rmt")
            publish_image(self._publishers[topic], header, values, "32FC1")

    def publish_quality(self, header: Header, quality: Quality) -> None:
        self._send(
            "quality", header, lambda: diagnostics(quality.status(self._name, header.frame_id))
        )

    def publish_preview(
        self, header: Header, frame: np.ndarray, result: Result, settings: NodeSettings
    ) -> None:
        self._send(
            "preview/compressed",
            header,
            lambda: jpeg_message(preview(frame, result), settings.jpeg_quality),
        )

    def _send(self, topic: str, header: Header, make: Callable[[], Any]) -> None:
        if self.wanted(topic):
            message = make()
            message.header = header
            self._publishers[topic].publish(message)


def diagnostics(status: Status) -> DiagnosticArray:
    message = DiagnosticStatus(
        level=bytes([status.level]),  # an int would be accepted, and a wrong byte sent
        name=status.name,
        message=status.message,
        hardware_id=status.hardware_id,
        values=[KeyValue(key=key, value=value) for key, value in status.values.items()],
    )
    return DiagnosticArray(status=[message])
