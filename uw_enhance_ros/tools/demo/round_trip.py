"""Sending footage through the real node, in its own process."""

import queue
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import Image

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.quality.preview import shrink
from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import image_message, nanoseconds, set_stamp
from uw_enhance_ros.ros.running import ros_context
from uw_enhance_ros.tools.demo.footage import PANEL
from uw_enhance_ros.tools.probe import probing, wait_until
from uw_enhance_ros.tools.processes import node_command, running

WARM_UP, START = 1, 10 * 10**9
"""Stamps, in nanoseconds; the gap leaves no history."""
WARM_UP_PERIOD = 0.2
"""Seconds between frames while the node starts."""
LONGEST_WAIT = 10.0
"""Seconds after which the node is taken to have failed on a frame; it logs why."""


class Reply(NamedTuple):
    frame: Frame
    image: np.ndarray
    """At most PANEL pixels a side: filling fresh memory with whole frames would slow the node."""
    arrived: float
    latency: float
    """Seconds."""


def through_node(frames: Sequence[Frame], settings: Mapping[str, Any]) -> list[Reply]:
    """Publish the frames at their own pace, but none before the last has come back.

    The node drops a frame to stay live. So a slow machine shows here as a lower rate, not as gaps.
    """
    received: queue.SimpleQueue[tuple[Image, float]] = queue.SimpleQueue()
    with ros_context(), running(node_command("/demo", settings)) as node, probing("/demo") as probe:
        camera = probe.create_publisher(Image, "image", qos(True))
        probe.listen("image", lambda message: received.put((message, time.monotonic())))

        def exchange(frame: Frame, stamp: int, patience: float) -> Reply | None:
            if node.poll() is not None:
                raise EnhanceError("the node has stopped; its message is above")
            message = image_message(frame.picture)
            set_stamp(message.header, stamp)
            sent = time.monotonic()
            camera.publish(message)
            with suppress(queue.Empty):
                while True:
                    message, arrived = received.get(timeout=patience)
                    if nanoseconds(message.header) == stamp:
                        image = shrink(decode_message(message), PANEL)
                        return Reply(frame, image, arrived, arrived - sent)
            return None

        wait_until(lambda: exchange(frames[0], WARM_UP, WARM_UP_PERIOD), "the node's first frame")
        start, replies = time.monotonic(), []
        for number, frame in enumerate(frames):
            elapsed = frame.time - frames[0].time
            time.sleep(max(start + elapsed / 1e9 - time.monotonic(), 0))
            if reply := exchange(frame, START + max(elapsed, 0) + number, LONGEST_WAIT):
                replies.append(reply)
    if not replies:
        raise EnhanceError("no frame came back; the node's message is above")
    return replies
