"""`Enhancer`, from uint8 to uint8, beside the baseline."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from uw_enhance_ros.models.baseline import baseline
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.tables import table

ROUNDS = 3
"""The contenders take turns, so that a change in the machine's mood falls on all of them."""
FRAMES = 60
"""Of each clip, played forwards at 30 Hz. The first is a cut, and is counted."""

Contenders = dict[str, Callable[[np.ndarray, float], object]]


def enhancer_table(
    models: Sequence[str], settings: Mapping[str, Any], clips: Sequence[Path] = ()
) -> Iterator[str]:
    contenders: Contenders = {
        "baseline": lambda frame, _: baseline(frame),
        "copying the frame": lambda frame, _: frame.copy(),
    }
    with ExitStack() as stack:
        for model in models:
            enhancer = stack.enter_context(Enhancer(**{**settings, "model": model}))
            contenders[f"{model} on {enhancer.device}"] = enhancer
        if enhancer.device != "cpu":
            contenders["to the GPU and back"] = partial(_there_and_back, enhancer.device)
        sizes = footage.VGA, footage.HD, footage.UHD
        columns = [_timed(contenders, size, clips or [None]) for size in sizes]
    heading = ["Mean ms (99th percentile), times the baseline's speed", *map(footage.name, sizes)]
    yield table(heading, zip(contenders, *columns, strict=True))


def _there_and_back(device: str, frame: np.ndarray, _: float) -> None:
    """From the caller's memory, and back into pinned memory, as the renderer does."""
    torch.from_numpy(frame).to(device, non_blocking=True).to("cpu", non_blocking=True)
    torch.cuda.synchronize(device)


def _timed(contenders: Contenders, size: footage.Size, clips: Sequence[Path | None]) -> list[str]:
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for clip in clips:
        frames = list(footage.moving(size, clip, FRAMES))
        for _ in range(ROUNDS):
            for name, enhance in contenders.items():
                for number, frame in enumerate(frames):
                    start = time.perf_counter()
                    enhance(frame, number / 30)
                    times[name].append(1000 * (time.perf_counter() - start))
    usual = np.mean(times["baseline"])
    return [
        f"{np.mean(taken):.2f} ({np.percentile(taken, 99):.1f}), {usual / np.mean(taken):.1f}×"
        for taken in times.values()
    ]
