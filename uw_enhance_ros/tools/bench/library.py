"""`Enhancer`, from uint8 to uint8, beside the baseline."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import count
from typing import Any

import numpy as np

from uw_enhance_ros.models.baseline import baseline
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.tables import table

ROUNDS = 3
"""The contenders take turns, so that a change in the machine's mood falls on all of them."""


Contenders = dict[str, Callable[[np.ndarray, float], object]]


def enhancer_table(models: Sequence[str], settings: Mapping[str, Any]) -> Iterator[str]:
    contenders: Contenders = {
        "baseline": lambda frame, _: baseline(frame),
        "copying the frame": lambda frame, _: frame.copy(),
    }
    with ExitStack() as stack:
        for model in models:
            chosen = {**settings, "model": model}
            enhancer = stack.enter_context(Enhancer(**chosen))
            contenders[f"{model} on {enhancer.device}"] = enhancer
            contenders[f"{model}, estimating every frame"] = stack.enter_context(
                Enhancer(**{**chosen, "smoothing": 0})
            )
        yield _timed(contenders)


def _timed(contenders: Contenders) -> str:
    sizes = footage.VGA, footage.HD, footage.UHD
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
    return table(["Enhancer", *map(footage.name, sizes)], rows.values())
