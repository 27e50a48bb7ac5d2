"""The benchmark's other processes: a camera, a subscriber, and a pass-through node.

Run as a module, with a role and its keywords as JSON. Each imports nothing heavy.
"""

import json
import sys
import threading
import time
from array import array
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import count, cycle
from pathlib import Path
from typing import Any

import numpy as np
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import (
    TOPICS,
    VIDEO_TOPIC,
    image_message,
    nanoseconds,
    set_stamp,
)
from uw_enhance_ros.ros.running import LightNode, ros_context, spin_until
from uw_enhance_ros.ros.startup import keep_large_buffers
from uw_enhance_ros.ros.transports import header_of, transport_topic
from uw_enhance_ros.tools.bench import video_peers
from uw_enhance_ros.tools.probe import probing, wait_until

TRANSPORTS = {"jpeg": "compressed", "h264": "foxglove"}
"""Of the encodings that are not raw."""
UPSET_EVERY = 3.0
"""Seconds between a soak's changes."""
JPEG_BYTES = {"image/compressed": 500_000, "preview/compressed": 150_000}
"""About what the node gives at 1080p."""


def camera(namespace: str, log: str, frames: str, encoding: str, rate: float, upset: bool) -> None:
    """Publishes until interrupted, and logs each good frame's stamp. `upset` adds bad frames."""
    node = LightNode("camera", namespace)
    messages = _messages(np.load(frames).values(), encoding, rate)
    topic = transport_topic("image", TRANSPORTS.get(encoding, "raw"))
    publisher = node.create_publisher(type(messages[0]), topic, qos(True))
    node.create_publisher(CameraInfo, "camera_info", qos(True, latched=True)).publish(CameraInfo())
    wait_until(publisher.get_subscription_count, "a subscriber")
    sizes = (
        [[m for m in messages if m.width == w] for w in {m.width for m in messages}]
        if upset
        else [messages]
    )
    due = time.monotonic()
    with Path(log).open("w", buffering=1) as file:
        for number in count():
            due = max(due + 1 / rate, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0))
            if upset and number % 100 == 99:
                publisher.publish(Image(height=1080, width=1920, step=5760, encoding="bgr8"))
                continue
            run = sizes[int(number / rate / UPSET_EVERY / 3.5) % len(sizes)]
            message, stamp = run[number % len(run)], time.time_ns()
            set_stamp(header_of(message), stamp)
            publisher.publish(message)
            print(stamp, file=file)


def _messages(frames: Iterable[np.ndarray], encoding: str, rate: float) -> list[Any]:
    if encoding == "h264":
        return video_peers.packet_messages(frames, rate)
    if encoding == "jpeg":
        return [CompressedImage(format="jpeg", data=array("B", data.tobytes())) for data in frames]
    return [image_message(pixels, encoding) for pixels in frames]


def subscriber(
    namespace: str, log: str, topics: Sequence[str], reliable: bool, models: Sequence[str]
) -> None:
    """Logs each message's topic, stamp and arrival. With `models`, switches among them."""
    with Path(log).open("w", buffering=1) as file, probing(namespace) as probe:

        def note(topic: str, message: Any) -> None:
            file.write(f"{topic} {nanoseconds(header_of(message))} {time.time_ns()}\n")

        for topic in topics:
            if topic == VIDEO_TOPIC:
                video_peers.watch(probe, partial(note, topic), reliable)
            else:
                probe.listen(topic, partial(note, topic), reliable)
        for model in cycle(models):
            if not (reply := probe.set("model", model)).successful:
                sys.exit(reply.reason)
            _visit(namespace)
        threading.Event().wait()


def _visit(namespace: str) -> None:
    """Another node subscribes to everything else for a while, and leaves."""
    time.sleep(UPSET_EVERY / 2)
    with probing(namespace) as visitor:
        for topic in ("transmission", "quality", "preview/compressed"):
            visitor.listen(topic, lambda _: None)
        time.sleep(UPSET_EVERY / 2)


def pass_through(namespace: str, topics: Sequence[str]) -> None:
    """Forwards a raw frame with rclpy, and publishes the other topics blank, at their sizes."""
    node = LightNode("uw_enhance", namespace)
    publishers = {t: node.create_publisher(TOPICS[t], f"~/{t}", qos(True)) for t in topics}
    blanks = {topic: TOPICS[topic]() for topic in topics}
    blank_map = cache(lambda *shape: image_message(np.zeros(shape, np.float32), "32FC1"))
    for topic, size in JPEG_BYTES.items():
        if topic in blanks:
            blanks[topic].data.frombytes(bytes(size))

    def forward(frame: Image) -> None:
        blank = blank_map(frame.height, frame.width)
        messages = blanks | {"image": frame, "transmission": blank, "rmt": blank}
        for topic, publisher in publishers.items():
            messages[topic].header = frame.header
            publisher.publish(messages[topic])

    node.create_subscription(Image, "image", forward, qos(True))
    spin_until(node, threading.Event())


if __name__ == "__main__":
    keep_large_buffers()
    roles: dict[str, Any] = {role.__name__: role for role in (camera, subscriber, pass_through)}
    with ros_context(), suppress(KeyboardInterrupt):
        roles[sys.argv[1]](**json.loads(sys.argv[2]))
