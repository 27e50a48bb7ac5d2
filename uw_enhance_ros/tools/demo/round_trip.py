"""Sending footage through the real node, in its own process."""

import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import Image

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import image_message, nanoseconds, set_stamp
from uw_enhance_ros.ros.running import ros_context
from uw_enhance_ros.tools.probe import probing, wait_until
from uw_enhance_ros.tools.processes import node_command, running

WARM_UP, START = 1, 10 * 10**9
"""Stamps, in nanoseconds; the gap leaves no history."""


class Reply(NamedTuple):
    frame: Frame
    image: np.ndarray
    arrived: float
    latency: float
    """Seconds."""


def through_node(frames: Sequence[Frame], settings: Mapping[str, Any]) -> list[Reply]:
    """Publish the frames at their own pace, and collect what comes back."""
    sent: dict[int, tuple[Frame, float]] = {}
    received: dict[int, tuple[Image, float]] = {}

    def receive(message: Image) -> None:
        received[nanoseconds(message.header)] = message, time.monotonic()

    with ros_context(), running(node_command("/demo", settings)) as node, probing("/demo") as probe:
        camera = probe.create_publisher(Image, "image", qos(True))
        probe.listen("image", receive)

        def send(frame: Frame, stamp: int) -> None:
            if node.poll() is not None:
                raise EnhanceError("the node has stopped; its message is above")
            message = image_message(frame.picture)
            set_stamp(message.header, stamp)
            sent[stamp] = frame, time.monotonic()
            camera.publish(message)

        def answers() -> bool:
            send(frames[0], WARM_UP)
            time.sleep(0.2)
            return bool(received)

        wait_until(answers, "the node's first frame")
        start = time.monotonic()
        for number, frame in enumerate(frames):
            elapsed = frame.time - frames[0].time
            time.sleep(max(start + elapsed / 1e9 - time.monotonic(), 0))
            send(frame, START + max(elapsed, 0) + number)
        wait_until(lambda: next(reversed(sent)) in received, "the node's last frame")
    del received[WARM_UP]
    return [
        Reply(sent[stamp][0], decode_message(message), arrived, arrived - sent[stamp][1])
        for stamp, (message, arrived) in received.items()
    ]
