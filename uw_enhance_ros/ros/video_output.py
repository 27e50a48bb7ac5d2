"""Publishing pictures as H.264."""

import time

import numpy as np
from rclpy.publisher import Publisher
from std_msgs.msg import Header

from uw_enhance_ros.media.video.encoder import USUAL_RATE, LiveEncoder
from uw_enhance_ros.ros.transports import packet_message


class VideoOutput:
    """A new subscriber gets a key frame at once."""

    def __init__(self, publisher: Publisher, transport: str) -> None:
        self._publisher, self._transport = publisher, transport
        # Reliable Fast DDS asks again every 5 ms for whatever part of a message is still on the
        # wire, so frames of twice the size, at half the rate, would overfill a thin link.
        self._encode = LiveEncoder(least_rate=USUAL_RATE)
        self._subscribers = 0

    def publish(self, header: Header, picture: np.ndarray, megabits: float) -> None:
        """`picture` is H×W×3 BGR. Nothing is encoded while no one subscribes."""
        before, self._subscribers = self._subscribers, self._publisher.get_subscription_count()
        if self._subscribers:
            packet = self._encode(picture, time.monotonic(), megabits, self._subscribers > before)
            self._publisher.publish(packet_message(self._transport, header, packet, picture.shape))
