"""Publishing pictures as H.264."""

import time

import numpy as np
from rclpy.publisher import Publisher
from std_msgs.msg import Header

from uw_enhance_ros.media.video.encoder import LiveEncoder
from uw_enhance_ros.ros.transports import packet_message


class VideoOutput:
    """A new subscriber gets a key frame at once."""

    def __init__(self, publisher: Publisher, transport: str) -> None:
        self._publisher, self._transport = publisher, transport
        self._encode = LiveEncoder()
        self._subscribers = 0

    def publish(self, header: Header, picture: np.ndarray, megabits: float) -> None:
        """`picture` is H×W×3 BGR. Nothing is encoded while no one subscribes."""
        before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
        if self._subscribers:
            packet = self._encode(picture, time.monotonic(), megabits, self._subscribers > before)
            self._publisher.publish(packet_message(self._transport, header, packet, picture.shape))
