"""Steps on tensors, and laying those tensors out in one array."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.program.steps import AXES, COUNT, FUNCTIONS, PRODUCT

Operand = Tensor | float


class _Step(NamedTuple):
    function: int
    tensors: tuple[Tensor, Tensor, Tensor]
    axes: Sequence[Sequence[int]]
    """For each, its size and the three tensors' strides."""


class Table:
    """Holds every tensor that it is given, so that a storage's address names it."""

    def __init__(self, given: Sequence[Tensor]) -> None:
        self._given, self._steps = given, list[_Step]()
        self._varying = set(map(_storage, given))

    def varies(self, tensor: Tensor) -> bool:
        """Whether it follows from an input. Any other is a constant."""
        return _storage(tensor) in self._varying

    def apply(self, function: str, a: Operand, b: Operand = 0, out: Tensor | None = None) -> Tensor:
        """One of FUNCTIONS, with broadcasting."""
        a, b = (torch.as_tensor(operand, dtype=torch.float32) for operand in (a, b))
        out = torch.empty_like(torch.add(a, b)) if out is None else out
        tensors = out, a.expand_as(out), b.expand_as(out)
        each = zip(out.shape, *(tensor.stride() for tensor in tensors), strict=True)
        axes: list[list[int]] = []
        for size, *strides in sorted(each, key=lambda axis: -axis[1]):
            if axes and axes[-1][1:] == [size * stride for stride in strides]:
                axes[-1] = [axes[-1][0] * size, *strides]  # two that run on are one
            elif size > 1:
                axes.append([size, *strides])
        unused = [[1, 0, 0, 0]]
        axes = unused * (AXES - 2 - len(axes)) + axes + unused * 2
        return self._add(_Step(list(FUNCTIONS).index(function), tensors, axes))

    def multiply(self, a: Tensor, b: Tensor, out: Tensor) -> None:
        """…×M×K×L times …×K×L×N into …×M×N, with up to two leading axes besides a batch."""
        if out.ndim > 4:  # a batch of one
            a, b, out = (tensor.squeeze(0) for tensor in (a, b, out))
        (deep, deeper, columns), packed = b.shape[-3:], b.ndim == 3 and not self.varies(b)
        if packed:  # in strips, each of which is read from end to end
            b = functional.pad(b, (0, -columns % COUNT)).unflatten(2, (-1, COUNT))
            b = b.movedim(2, 0).contiguous()[0, ..., :1]
        elif b.stride(-1) != 1:
            b = self.apply("copy", b, out=torch.empty(b.shape))
        result = out[..., None, None][(None,) * (4 - out.ndim)]
        sizes = *result.shape[:4], deep, deeper
        tensors = result, a.unsqueeze(-3), b.movedim(-1, -3).unsqueeze(-4)
        strides = (tensor.expand(sizes).stride() for tensor in tensors)
        axes = list(map(list, zip(sizes, *strides, strict=True)))
        if packed:
            axes[3][3] = deep * deeper
        self._add(_Step(PRODUCT, tensors, axes))

    def laid_out(
        self, results: Sequence[Tensor]
    ) -> tuple[np.ndarray, np.ndarray, list[np.ndarray]]:
        """The memory, the steps, and views of that memory: the inputs', then the results'."""
        ends = [*self._given, *results]
        starts, length = self._starts(ends)
        memory = torch.zeros(length + COUNT)  # torch's memory starts on a cache line
        for tensor in (tensor for step in self._steps for tensor in step.tensors):
            if not self.varies(tensor):
                whole = tensor.as_strided([_length(tensor)], [1], 0)
                memory[starts[_storage(tensor)] :][: len(whole)] = whole

        def start(tensor: Tensor) -> int:
            return starts[_storage(tensor)] + int(tensor.storage_offset())

        steps = [[[s.function, *map(start, s.tensors)], *s.axes] for s in self._steps]
        views = [memory.as_strided(t.shape, t.stride(), start(t)).numpy() for t in ends]
        return memory.numpy(), np.array(steps, np.intp).swapaxes(1, 2).copy(), views

    def _add(self, step: _Step) -> Tensor:
        if len(step.axes) != AXES or any(t.dtype != torch.float32 for t in step.tensors):
            raise NotImplementedError("a step takes float32 on up to four separate axes")
        self._steps.append(step)
        self._varying.add(_storage(step.tensors[0]))
        return step.tensors[0]

    def _starts(self, kept: Sequence[Tensor]) -> tuple[dict[int, int], int]:
        """Where each storage goes, and the length of all. Room is used again, to stay in cache."""
        uses = [*(step.tensors for step in self._steps), kept]
        last = {_storage(tensor): n for n, tensors in enumerate(uses) for tensor in tensors}
        starts: dict[int, int] = {}
        free, length = defaultdict[int, list[int]](list), 0
        for n, tensors in enumerate([self._given, *uses], -1):
            storages = {_storage(t): _length(t) + -_length(t) % COUNT for t in tensors}
            for storage, size in storages.items():
                if storage in starts:
                    continue
                if storage in self._varying and free[size]:
                    starts[storage] = free[size].pop()
                else:
                    starts[storage], length = length, length + size
            for storage, size in storages.items():
                if storage in self._varying and last[storage] == n:
                    free[size].append(starts[storage])
        return starts, length


def _storage(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _length(tensor: Tensor) -> int:
    return tensor.untyped_storage().nbytes() // 4
