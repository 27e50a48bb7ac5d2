"""A downstream node that follows the structure: it says which way to steer to keep it in view.

It takes each frame with its transmission and its quality, as one set.
"""

import signal
from functools import partial
from typing import Any

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image

TOPICS = {"image": Image, "transmission": Image, "quality": DiagnosticArray}
STRUCTURE = 0.15
"""The transmission from which a pixel is structure, and not open water."""
FAINTEST = 0.05
"""In heavy murk nothing reaches that. The nearest surfaces then count, down to this."""
LEAST_SHARE = 0.01
"""Of the frame. Less structure than this may be a fish."""
DEAD_BAND = 0.1
"""The structure counts as ahead within this share of the frame from its middle."""


def steering(transmission: np.ndarray) -> str:
    """Towards the middle of the structure in an H×W map."""
    step = len(transmission) // 128 + 1  # the map holds no more detail than that
    transmission = transmission[::step, ::step]
    far, near = np.quantile(transmission, (0.05, 0.95))
    murky = max(2 * far, FAINTEST) < near < STRUCTURE
    rows, columns = np.nonzero(transmission >= (0.75 * near if murky else STRUCTURE))
    share = len(rows) / transmission.size
    if share < LEAST_SHARE:
        return f"hold: structure in {share:.1%}"
    height, width = transmission.shape
    across, down = (columns.mean() + 0.5) / width - 0.5, (rows.mean() + 0.5) / height - 0.5
    ways = {"left": -across, "right": across, "up": -down, "down": down}
    way = " and ".join(name for name, offset in ways.items() if offset > DEAD_BAND)
    return f"steer {way or 'ahead'}: structure in {share:.0%}"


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
            self.get_logger().info(self.decide(**self.latest))
            self.latest.clear()

    def decide(self, image: Image, transmission: Image, quality: DiagnosticArray) -> str:
        status = quality.status[0]
        if {pair.key: pair.value for pair in status.values}["usable"] != "true":
            return f"hold: {status.message}"
        picture = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        # The map may be smaller than the picture: see the setting map_scale.
        values = np.frombuffer(transmission.data, np.float32).reshape(transmission.height, -1)
        return f"{steering(values)} of a {picture.shape} frame"


def main() -> None:
    # rclpy's own handlers would shut the context down under a callback.
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stops.append(number))
    node = UsableFrames()
    while not stops:
        rclpy.spin_once(node, timeout_sec=0.1)
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
