"""A training step as one CUDA graph. Launching its two thousand small kernels one by one takes
several times as long as running them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from uw_enhance_ros.grid.devices import captured
from uw_enhance_ros.training.data import Batch


@contextmanager
def on_own_stream(device: torch.device) -> Iterator[None]:
    """The default stream cannot be captured."""
    torch.cuda.synchronize(device)
    with torch.cuda.stream(torch.cuda.Stream(device)):
        yield
        torch.cuda.synchronize(device)


class Replayed:
    """Call it in `on_own_stream`, with batches of one shape. Each call takes one step."""

    def __init__(self, step: Callable[[Batch], None]) -> None:
        self._step = step
        self._kept: tuple[Batch, Callable[[], None]] | None = None

    def __call__(self, batch: Batch) -> None:
        if self._kept is None:
            self._kept = batch, captured(lambda: self._step(batch))
            return
        places, replay = self._kept
        for place, new in zip(places, batch, strict=True):
            if isinstance(place, Tensor) and isinstance(new, Tensor):
                place.copy_(new)
        replay()
