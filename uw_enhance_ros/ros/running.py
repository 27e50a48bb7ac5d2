"""Starting, spinning and stopping rclpy."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from uw_enhance_ros.errors import SettingError


@contextmanager
def ros_context(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Signals are left to Python: rclpy's own handlers pull the context from under a publish."""
    try:
        rclpy.init(args=list(arguments), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise SettingError(f"ROS could not start: {error}") from None
    try:
        yield
    finally:
        rclpy.try_shutdown()


def spin_until(node: Node, stop: threading.Event) -> None:
    # Single-threaded: the multi-threaded executor collapses under large messages.
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stop.is_set():
        executor.spin_once(timeout_sec=0.1)
    executor.shutdown()
