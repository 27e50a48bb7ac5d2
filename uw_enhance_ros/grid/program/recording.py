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

QUERIES = ("__get__", "__len__", "dim", "numel", "size", "stride")
"""Properties and the like, which do not depend on a tensor's values."""


def recorded(
    work: Callable[..., Sequence[Tensor]], *examples: Tensor
) -> Callable[..., list[np.ndarray]]:
    """`work` on arrays shaped like `examples`."""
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
        varies, results = self._table.varies, list(_tensors([result]))
        if name in QUERIES or not any(map(varies, _tensors(args))):
            return result
        is_in_place = name.endswith("_") and not name.endswith("__")
        if results and all(map(varies, results)) and not is_in_place:
            return result  # a view
        operation = OPERATIONS.get(name.strip("_"))
        if operation is None or (is_in_place and not varies(result)):
            raise NotImplementedError(f"there are no steps for this use of {name}")
        operation(self._table, result, *args, **(kwargs or {}))
        return result


def _tensors(values: Sequence[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)
