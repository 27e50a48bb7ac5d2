"""Starting a `server`, and asking things of it.

A process of its own, because a file that crashes or hangs ONNX Runtime must not take the node
along, and because its releases for Python 3.10 hold the GIL, and so the frames, while they load.
"""

import os
import subprocess
import sys
import threading
import weakref
from importlib.util import find_spec
from multiprocessing import Pipe
from typing import Any, NamedTuple

from uw_enhance_ros.errors import ModelError, WeightsError

NICENESS = 5
"""The server gets a quarter of a core that the frames want too, and all of one that they do not."""
_START = f"""
import sys
sys.path[:] = sys.argv[2:]  # the host's, so that nothing is imported from the working directory
import os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the host to act on
os.nice({NICENESS})
from multiprocessing.connection import Connection
from {__package__}.server import serve
serve(Connection(int(sys.argv[1])))
"""


class Loaded(NamedTuple):
    """What the server found out about a network."""

    sha256: str
    companions: dict[str, str]
    size: tuple[int, int]
    """The working width and height."""
    is_free: bool
    """Whether it takes other sizes."""
    has_transmission: bool
    on_gpu: bool
    least_seconds: float
    usage: str
    doubts: list[str]


class Host:
    """The server ends with `close`, when this is dropped, and when this process does."""

    def __init__(self) -> None:
        if not (find_spec("onnx") and find_spec("onnxruntime")):
            install = f"{sys.executable} -m pip install onnx onnxruntime"
            raise WeightsError(f"it needs ONNX Runtime, from the onnx extra; run: {install}")
        self.seconds = 0.0
        """Of processor time that the server has spent on requests."""
        self._lock = threading.Lock()
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # NumPy's would spin
            )
        self.close = weakref.finalize(self, _end, self._process)

    def ask(self, method: str, *arguments: Any, patience: float) -> Any:
        """The result of one of `Server`'s methods; ModelError if it has none in so many seconds."""
        with self._lock:
            try:
                self._connection.send((method, arguments))
                if not self._connection.poll(patience):
                    self.close()
                    raise ModelError(f"it has not answered in {patience:g} s")
                result, seconds = self._connection.recv()
            except (EOFError, OSError):
                raise ModelError(
                    f"ONNX Runtime's process ended with status {self._process.wait()}"
                ) from None
            except KeyboardInterrupt:  # its answer would be taken for the next request's
                self.close()
                raise
        self.seconds += seconds
        if isinstance(result, Exception):
            raise ModelError(str(result))
        return result


def _end(process: subprocess.Popen) -> None:
    with process:
        process.kill()
