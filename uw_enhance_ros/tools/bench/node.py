"""The node's tables: rate, latency and memory across three processes."""

import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from uw_enhance_ros.models import MODELS
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.bench.trial import Readings, Trial
from uw_enhance_ros.tools.processes import running
from uw_enhance_ros.tools.tables import table

HEADING = ("Hz", "lost", "mean ms", "99 % ms", "full sets %", "CPU ms", "MB")
EXTRAS = ("image/compressed", "camera_info", "transmission", "rmt", "quality", "preview/compressed")
STEERING = ("image", "transmission", "quality")
FLAT_OUT = 150
"""Frames a second. The camera shares the processor, so the faster it is, the less is left."""
HALF_A_CORE = """
import signal, time
signal.signal(signal.SIGINT, signal.SIG_DFL)
while True:
    until = time.process_time() + 0.05
    while time.process_time() < until:
        pass
    time.sleep(0.05)
"""


def node_table(
    settings: Mapping[str, Any], seconds: float, clip: Path | None = None
) -> Iterator[str]:
    def both(name: str, **keywords: Any) -> dict[str, Readings]:
        nodes = {name: settings, f"{name}: pass-through": None}
        return {row: Trial(s, clip=clip, **keywords).run(seconds) for row, s in nodes.items()}

    steering, fast = "image, transmission and quality", f"camera at {FLAT_OUT} Hz"
    rows = both("image") | both(steering, topics=STEERING)
    with running([sys.executable, "-c", HALF_A_CORE]):
        rows["the same, beside half a core's work"] = Trial(
            settings, topics=STEERING, clip=clip
        ).run(seconds)
    rows |= both("every output", topics=("image", *EXTRAS)) | both(fast, rate=FLAT_OUT)
    plain = Trial(settings, camera_profile=False, clip=clip)
    rows["camera on default DDS settings"] = plain.run(seconds)
    with ThreadPoolExecutor(2) as pool:
        rows["first of two cameras"], rows["second of two cameras"] = pool.map(
            lambda _: Trial(settings, clip=clip).run(seconds), range(2)
        )
    yield table(["Node at 1080p", *HEADING], (_row(*row) for row in rows.items()))
    cost = rows[steering].cost() / rows[f"{steering}: pass-through"].cost()
    rate = rows[fast].rate("image") / rows[f"{fast}: pass-through"].rate("image")
    alone = rows["image"]
    yield (
        f"With {steering} it takes {cost:.2f}× the pass-through node's processor time, and from a "
        f"{fast} it gives {rate:.2f} of its rate. The first frame came out "
        f"{alone.first_frame:.1f} s after the node was started. "
        f"Memory went from {alone.memory[0]:.0f} to {alone.memory[-1]:.0f} MB."
    )


def variants_table(
    models: Sequence[str], settings: Mapping[str, Any], seconds: float
) -> Iterator[str]:
    trials = {model: Trial({**settings, "model": model}) for model in models}
    trials |= {footage.name(size): Trial(settings, size) for size in (footage.VGA, footage.UHD)}
    trials |= {f"{name} in": Trial(settings, encoding=name) for name in footage.ENCODINGS[1:]}
    trials |= {f"with {topic}": Trial(settings, topics=("image", topic)) for topic in EXTRAS}
    yield table(
        ["One change from 1080p", *HEADING],
        (_row(name, t.run(seconds)) for name, t in trials.items()),
    )


def soak(settings: Mapping[str, Any], seconds: float) -> Iterator[str]:
    readings = Trial(settings, models=tuple(MODELS)).run(seconds)
    tenth = max(len(readings.memory) // 10, 1)
    early, late = (
        statistics.median(part)
        for part in (readings.memory[tenth : 2 * tenth], readings.memory[-tenth:])
    )
    yield table(["Soak", *HEADING], [_row(f"{seconds / 60:.3g} minutes", readings)])
    yield (
        f"The longest gap was {readings.longest_gap('image'):.0f} ms. Memory was {early:.0f} MB in "
        f"the second tenth of the run and {late:.0f} MB in the last ({late / early - 1:+.1%})."
    )


def _row(name: str, readings: Readings) -> list[str]:
    return [
        name,
        f"{readings.rate('image'):.1f}",
        f"{len(readings.sent) - len(readings.arrivals['image'])} of {len(readings.sent)}",
        f"{readings.mean_latency('image'):.1f}",
        f"{readings.latency('image', 99):.1f}",
        f"{readings.full_sets():.1f}",
        f"{readings.cost():.1f}",
        f"{max(readings.memory):.0f}",
    ]
