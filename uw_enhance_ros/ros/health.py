"""What `/diagnostics` says: counts and rates, and the cause of any trouble with what to do."""

import math
import statistics
import threading
import time
from collections import Counter, deque

from uw_enhance_ros.quality.causes import ADVICE
from uw_enhance_ros.quality.status import Level

WINDOW = 2.0
"""Seconds over which rates are taken and trouble is remembered: two reports, so none is missed."""
TOO_SLOW = 0.1
"""The share of frames dropped from which the node calls itself too slow; jitter drops fewer."""
HUNG_SECONDS = 5.0
"""On one frame. The slowest model takes about a second at the default native size."""
FAILURES = {
    "bad_frames": "check the camera's driver and its encoding",
    "lost_frames": "check the link and the load, and that the camera sends a key frame each second",
    "model_failures": "try another model or the shipped weights",
    "output_failures": "check free memory and the DDS profile; the log has the error",
}
"""What can cost a frame, with what to do."""
COUNTS = ("received", "published", "dropped", *FAILURES, "skipped_extras")


class Health:
    """Written by the executor, the decoder and the worker, on the steady clock."""

    def __init__(self) -> None:
        self.picture_problem: str | None = None
        self._lock = threading.Lock()
        self._totals: Counter[str] = Counter()
        self._recent: dict[str, deque[tuple[float, float]]] = {name: deque() for name in COUNTS}
        self._causes: dict[str, str] = {}

    def count(self, name: str, seconds: float = 0, cause: str = "") -> None:
        """One more of COUNTS; `seconds` is a published frame's time in the node."""
        with self._lock:
            self._totals[name] += 1
            self._recent[name].append((time.monotonic(), seconds))
            self._causes[name] = cause

    def period(self) -> float:
        """Seconds between the camera's frames."""
        return self._spacing(self._window("received"))

    def values(self) -> dict[str, object]:
        published = self._window("published")
        latency = statistics.median(s for _, s in published) if published else math.nan
        return {
            "input_rate_hz": f"{1 / self.period():.1f}",
            "output_rate_hz": f"{1 / self._spacing(published):.1f}",
            "latency_ms": f"{1000 * latency:.1f}",
            **{name: self._totals[name] for name in COUNTS},
        }

    def troubles(
        self, topic: str, publishers: int, other_transport: str | None, busy_for: float
    ) -> list[tuple[Level, str]]:
        """`busy_for` is the seconds that the worker has spent on the frame in hand."""
        if busy_for > HUNG_SECONDS:
            advice = "restart the node, or with render: native lower native_size"
            return [(Level.ERROR, f"hung: one frame has taken {busy_for:.0f} s so far; {advice}")]
        recent = {name: len(self._window(name)) for name in COUNTS}
        if not recent["received"]:
            return [(Level.ERROR, _silence(topic, publishers, other_transport))]
        troubles = []
        level = Level.WARN if recent["published"] else Level.ERROR
        for name, advice in FAILURES.items():
            if recent[name]:
                troubles.append(
                    (level, f"{name.replace('_', ' ')}: {self._causes[name]}; {advice}")
                )
        if recent["dropped"] > max(TOO_SLOW * recent["received"], 2):
            skipped = f"{recent['dropped']} of the last {recent['received']} frames were dropped"
            advice = "use rovnet with render: grid, a GPU, or a lower camera rate or size"
            troubles.append((Level.WARN, f"too slow: {skipped}; {advice}"))
        if problem := self.picture_problem:
            troubles.append((Level.WARN, f"{problem}: {ADVICE[problem]}"))
        return troubles

    def _window(self, name: str) -> list[tuple[float, float]]:
        with self._lock:
            events = self._recent[name]
            while events and events[0][0] < time.monotonic() - WINDOW:
                events.popleft()
            return list(events)

    @staticmethod
    def _spacing(events: list[tuple[float, float]]) -> float:
        return (events[-1][0] - events[0][0]) / (len(events) - 1) if len(events) > 1 else math.inf


def _silence(topic: str, publishers: int, other_transport: str | None) -> str:
    if publishers:
        return (
            f"no frames from the publisher on {topic}; check that the camera streams, that "
            "input_reliability is auto, and that a best-effort camera has our DDS profile"
        )
    if other_transport:
        return f"no publisher on {topic}; set image_transport to {other_transport}, which has one"
    return f"no publisher on {topic}; start the camera, or check image_topic and ROS_DOMAIN_ID"
