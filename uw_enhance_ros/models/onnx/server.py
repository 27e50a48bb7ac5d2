"""The process in which a network is loaded, tried and run."""

import os
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from uw_enhance_ros.errors import EnhanceError, ModelError, WeightsError
from uw_enhance_ros.models.onnx.description import read_description
from uw_enhance_ros.models.onnx.files import ModelFiles
from uw_enhance_ros.models.onnx.host import Loaded
from uw_enhance_ros.models.onnx.network import Answer, Network, reason, resized
from uw_enhance_ros.models.onnx.session import CPU, open_session
from uw_enhance_ros.models.onnx.trial import try_network


class Server:
    """Its methods are what a `Host` can ask for."""

    def load(self, path: Path, gpu: int | None) -> Loaded:
        files = ModelFiles(path)
        yaml_name, content = files.description()
        description = read_description(yaml_name, content)
        session = open_session(files.graph(), gpu)
        try:
            network = self._network = Network(session, description)
            with np.errstate(all="ignore"):
                doubts = try_network(network, description, yaml_name)
        except ModelError as error:
            hint = f"if it needs another size, give 'size: [WIDTH, HEIGHT]' in {yaml_name}"
            raise WeightsError(f"it fails on a trial picture: {error}; {hint}") from None
        provider = session.get_providers()[0]
        return Loaded(
            sha256=files.sha256,
            companions=files.companions,
            size=network.size,
            is_free=network.is_free,
            has_transmission="transmission" in description,
            on_gpu=provider != CPU,
            least_seconds=network.least_seconds,
            usage=f"takes {network.given}, gives {network.taken}, estimates at "
            f"{network.size[0]}×{network.size[1]}, and runs on {provider}",
            doubts=doubts,
        )

    def answer(self, picture: np.ndarray) -> Answer:
        """At the picture's size, so that a large working size costs the frames' process nothing."""
        size = picture.shape[1], picture.shape[0]
        output, own_map = self._network(picture)
        return Answer(resized(output, size), None if own_map is None else resized(own_map, size))

    def native(self, picture: np.ndarray) -> np.ndarray:
        return self._network.native(picture)


def serve(connection: Connection) -> None:
    """Answers each request with its result or its error, and the processor time that it took."""
    threading.Thread(target=_end_with_the_host, daemon=True).start()
    cv2.setNumThreads(1)
    server = Server()
    with suppress(EOFError, ConnectionError):
        while True:
            method, arguments = connection.recv()
            start = time.process_time()
            try:
                result: Any = getattr(server, method)(*arguments)
            except OSError as error:
                result = EnhanceError(f"cannot read {error.filename}: {error.strerror}")
            except Exception as error:
                result = EnhanceError(reason(error) or repr(error))
            connection.send((result, time.process_time() - start))


def _end_with_the_host() -> None:
    """Even if that is killed while a network is in a loop with no end."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)
