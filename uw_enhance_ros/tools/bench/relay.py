"""`uw-enhance relay` in its own process, between a camera and a viewer on loopback."""

import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.media.stream import SILENCE, listening
from uw_enhance_ros.media.video.rtp import HEADER
from uw_enhance_ros.tools.bench import footage, rtp_camera
from uw_enhance_ros.tools.bench.rtp_camera import RATE
from uw_enhance_ros.tools.processes import running
from uw_enhance_ros.tools.tables import table

LOOPBACK = "127.0.0.1"
WARM_UP, PATIENCE = 2, 60
OUTAGE = SILENCE + 1.5
"""Seconds. It ends half way between two key frames."""


def relay_table(
    settings: Mapping[str, Any], seconds: float, clip: Path | None = None
) -> Iterator[str]:
    pictures = footage.frames(footage.HD, clip)  # each loop starts with a key frame
    rows = []
    for codec in rtp_camera.CODECS:
        with _relayed(rtp_camera.payloads(pictures, codec), settings) as link:
            rows.append([codec, *link.measured(seconds), link.recovery()])
    heading = ["Hz", "added ms, mean", "99 %", "CPU ms a frame", "Mbit/s out", "MB"]
    yield table(["Relay at 1080p, from", *heading, "s to recover"], rows)
    yield (
        "Targets: 30 Hz, and at most 50 ms from a frame's first datagram in to its last one out. "
        f"Recovery is from the end of a {OUTAGE:g} s outage, and includes waiting for a key frame."
    )


class _Link:
    """The camera, on the caller's thread, and what the viewer has received."""

    def __init__(
        self, frames: list[list[bytes]], camera: socket.socket, relay: subprocess.Popen
    ) -> None:
        self._frames, self._camera, self._relay = rtp_camera.datagrams(frames), camera, relay
        self._due = time.monotonic()
        self._arrived: dict[int, float] = {}  # by RTP time, which the relay keeps
        self._bytes = 0

    def view(self, viewer: socket.socket, stop: threading.Event) -> None:
        while not stop.is_set():
            with suppress(TimeoutError):
                datagram = viewer.recv(2**16)
                _, kind, _, ticks, _ = HEADER.unpack_from(datagram)
                self._bytes += len(datagram)
                if kind & 0x80:
                    self._arrived[ticks] = time.monotonic()

    def measured(self, seconds: float) -> list[float]:
        self._first_arrival()
        self._send(WARM_UP)
        process = psutil.Process(self._relay.pid)
        cpu, size = sum(process.cpu_times()[:2]), self._bytes
        sent = self._send(seconds)
        cpu, size = sum(process.cpu_times()[:2]) - cpu, self._bytes - size
        self._send(1)  # so that the last are out
        added = [1e3 * (self._arrived[t] - when) for t, when in sent.items() if t in self._arrived]
        if not added:
            raise EnhanceError("the relay stopped sending")
        return [
            len(added) / seconds,
            float(np.mean(added)),
            float(np.percentile(added, 99)),
            1e3 * cpu / len(added),
            8e-6 * size / seconds,
            process.memory_info().rss / 1e6,
        ]

    def recovery(self) -> float:
        self._send(OUTAGE, is_cut=True)
        restored = time.monotonic()
        return self._first_arrival() - restored

    def _first_arrival(self) -> float:
        self._arrived.clear()
        for _ in range(PATIENCE):
            self._send(1)
            if self._arrived:
                return next(iter(self._arrived.copy().values()))
        raise EnhanceError(f"no frame came out of the relay in {PATIENCE} s")

    def _send(self, seconds: float, is_cut: bool = False) -> dict[int, float]:
        """When each frame left, by its RTP time."""
        if self._relay.poll() is not None:
            raise EnhanceError(f"the relay stopped with status {self._relay.returncode}")
        sent = {}
        for ticks, datagrams in islice(self._frames, round(seconds * RATE)):
            self._due += 1 / RATE
            time.sleep(max(self._due - time.monotonic(), 0))
            sent[ticks] = time.monotonic()
            for datagram in () if is_cut else datagrams:
                with suppress(ConnectionRefusedError):  # while the relay starts
                    self._camera.send(datagram)
        return sent


def free_port() -> int:
    with listening(LOOPBACK, 0) as finder:
        return finder.getsockname()[1]


@contextmanager
def _relayed(frames: list[list[bytes]], settings: Mapping[str, Any]) -> Iterator[_Link]:
    with ExitStack() as stack:
        viewer = stack.enter_context(listening(LOOPBACK, 0))
        viewer.settimeout(0.1)
        camera = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        camera.bind((LOOPBACK, 0))
        camera.connect((LOOPBACK, port := free_port()))
        command = [sys.executable, "-m", "uw_enhance_ros", "relay", f"udp://{LOOPBACK}:{port}"]
        command += ["-o", f"udp://{LOOPBACK}:{viewer.getsockname()[1]}"]
        command += [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
        link = _Link(
            frames, camera, stack.enter_context(running(command, stdout=subprocess.DEVNULL))
        )
        stop = threading.Event()
        thread = threading.Thread(target=link.view, args=(viewer, stop))
        thread.start()
        stack.callback(thread.join)
        stack.callback(stop.set)
        yield link
