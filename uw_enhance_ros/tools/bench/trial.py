"""One timed run of a camera, a node and a subscriber, each in its own process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.ros.environment import PROFILE_VARIABLES
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.bench.peers import TRANSPORTS
from uw_enhance_ros.tools.processes import node_command, running

WARM_UP = 2.0
_namespaces = (f"/bench{n}" for n in count())


@dataclass
class Readings:
    seconds: float
    sent: set[int]
    """Stamps, in nanoseconds."""
    arrivals: dict[str, dict[int, int]]
    """For each topic, when each stamp arrived."""
    memory: list[float]
    """The node's resident megabytes, each second."""
    first_frame: float
    """Seconds from starting the node."""
    busy: float = 0.0
    """Seconds of processor time that the node took."""

    def cost(self) -> float:
        """Milliseconds of the node's processor time for each frame that came out."""
        return 1000 * self.busy / max(*map(len, self.arrivals.values()), 1)

    def rate(self, topic: str) -> float:
        return len(self.arrivals[topic]) / self.seconds

    def latency(self, topic: str, percentile: float = 50) -> float:
        """Milliseconds."""
        return float(np.percentile(self._delays(topic), percentile))

    def mean_latency(self, topic: str) -> float:
        return float(np.mean(self._delays(topic)))

    def _delays(self, topic: str) -> list[float]:
        return [(end - start) / 1e6 for start, end in self.arrivals[topic].items()] or [np.nan]

    def longest_gap(self, topic: str) -> float:
        """Milliseconds."""
        times = [min(self.sent), *self.arrivals[topic].values(), max(self.sent)]
        return float(np.diff(sorted(times)).max()) / 1e6

    def full_sets(self) -> float:
        """The percentage of frames that arrived on every topic."""
        return 100 * len(self.sent.intersection(*self.arrivals.values())) / len(self.sent)


@dataclass
class Trial:
    settings: Mapping[str, Any] | None
    """The node's; None for the pass-through node."""
    size: footage.Size = footage.HD
    encoding: str = "bgr8"
    rate: float = 30
    topics: Sequence[str] = ("image",)
    camera_profile: bool = True
    models: Sequence[str] = ()
    """To switch among, with size changes, bad frames and passing subscribers as well."""
    hosts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What to put before the command of the 'camera', the 'node' or the 'subscriber'."""
    clip: Path | None = None
    """What the camera plays, in place of the generated flyover."""
    namespace: str = field(default_factory=lambda: next(_namespaces))

    def run(self, seconds: float, during: Callable[[int], None] = lambda _: None) -> Readings:
        """`during` is called with the number of each second."""
        with tempfile.TemporaryDirectory() as scratch:
            sent_log, log = Path(scratch, "sent"), Path(scratch, "arrived")
            with ExitStack() as stack:
                processes = self._start(stack, sent_log, log)
                started = time.time_ns()
                while not (log.exists() and log.stat().st_size):
                    _check(processes, time.time_ns() - started < 60e9)
                    time.sleep(0.05)
                time.sleep(WARM_UP)
                node, memory = psutil.Process(processes[-1].pid), []
                begin, before = time.time_ns(), sum(node.cpu_times()[:2])
                for second in range(round(seconds)):
                    during(second)
                    time.sleep(max(second + 1 - (time.time_ns() - begin) / 1e9, 0))
                    _check(processes)
                    memory.append(node.memory_info().rss / 1e6)
                end, busy = time.time_ns(), sum(node.cpu_times()[:2]) - before
                time.sleep(0.5)
            sent = {
                stamp for stamp in map(int, sent_log.read_text().split()) if begin <= stamp < end
            }
            lines = [line.split() for line in log.read_text().splitlines()]
        arrivals: dict[str, dict[int, int]] = defaultdict(
            dict, {topic: {} for topic in self.topics}
        )
        for topic, stamp, arrived in lines:
            if int(stamp) in sent:
                arrivals[topic][int(stamp)] = int(arrived)
        first_frame = (int(lines[0][2]) - started) / 1e9
        return Readings((end - begin) / 1e9, sent, arrivals, memory, first_frame, busy)

    def _start(self, stack: ExitStack, sent_log: Path, log: Path) -> list[subprocess.Popen]:
        namespace, frames = self.namespace, log.with_name("frames.npz")
        sizes = [self.size, (1280, 720)] if self.models else [self.size]
        pictures = [picture for size in sizes for picture in footage.frames(size, self.clip)]
        np.savez(frames, *(footage.encoded(picture, self.encoding) for picture in pictures))

        def peer(role: str, **keywords: Any) -> list[str]:
            arguments = json.dumps({"namespace": namespace, **keywords})
            return [sys.executable, "-m", "uw_enhance_ros.tools.bench.peers", role, arguments]

        def start(role: str, command: list[str], **options: Any) -> subprocess.Popen:
            return stack.enter_context(running([*self.hosts.get(role, ()), *command], **options))

        settings = {
            **(self.settings or {}),
            "image_transport": TRANSPORTS.get(self.encoding, "raw"),
        }
        node = [*node_command(namespace, settings), "--log-level", "error"]
        reliable = settings.get("output_reliability") != "best_effort"
        plain = {name: value for name, value in os.environ.items() if name not in PROFILE_VARIABLES}
        camera = peer(
            "camera",
            log=str(sent_log),
            frames=str(frames),
            encoding=self.encoding,
            rate=self.rate,
            upset=bool(self.models),
        )
        listener = peer(
            "subscriber", log=str(log), topics=self.topics, reliable=reliable, models=self.models
        )
        peers = [
            start("camera", camera, env=None if self.camera_profile else plain),
            start("subscriber", listener),
        ]
        time.sleep(1)  # so that the node's start is timed alone
        through = peer("pass_through", topics=self.topics)
        return [*peers, start("node", through if self.settings is None else node)]


def _check(processes: Sequence[subprocess.Popen], in_time: bool = True) -> None:
    if not in_time:
        raise EnhanceError("no frame came out of the node in a minute")
    for process in processes:
        if process.poll() is not None:
            raise EnhanceError(f"{process.args!r} stopped with status {process.returncode}")
