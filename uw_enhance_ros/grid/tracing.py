"""Running a small network without Python between its operations, which saves a third of its time.

torch.compile takes many seconds at each start. torch.jit.trace keeps every trace, with its weights,
until the process ends, and can be quietened only for all threads at once. So this calls the tracer
beneath it: the trace is freed with the function returned, and there is nothing to warn of.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

Work = TypeVar("Work", bound=Callable[..., Any])


def traced(work: Work, *examples: Tensor) -> Work:
    """`work`, for inputs shaped like `examples`. It must not branch on a tensor's values."""
    core: Any = torch._C
    if not hasattr(core, "_create_graph_by_tracing"):  # torch means to drop TorchScript
        return work
    with _FixedShapes():
        graph, _ = core._create_graph_by_tracing(work, examples, lambda _: "", False, False)
    function = core._create_function_from_graph("traced", graph)

    def run(*given: Tensor) -> Any:
        with torch.jit.optimized_execution(False):  # or it pauses to recompile after a few frames
            return function(*given)

    return cast(Work, run)


class _FixedShapes(TorchFunctionMode):
    """On this thread, a shape is plain numbers, which the tracer neither records nor warns of."""

    QUERIES = (Tensor.shape.__get__, Tensor.size, Tensor.numel, Tensor.__len__)  # type: ignore[attr-defined]

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        core: Any = torch._C
        state = core._get_tracing_state()
        if func in self.QUERIES:
            core._set_tracing_state(None)
        try:
            return func(*args, **(kwargs or {}))
        finally:
            core._set_tracing_state(state)
