"""The `enhance_node` executable."""

import gc
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.ros.environment import EXIT_BAD_SETUP, profile_environment
from uw_enhance_ros.ros.startup import keep_large_buffers, missing_module, release_freed_memory


def main() -> int:
    _on_signal(lambda: os._exit(0))  # nothing needs closing yet
    keep_large_buffers()
    os.environ.update(profile_environment())
    gc.disable()  # collecting while torch is imported only slows the start
    try:
        from rclpy.logging import get_logger

        from uw_enhance_ros.ros.node import EnhanceNode
        from uw_enhance_ros.ros.parameter_files import NODE
        from uw_enhance_ros.ros.running import ros_context, spin_until

        stop = threading.Event()
        _on_signal(stop.set)
        with ros_context(sys.argv):
            warnings.showwarning = lambda text, *_, **__: get_logger(NODE).warning(str(text))
            node = EnhanceNode()
            gc.collect()
            release_freed_memory()
            gc.freeze()  # or a full collection would walk all of torch, and drop frames
            gc.enable()
            spin_until(node, stop)
            if not node.close():
                os._exit(0)  # a slow frame or a model's loading is not worth waiting for
    except ImportError as error:
        print(f"enhance_node: {missing_module(error)}", file=sys.stderr)
    except EnhanceError as error:
        print(f"enhance_node: {error}", file=sys.stderr)
    else:
        return 0
    return EXIT_BAD_SETUP


def _on_signal(action: Callable[[], None]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: action())


if __name__ == "__main__":
    sys.exit(main())
