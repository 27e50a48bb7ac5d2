"""A downstream node: it takes each frame with its transmission and its quality, as one set."""

from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import Image

TOPICS = {"image": Image, "transmission": Image, "quality": DiagnosticArray}


class UsableFrames(Node):
    def __init__(self) -> None:
        super().__init__("usable_frames")
        self.latest: dict[str, Any] = {}
        for name, kind in TOPICS.items():
            self.create_subscription(kind, f"uw_enhance/{name}", partial(self.gather, name), 5)

    def gather(self, name: str, message: Any) -> None:
        # A frame's outputs go out together, so the latest of each is enough to match on.
        self.latest[name] = message
        stamps = [other.header.stamp for other in self.latest.values()]
        if stamps.count(message.header.stamp) == len(TOPICS):
            self.inspect(**self.latest)
            self.latest.clear()

    def inspect(self, image: Image, transmission: Image, quality: DiagnosticArray) -> None:
        scores = {pair.key: pair.value for pair in quality.status[0].values}
        if scores["usable"] != "true":
            return
        picture = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        clear = np.frombuffer(transmission.data, np.float32) > 0.3
        self.get_logger().info(f"inspecting {clear.mean():.0%} of a {picture.shape} frame")


if __name__ == "__main__":
    rclpy.init()
    with suppress(KeyboardInterrupt):
        rclpy.spin(UsableFrames())
