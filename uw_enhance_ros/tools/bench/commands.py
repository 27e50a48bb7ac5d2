"""Timing a whole `uw-enhance` command."""

import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import psutil

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.settings import as_parameter


class Cost(NamedTuple):
    seconds: float
    peak: int
    """Bytes, of the command's own process."""

    def cells(self) -> list[str]:
        return [f"{self.seconds:.2f}", f"{self.peak / 1e6:.0f}"]


def flags_of(settings: Mapping[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={as_parameter(v)}" for name, v in settings.items()]


def cost_of(arguments: Sequence[object]) -> Cost:
    words, start, peak = list(map(str, arguments)), time.perf_counter(), 0
    child = psutil.Popen(
        [sys.executable, "-m", "uw_enhance_ros", *words], stdout=subprocess.DEVNULL
    )
    while child.poll() is None:
        peak = max(peak, child.memory_info().rss)
        time.sleep(0.01)
    if child.returncode:
        raise EnhanceError(f"uw-enhance {' '.join(words)} failed")
    return Cost(time.perf_counter() - start, peak)
