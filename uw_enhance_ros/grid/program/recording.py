"""Watching a function run once, and then running its steps in its place."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from torch import Tensor
from torch.overrides import TorchFunctionMode

from uw_enhance_ros.grid.program.operations import OPERATIONS
from uw_enhance_ros.grid.program.steps import STEPS
from uw_enhance_ros.grid.program.table import Table


def recorded(
    work: Callable[..., Sequence[Tensor]], *examples: Tensor
) -> Callable[..., list[np.ndarray]]:
    """`work` on arrays shaped like `examples`. It must not branch on a tensor's values."""
    table = Table(examples)
    with _Recorder(table):
        results = work(*examples)
    memory, steps, views = table.laid_out(results)
    inputs, outputs = views[: len(examples)], views[len(examples) :]
    run, in_use = STEPS.run, threading.Lock()

    def replay(*given: np.ndarray) -> list[np.ndarray]:
        with in_use:
            for place, values in zip(inputs, given, strict=True):
                place[...] = values
            run(memory, steps)
            return [output.copy() for output in outputs]

    return replay


class _Recorder(TorchFunctionMode):
    def __init__(self, table: Table) -> None:
        super().__init__()
        self._table = table

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        result, name = func(*args, **(kwargs or {})), func.__name__
        varies = self._table.varies
        is_in_place = name.endswith("_") and not name.endswith("__")
        is_view = all(map(varies, _tensors([result]))) and not is_in_place
        if not is_view and any(map(varies, _tensors(args))):
            if (operation := OPERATIONS.get(name.strip("_"))) is None:
                raise NotImplementedError(f"there are no steps for {name}")
            operation(self._table, result, *args, **(kwargs or {}))
        return result


def _tensors(values: Sequence[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)
