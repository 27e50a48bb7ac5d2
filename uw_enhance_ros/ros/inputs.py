"""Subscribing to a camera, whatever QoS it offers."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from uw_enhance_ros.media.topics import base_topic, info_topic
from uw_enhance_ros.ros import transports
from uw_enhance_ros.ros.raw_images import TakingImages
from uw_enhance_ros.settings import NodeSettings

DEPTH = 3
"""Frames that DDS holds: the newest wins, so more would only take memory."""
RELIABLE_SILENCE = 0.5
"""Seconds without a reliable message after which best-effort ones are taken: many frames'
worth, so that one late frame does not let copies through."""


class Arrival(NamedTuple):
    """A frame, with all that held when it came."""

    message: Any
    """A RawImage, a CompressedImage, a packet of video, or the frame decoded from one."""
    header: Header
    time: float
    """Seconds on the steady clock."""
    info: CameraInfo | None
    settings: NodeSettings


class Camera:
    """The `image` topic, of any transport, and the `camera_info` beside it."""

    def __init__(
        self, node: Node, settings: NodeSettings, on_frame: Callable[[Arrival], None]
    ) -> None:
        self.settings = settings
        """May be replaced from any thread."""
        self._info: CameraInfo | None = None
        self._node, self._on_frame = node, on_frame
        self._named = node.resolve_topic_name("image")
        self._base = base_topic(self._named)
        self._infos = MatchingSubscription(
            node, CameraInfo, info_topic(self._base), "auto", self._keep_info
        )
        self._source = self._chosen_source(settings)
        self.frames = self._subscribed(*self._source)

    def check(self, settings: NodeSettings) -> None:
        """Raises SettingError if it could not follow these."""
        transports.message_class(self._chosen_source(settings)[0])

    def refresh(self) -> None:
        """Follow changes of the settings and of the publishers."""
        if (source := self._chosen_source(self.settings)) != self._source:
            self.frames.close()
            self._source = source
            self.frames = self._subscribed(*source)
        self.frames.refresh()
        self._infos.refresh()

    def other_transport(self) -> str | None:
        """A value of `image_transport` not in use, if a camera publishes that way."""
        for name in transports.NAMES:
            topic = transports.transport_topic(self._base, name)
            if name != self._source[0] and self._node.count_publishers(topic):
                return name
        return None

    def _chosen_source(self, settings: NodeSettings) -> tuple[str, str]:
        transport = transports.transport_of(self._named, settings.image_transport)
        return transport, settings.input_reliability

    def _subscribed(self, transport: str, reliability: str) -> "MatchingSubscription":
        kind = transports.message_class(transport)
        topic = transports.transport_topic(self._base, transport)
        depth = transports.VIDEO_DEPTH if transport in transports.VIDEO else DEPTH
        return MatchingSubscription(self._node, kind, topic, reliability, self._receive, depth)

    def _receive(self, message: Any) -> None:
        settings, header = self.settings, transports.header_of(message)
        if settings.restamp:
            header.stamp = self._node.get_clock().now().to_msg()
        self._on_frame(Arrival(message, header, time.monotonic(), self._info, settings))

    def _keep_info(self, message: CameraInfo) -> None:
        self._info = message


class MatchingSubscription:
    """Holds a subscription for each QoS that a topic's publishers offer.

    No one subscription will do: a reliable one never matches a best-effort camera, and a
    best-effort one loses nearly every large frame from a camera on default DDS settings. Both kinds
    can be on offer at once, since a killed camera stays in the graph for a while.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        reliability: str,
        callback: Callable[[Any], None],
        depth: int = DEPTH,
    ) -> None:
        self.topic = node.resolve_topic_name(topic)
        self.publishers = 0
        self._node, self._kind, self._reliability = node, kind, reliability
        self._callback, self._depth = callback, depth
        self._subscriptions: dict[tuple[bool, bool], Any] = {}
        self._last_reliable = 0.0
        self.refresh()

    def refresh(self) -> None:
        offers = [p.qos_profile for p in self._node.get_publishers_info_by_topic(self.topic)]
        self.publishers = len(offers)
        wanted = {
            (
                offer.reliability == ReliabilityPolicy.RELIABLE,
                self._kind is CameraInfo and offer.durability == DurabilityPolicy.TRANSIENT_LOCAL,
            )
            for offer in offers
        } or {(True, False)}
        if self._reliability != "auto":
            wanted = {(self._reliability == "reliable", False)}
        self._keep(wanted)

    def close(self) -> None:
        self._keep(set())

    def _keep(self, wanted: set[tuple[bool, bool]]) -> None:
        for key in self._subscriptions.keys() - wanted:
            self._node.destroy_subscription(self._subscriptions.pop(key))
        for reliable, latched in wanted - self._subscriptions.keys():
            self._subscriptions[reliable, latched] = self._node.create_subscription(
                self._kind,
                self.topic,
                partial(self._receive, reliable),
                qos(reliable, latched, self._depth),
                callback_group=TakingImages() if self._kind is Image else None,
                # rclpy would warn of a mismatch that the next refresh puts right.
                event_callbacks=SubscriptionEventCallbacks(
                    use_default_callbacks=self._reliability != "auto"
                ),
            )

    def _receive(self, reliable: bool, message: Any) -> None:
        if reliable:
            self._last_reliable = time.monotonic()
        elif (
            len(self._subscriptions) > 1
            and time.monotonic() - self._last_reliable < RELIABLE_SILENCE
        ):
            return  # a second copy of a reliable publisher's message
        self._callback(message)


def qos(reliable: bool, latched: bool = False, depth: int = DEPTH) -> QoSProfile:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )
