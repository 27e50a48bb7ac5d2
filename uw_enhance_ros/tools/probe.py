"""A node that plays the user's side: it feeds, listens to and configures the enhancement node."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import SetParameters

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.ros.inputs import qos
from uw_enhance_ros.ros.messages import TOPICS
from uw_enhance_ros.ros.parameters import set_request
from uw_enhance_ros.ros.running import LightNode, spinning

PATIENCE = 60.0
"""Seconds; enough for a first start, which compiles the renderer, on a busy machine."""


class Probe(LightNode):
    def __init__(self, namespace: str, name: str = "probe") -> None:
        super().__init__(name, namespace)
        self._setter = self.create_client(SetParameters, "uw_enhance/set_parameters")

    def listen(self, topic: str, callback: Callable[[Any], None], reliable: bool = True) -> Any:
        """Subscribe to one of the node's outputs."""
        return self.create_subscription(
            TOPICS[topic], f"uw_enhance/{topic}", callback, qos(reliable, depth=10)
        )

    def set(self, name: str, value: Any) -> SetParametersResult:
        wait_until(self._setter.service_is_ready, "the node's parameter service")
        reply = self._setter.call_async(set_request(name, value))
        wait_until(reply.done, f"a reply about {name}")
        return reply.result().results[0]


@contextmanager
def probing(namespace: str, name: str = "probe") -> Iterator[Probe]:
    """A probe that spins on its own thread."""
    probe = Probe(namespace, name)
    try:
        with spinning(probe):
            yield probe
    finally:
        probe.destroy_node()


def wait_until(condition: Callable[[], Any], what: str, seconds: float = PATIENCE) -> Any:
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise EnhanceError(f"waited {seconds:g} s for {what}")
        time.sleep(0.005)
    return value
