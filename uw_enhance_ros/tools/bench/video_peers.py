"""What the benchmark's camera and subscriber need for H.264."""

from collections.abc import Callable, Iterable
from typing import Any

import av
import numpy as np
from std_msgs.msg import Header

from uw_enhance_ros.media.video.encoder import LiveEncoder
from uw_enhance_ros.media.video.packets import decoder_for
from uw_enhance_ros.ros import transports
from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import VIDEO_TOPIC, nanoseconds
from uw_enhance_ros.tools.probe import Probe

CAMERA_MBIT = 5
"""As config/tether.yaml gives the node, since the camera too may be across the link."""


def packet_messages(pictures: Iterable[np.ndarray], rate: float) -> list[Any]:
    """They start with a key frame, so they can be sent again and again."""
    encode = LiveEncoder()
    return [
        transports.packet_message(
            "foxglove", Header(), encode(picture, n / rate, CAMERA_MBIT), picture.shape
        )
        for n, picture in enumerate(pictures)
    ]


def watch(probe: Probe, on_frame: Callable[[Any], None], reliable: bool) -> None:
    """Subscribe to the node's H.264. `on_frame` is given only the messages that decode whole."""
    decoder = decoder_for("h264")

    def decode(message: Any) -> None:
        when = nanoseconds(transports.header_of(message))
        for decoded in decoder.decode(av.Packet(bytes(message.data)), message, when):
            on_frame(decoded.label)

    kind, profile = (
        transports.message_class("foxglove"),
        qos(reliable, depth=transports.VIDEO_DEPTH),
    )
    probe.create_subscription(kind, f"uw_enhance/{VIDEO_TOPIC}", decode, profile)
