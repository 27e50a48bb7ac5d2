"""A real node, in its own process or in this one, and the user's side of its topics."""

import array
import os
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import count

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import image_message, nanoseconds, set_stamp
from uw_enhance_ros.ros.node import EnhanceNode
from uw_enhance_ros.ros.running import spinning
from uw_enhance_ros.settings import DECLARED, as_parameter
from uw_enhance_ros.tools.probe import probing, wait_until
from uw_enhance_ros.tools.processes import node_command, running

_names = (f"/rig{os.getpid()}_{n}" for n in count())  # two runs can share a domain
_stamps = count(10**12, 10**11)  # so far apart that no history is left


def with_data(kind, data, **fields):
    return kind(data=array.array("B", data), **fields)


def values(status):
    return {pair.key: pair.value for pair in status.values}


def saying(text):
    return lambda status: text in status.message


class Rig(ExitStack):
    def __init__(self, folder, settings=None, command=None, namespace=None, inside=False):
        """With `inside` the node is `self.node`, here, where a test can hold or break a part."""
        super().__init__()
        self.namespace = namespace or next(_names)
        self.log = folder / "node.log"
        output = self.enter_context(self.log.open("w"))
        if inside:
            self.node, self.process = EnhanceNode(self.namespace), None
            self.callback(self.node.close)
            self.enter_context(spinning(self.node))
        else:
            command = command or node_command(self.namespace, settings or {})
            self.process = self.enter_context(running(command, stdout=output, stderr=output))
        self.probe = self.enter_context(probing(self.namespace))
        self.received, self.reports = defaultdict(list), []
        self._changed, self._publishers, self._subscriptions = set(), {}, {}
        self.probe.create_subscription(DiagnosticArray, "/diagnostics", self._report, 10)
        self.listen("image")

    def listen(self, *topics):
        for topic in topics:
            self._subscriptions[topic] = self.probe.listen(topic, self.received[topic].append)

    def set(self, name, value):
        reply = self.probe.set(name, value)
        self._changed |= {name} if reply.successful else set()
        return reply

    def publisher(self, kind=Image, topic=None, reliable=True, latched=False):
        topic = topic or ("image/compressed" if kind is CompressedImage else "image")
        if topic not in self._publishers:
            self._publishers[topic] = self.probe.create_publisher(
                kind, topic, qos(reliable, latched)
            )
        return self._publishers[topic]

    def unplug(self):
        while self._publishers:
            self.probe.destroy_publisher(self._publishers.popitem()[1])

    def send(self, message, stamp=None):
        message = message if hasattr(message, "header") else image_message(message)
        set_stamp(message.header, stamp := next(_stamps) if stamp is None else stamp)
        self.publisher(type(message)).publish(message)
        return stamp

    def find(self, topic, stamp):
        return next(
            (m for m in reversed(self.received[topic]) if nanoseconds(m.header) == stamp), None
        )

    def settled(self, publisher):
        """Whether the node has matched this camera's QoS. Until then it may lose or repeat one."""
        reliable = publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE
        return [reliable] == [
            info.qos_profile.reliability == ReliabilityPolicy.RELIABLE
            for info in self.probe.get_subscriptions_info_by_topic(publisher.topic_name)
            if info.node_name == "uw_enhance"
        ]

    def exchange(self, message, *topics):
        """Send until one stamp comes back on the image and on all of `topics`."""
        publisher = self.publisher(type(message) if hasattr(message, "header") else Image)
        stamp, due, patience = None, 0, 0.1

        def replies():
            nonlocal stamp, due, patience
            assert not self.process or self.process.poll() is None, self.log.read_text()
            if time.monotonic() > due and self.settled(publisher):
                patience *= 2  # or on a slow machine each reply would be to an earlier frame
                stamp, due = self.send(message), time.monotonic() + patience
            found = [self.find(topic, stamp) for topic in ("image", *topics)]
            return all(found) and found

        found = wait_until(replies, f"a frame and {topics}")
        return found if topics else found[0]

    def step(self, picture, stamp):
        """Send one frame, once, and wait for it."""
        self.received["image"].clear()
        self.send(picture, stamp)
        return wait_until(lambda: self.received["image"], "the frame")[0]

    def health(self, condition=lambda _: True, meanwhile=lambda: None):
        """The next report that meets the condition."""
        self.reports.clear()

        def found():
            meanwhile()
            time.sleep(0.03)
            return next(filter(condition, self.reports), None)

        return wait_until(found, "a report")

    def reset(self):
        while self._changed:
            name = self._changed.pop()
            assert self.probe.set(name, as_parameter(DECLARED[name].default)).successful
        for topic in self._subscriptions.keys() - {"image"}:
            self.probe.destroy_subscription(self._subscriptions.pop(topic))
        for messages in self.received.values():
            messages.clear()

    def _report(self, message):
        self.reports += [s for s in message.status if s.name.startswith(f"{self.namespace}/")]
