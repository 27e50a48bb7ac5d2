"""The node's tables: rate, latency and memory across three processes."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from uw_enhance_ros.models import MODELS
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.bench.trial import Readings, Trial
from uw_enhance_ros.tools.tables import table

HEADING = ("Hz", "lost", "median ms", "99 % ms", "full sets %", "MB")
EXTRAS = ("image/compressed", "camera_info", "transmission", "rmt", "quality", "preview/compressed")
FLAT_OUT = (150, 200)
"""Frames a second. The camera shares the processor, so the faster it is, the less is left."""


def node_table(settings: Mapping[str, Any], seconds: float) -> Iterator[str]:
    through, alone = Trial(None).run(seconds), Trial(settings).run(seconds)
    short = min(seconds, 10)
    rows = {
        "pass-through node": through,
        "image": alone,
        "image, transmission and quality": Trial(
            settings, topics=("image", "transmission", "quality")
        ).run(seconds),
        "every output": Trial(settings, topics=("image", *EXTRAS)).run(short),
        "camera on default DDS settings": Trial(settings, camera_profile=False).run(short),
        **{f"camera at {hz} Hz": Trial(settings, rate=hz).run(short) for hz in FLAT_OUT},
    }
    with ThreadPoolExecutor(2) as pool:
        rows["first of two cameras"], rows["second of two cameras"] = pool.map(
            lambda _: Trial(settings).run(short), range(2)
        )
    yield table(["Node at 1080p", *HEADING], (_row(*row) for row in rows.items()))
    ratio = alone.latency("image") / through.latency("image")
    yield (
        f"Median latency is {ratio:.2f}× the pass-through "
        f"node's. The first frame came out {alone.first_frame:.1f} s after the node was started. "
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
        f"{readings.latency('image'):.1f}",
        f"{readings.latency('image', 99):.1f}",
        f"{readings.full_sets():.1f}",
        f"{max(readings.memory):.0f}",
    ]
