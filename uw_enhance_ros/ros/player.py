"""Publishing a recording with its recorded timing, or a live stream as it comes."""

import re
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
from rclpy.duration import Duration
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.cameras import OUR_TOPICS
from uw_enhance_ros.media.bags.reader import Bag
from uw_enhance_ros.media.playback import after, scheduled
from uw_enhance_ros.media.prefetch import prefetched
from uw_enhance_ros.media.recording import EARLIEST_DATE, Frame, Record, Recording, ros_name
from uw_enhance_ros.media.topics import base_topic, info_topic
from uw_enhance_ros.ros import transports
from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import image_message, jpeg_message, set_stamp
from uw_enhance_ros.ros.video_output import VideoOutput

DEFAULT_TOPIC = "/camera/image_raw"
TF = "tf2_msgs/msg/TFMessage"
TYPES = {
    "raw": types.IMAGE,
    "compressed": types.COMPRESSED,
    "foxglove": types.VIDEO,
    "ffmpeg": types.FFMPEG,
}
"""Of each transport, as a bag names it."""
SETTLE = 0.7
"""Seconds for discovery to finish at the other end too."""
LATE = 0.05
"""Further behind than this, playing carries on from now: a burst would only be dropped."""
JPEG_QUALITY, VIDEO_MBIT = 95, 50
"""High enough to add no loss that shows."""


@dataclass(frozen=True)
class PlayOptions:
    """`uw-enhance play --help` describes each."""

    rate: float
    loop: bool
    start: float
    clock: bool
    wait: bool
    topic: str | None
    topics: Sequence[str]
    image_topic: str | None
    image_transport: str | None


class Player(Node):
    def __init__(self, options: PlayOptions) -> None:
        super().__init__("uw_enhance_play")
        transports.message_class(options.image_transport or "raw")  # before any long reading
        self._options = options
        self._copied: dict[str, Any] = {}  # a bag's topic, to the publisher of its own bytes
        self._decoded: dict[str, Any] = {}  # a camera, to the publisher of its decoded frames
        self._encoded: dict[str, VideoOutput] = {}  # those of them that go out as H.264
        self._clock_topic = self.create_publisher(Clock, "/clock", 1) if options.clock else None

    def play_stream(self, frames: Iterable[np.ndarray]) -> None:
        self._add_camera("", self._options.image_topic or DEFAULT_TOPIC)
        for picture in frames:
            self._publish(Frame("", 0, 0, time.time_ns(), picture))

    def play(self, source: Recording) -> None:
        if isinstance(source, Bag):
            self._route(source)
        else:
            self._add_camera("", self._options.image_topic or DEFAULT_TOPIC)
        self._wait()
        while True:
            with prefetched(self._items(source), lambda item: True) as items:
                if not self._play_once(items):
                    raise MediaError(
                        source.path, f"there is nothing to play after {self._options.start:g} s"
                    )
            if not self._options.loop:
                break
        for publisher in (*self._copied.values(), *self._decoded.values()):
            publisher.wait_for_all_acked(Duration(seconds=1))

    def _items(self, source: Recording) -> Iterator[Record | Frame]:
        if isinstance(source, Bag):
            for item in source.items(self._decoded, [*self._copied, *self._decoded]):
                if isinstance(item, Frame) or item.topic.name in self._copied:
                    yield item
            return
        now = time.time_ns()  # footage with no date is stamped as if it were live
        for frame in source.items([""]):
            if isinstance(frame, Frame):
                when = frame.time + now * (frame.time < EARLIEST_DATE)
                yield frame._replace(time=when, stamp=when)

    def _play_once(self, items: Iterable[Record | Frame]) -> bool:
        options = self._options
        first, origin = None, None
        for moment, item in scheduled(after(items, options.start), bool(self._decoded)):
            first = moment if first is None else first
            due = time.monotonic() - (moment - first) / 1e9 / options.rate
            origin = due if origin is None or due - origin > LATE else origin
            time.sleep(max(origin - due, 0))
            if self._clock_topic is not None:
                tick = Clock()
                tick.clock.sec, tick.clock.nanosec = divmod(moment, 10**9)
                self._clock_topic.publish(tick)
            self._publish(item)
        time.sleep(1 / 30 / options.rate)  # or a loop's first frame would displace its last
        return origin is not None

    def _publish(self, item: Record | Frame) -> None:
        if isinstance(item, Record):
            self._copied[item.topic.name].publish(item.data)
            return
        header = Header(frame_id=item.frame_id)
        set_stamp(header, item.stamp)
        if video := self._encoded.get(item.camera):
            video.publish(header, item.picture, VIDEO_MBIT)
            return
        publisher = self._decoded[item.camera]
        raw = publisher.msg_type is Image
        message = image_message(item.picture) if raw else jpeg_message(item.picture, JPEG_QUALITY)
        message.header = header
        publisher.publish(message)

    def _route(self, bag: Bag) -> None:
        """Images, camera_info and TF only: a replayed /cmd_vel would move a vehicle."""
        options = self._options
        cameras = bag.choose([options.topic] if options.topic else [])
        topics = {topic.name: topic for topic in bag.counts if topic.encoding == "cdr"}
        asked = {ros_name(name) for name in options.topics}
        if missing := asked - set(map(ros_name, topics)):
            raise MediaError(bag.path, f"it has no ROS topic {min(missing)}; {bag.describe()}")
        targets = {
            name: ros_name(name)
            for name, topic in topics.items()
            if name in cameras
            or ros_name(name) in asked
            or (topic.type in (types.CAMERA_INFO, TF) and not OUR_TOPICS.search(name))
        }
        for name in cameras:  # decoded, they are no longer of their transport
            if topics[name].type in types.PACKETS:
                targets[name] = base_topic(targets[name])
        moved = cameras[0] if options.image_topic or options.image_transport else None
        if moved:
            if len(cameras) > 1:
                warnings.warn(
                    f"{moved} is the camera that is moved; --topic picks another", stacklevel=1
                )
            base = options.image_topic or base_topic(targets[moved])
            targets[moved] = self._with_transport(base)
            if info_topic(moved) in targets:
                targets[info_topic(moved)] = info_topic(base)
            targets = {n: t for n, t in targets.items() if n == moved or t != targets[moved]}
        for name, target in targets.items():
            kind = topics[name].type
            is_video = kind in types.PACKETS and name in bag.image_topics
            wanted = transports.transport_of(target, "raw")
            if kind != TYPES[wanted] if name == moved else is_video:
                self._add_camera(name, target)
            elif (message_class := _message_class(kind)) is None:
                warnings.warn(f"{name} is not played: {kind} is not installed", stacklevel=1)
            else:
                latched = name.endswith("tf_static") or kind == types.CAMERA_INFO
                profile = qos(True, latched, 100 if kind == TF else _depth(wanted))
                self._copied[name] = self.create_publisher(message_class, target, profile)

    def _with_transport(self, topic: str) -> str:
        topic, transport = ros_name(topic), self._options.image_transport or "raw"
        if transports.transport_of(topic, "raw") != "raw":  # as in the node, the name decides
            return topic
        return transports.transport_topic(topic, transport)

    def _add_camera(self, camera: str, topic: str) -> None:
        topic = self._with_transport(topic)
        transport = transports.transport_of(topic, "raw")
        kind, profile = transports.message_class(transport), qos(True, depth=_depth(transport))
        self._decoded[camera] = self.create_publisher(kind, topic, profile)
        if transport in transports.VIDEO:
            self._encoded[camera] = VideoOutput(self._decoded[camera], transport)

    def _wait(self) -> None:
        publishers = *self._copied.values(), *self._decoded.values()
        images = [kind.rpartition("/")[2] for kind in TYPES.values()]
        while self._options.wait and not any(
            subscription.node_name == "uw_enhance" and publisher.get_subscription_count()
            for publisher in publishers
            if publisher.msg_type.__name__ in images
            for subscription in self.get_subscriptions_info_by_topic(publisher.topic_name)
        ):
            time.sleep(0.05)
        time.sleep(SETTLE)


def _depth(transport: str) -> int:
    return transports.VIDEO_DEPTH if transport in transports.VIDEO else 5


def _message_class(kind: str) -> type | None:
    if not (match := re.fullmatch(r"(\w+)/msg/(\w+)", kind)):
        return None
    try:
        return getattr(import_module(f"{match[1]}.msg"), match[2])
    except (ImportError, AttributeError):
        return None
