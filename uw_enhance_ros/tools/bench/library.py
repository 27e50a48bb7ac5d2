"""`Enhancer`, from uint8 to uint8, beside the baseline."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from uw_enhance_ros.models.baseline import baseline
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.tables import table

ROUNDS = 3
"""The contenders take turns, so that a change in the machine's mood falls on all of them."""


def enhancer_table(models: Sequence[str], settings: Mapping[str, Any]) -> Iterator[str]:
    sizes = footage.VGA, footage.HD, footage.UHD
    contenders: dict[str, Callable[[np.ndarray, float], object]] = {
        "baseline": lambda frame, _: baseline(frame),
        "copying the frame": lambda frame, _: frame.copy(),
    }
    for model in models:
        enhancer = Enhancer(**{**settings, "model": model})
        contenders[f"{model} on {enhancer.device}"] = enhancer
        contenders[f"{model}, estimating every frame"] = Enhancer(
            **{**settings, "model": model, "smoothing": 0}
        )
    rows = {name: [name] for name in contenders}
    stamps = count()
    for size in sizes:
        times: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(ROUNDS):
            for name, enhance in contenders.items():
                for frame in footage.frames(size) * 3:
                    stamp, start = next(stamps) / 30, time.perf_counter()
                    enhance(frame, stamp)
                    times[name].append(time.perf_counter() - start)
        medians = {name: statistics.median(taken) for name, taken in times.items()}
        for name, median in medians.items():
            rows[name].append(f"{1000 * median:.2f} ms, {medians['baseline'] / median:.1f}×")
    yield table(["Enhancer", *map(footage.name, sizes)], rows.values())
