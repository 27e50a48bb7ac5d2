"""Running our ROS programs as child processes, for the demo, the benchmark and the tests."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

NODE = "uw_enhance_ros.ros.main"
LEAVING_SECONDS = 30.0
"""After which a child is killed: ample for Python to shut down on a busy machine."""


def node_command(namespace: str, settings: Mapping[str, Any]) -> list[str]:
    """The node as <namespace>/uw_enhance, reading <namespace>/image."""
    command = [sys.executable, "-m", NODE, "--ros-args", "-r", f"__ns:={namespace}"]
    for name, value in settings.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command


@contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen]:
    """A child that is interrupted, or failing that killed, when the block is left."""
    # A shell's background job ignores SIGINT, and its children would inherit that.
    process = subprocess.Popen(["env", "--default-signal=INT", *command], **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        try:
            process.wait(LEAVING_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
