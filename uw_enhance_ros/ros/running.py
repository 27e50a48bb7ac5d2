"""Starting, spinning and stopping rclpy."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import rclpy
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from uw_enhance_ros.errors import SettingError


@contextmanager
def ros_context(arguments: Sequence[str] = ()) -> Iterator[None]:
    """Signals are left to Python: rclpy's own handlers pull the context from under a publish."""
    quiet = [] if _can_keep_logs() else ["--ros-args", "--disable-external-lib-logs"]
    try:
        rclpy.init(
            args=[*(arguments or ["uw-enhance"]), *quiet],
            signal_handler_options=SignalHandlerOptions.NO,
        )
    except RuntimeError as error:
        raise SettingError(f"ROS could not start: {error}") from None
    try:
        yield
    finally:
        rclpy.try_shutdown()


class LightNode(Node):
    """A node with no parameter services and no /rosout, for programs beside the real one."""

    def __init__(self, name: str, namespace: str) -> None:
        super().__init__(
            name, namespace=namespace, start_parameter_services=False, enable_rosout=False
        )


def middleware() -> str:
    return rclpy.get_rmw_implementation_identifier()


def _can_keep_logs() -> bool:
    """ROS refuses to start if it cannot, as with a read-only home."""
    home = os.environ.get("ROS_HOME") or "~/.ros"
    folder = Path(os.environ.get("ROS_LOG_DIR") or f"{home}/log").expanduser().absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    return nearest.is_dir() and os.access(nearest, os.W_OK)


@contextmanager
def spinning(node: Node) -> Iterator[None]:
    """Spin on another thread for the length of the block."""
    stop = threading.Event()
    thread = threading.Thread(target=spin_until, args=(node, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def spin_until(node: Node, stop: threading.Event) -> None:
    # Single-threaded: the multi-threaded executor collapses under large messages.
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not stop.is_set():
        # Raised if another thread destroys what is about to be waited on, as turning use_sim_time
        # off does. The next turn no longer has it.
        with suppress(InvalidHandle):
            executor.spin_once(timeout_sec=0.1)
    executor.shutdown(timeout_sec=0)  # a change of settings may still be under way
