"""The torch operations that `tiny` models and the maps use, as steps.

Each takes the table and the tensor that torch gave as the result, then torch's own arguments.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.program.steps import FUNCTIONS
from uw_enhance_ros.grid.program.table import Operand, Table

Axes = int | Sequence[int]


def _function(name: str, table: Table, out: Tensor, a: Operand, b: Operand = 0) -> None:
    table.apply(name, a, b, out)


def _copy(table: Table, out: Tensor, x: Tensor, *_: Any, **__: Any) -> None:
    table.apply("copy", x, out=out.view(x.shape))


def _pow(table: Table, out: Tensor, x: Tensor, exponent: int) -> None:
    factors: dict[int, Operand] = {0: 1, 2: x}
    table.apply("mul", factors[exponent], factors[exponent], out)


def _clamp(
    table: Table, out: Tensor, x: Tensor, min: float = -math.inf, max: float = math.inf
) -> None:
    # With the bound first, a value that is not a number stays so.
    table.apply("minimum", max, table.apply("maximum", min, x, out), out)


def _sigmoid(table: Table, out: Tensor, x: Tensor) -> None:
    falling = table.apply("exp", table.apply("minimum", 80, table.apply("sub", 0, x)))
    table.apply("div", 1, table.apply("add", falling, 1), out)


def _softmax(table: Table, out: Tensor, x: Tensor, axis: int) -> None:
    powers = table.apply("exp", table.apply("sub", x, _folded("maximum", table, x, axis)))
    table.apply("div", powers, _folded("add", table, powers, axis), out)


def _folded(function: str, table: Table, x: Tensor, axes: Axes) -> Tensor:
    """Halves are joined until one is left, which works on vectors along any axis."""
    for axis in [axes] if isinstance(axes, int) else axes:
        while half := x.shape[axis] // 2:
            first, second, odd = x.split([half, half, x.shape[axis] % 2], axis)
            x = table.apply(function, first, second)
            if odd.numel():
                table.apply(function, x.narrow(axis, 0, 1), odd, x.narrow(axis, 0, 1))
    return x


def _reduce(
    name: str, table: Table, out: Tensor, x: Tensor, axes: Axes, keepdim: bool = False
) -> None:
    folded = _folded("add" if name == "mean" else name, table, x, axes)
    count = x.numel() // out.numel() if name == "mean" else 1
    table.apply("div", folded.squeeze(), count, out.squeeze())


def _cat(table: Table, out: Tensor, parts: Sequence[Tensor], axis: int) -> None:
    places = out.split([part.shape[axis] for part in parts], axis)
    for part, place in zip(parts, places, strict=True):
        table.apply("copy", part, out=place)


def _pixel_unshuffle(table: Table, out: Tensor, x: Tensor, side: int) -> None:
    patches = x.unflatten(3, (-1, side)).unflatten(2, (-1, side)).permute(0, 1, 3, 5, 2, 4)
    table.apply("copy", patches, out=out.unflatten(1, (-1, side, side)))


def _diag_embed(table: Table, out: Tensor, x: Tensor, **axes: int) -> None:
    table.apply("copy", x, out=table.apply("copy", 0, out=out).diagonal(**axes))


def _matmul(table: Table, out: Tensor, a: Tensor, b: Tensor) -> None:
    table.multiply(a.unsqueeze(-2), b.unsqueeze(-3), out)


def _linear(table: Table, out: Tensor, x: Tensor, weight: Tensor, bias: Tensor) -> None:
    _matmul(table, out, x, weight.T)
    table.apply("add", out, bias, out)


def _conv2d(
    table: Table,
    out: Tensor,
    x: Tensor,
    weight: Tensor,
    bias: Tensor,
    stride: tuple[int, int],
    padding: tuple[int, int],
    dilation: tuple[int, int],
    groups: int,
) -> None:
    if (*dilation, groups) != (1, 1, 1):
        raise NotImplementedError("a convolution must be dense")
    x, out, (down, across) = x.movedim(1, -1), out.movedim(1, -1), padding
    height, width = weight.shape[2:]
    if (height, width, down, across) != (1, 1, 0, 0):  # a window's rows must each be one run
        padded = functional.pad(x, (0, 0, across, across, down, down)).contiguous()
        inside = table.apply("copy", 0, out=padded).narrow(1, down, x.shape[1])
        table.apply("copy", x, out=inside.narrow(2, across, x.shape[2]))
        x = padded
    windows = x.unfold(1, height, stride[0]).unfold(2, width, stride[1]).movedim(3, -1)
    rows = windows.view(*windows.shape[:4], -1)
    table.multiply(rows, weight.permute(2, 3, 1, 0).flatten(1, 2), out)
    table.apply("add", out, bias, out)


def _resize(
    resize: Callable[..., Tensor], table: Table, out: Tensor, x: Tensor, *a: Any, **k: Any
) -> None:
    """Any linear change of size that treats rows and columns alike is a product on each side."""
    side = x.shape[-1]
    matrix = resize(torch.eye(side)[None, :, :, None].expand(-1, -1, -1, side), *a, **k)[0, ..., 0]
    if x.stride(1) == 1 and x.shape[1] > 1:  # channels last
        x, out = x.movedim(1, -1), out.movedim(1, -1)
        _matmul(table, between := torch.empty(*x.shape[:2], *out.shape[2:]), matrix.T, x)
        _matmul(table, out.transpose(1, 2), matrix.T, between.transpose(1, 2))
    else:
        _matmul(table, between := torch.empty(*out.shape[:3], side), matrix.T, x)
        _matmul(table, out, between, matrix)


OPERATIONS: dict[str, Callable[..., object]] = {
    **{name: partial(_function, name) for name in FUNCTIONS},
    "rsub": lambda t, out, a, b: t.apply("sub", b, a, out),
    "square": partial(_pow, exponent=2),
    "pow": _pow,
    "rsqrt": lambda t, out, x: t.apply("div", 1, t.apply("sqrt", x), out),
    "abs": lambda t, out, x: t.apply("maximum", x, t.apply("sub", 0, x), out),
    "addcmul": lambda t, out, x, a, b: t.apply("add", x, t.apply("mul", a, b), out),
    "relu": lambda t, out, x: t.apply("maximum", 0, x, out),
    "clamp": _clamp,
    "sigmoid": _sigmoid,
    "softmax": _softmax,
    "mean": partial(_reduce, "mean"),
    "sum": partial(_reduce, "add"),
    "amax": partial(_reduce, "maximum"),
    "amin": partial(_reduce, "minimum"),
    **dict.fromkeys(("contiguous", "flatten"), _copy),
    "cat": _cat,
    "stack": lambda t, out, parts, axis: _cat(t, out, [p.unsqueeze(axis) for p in parts], axis),
    "pixel_unshuffle": _pixel_unshuffle,
    "diag_embed": _diag_embed,
    "matmul": _matmul,
    "linear": _linear,
    "conv2d": _conv2d,
    **{
        name: partial(_resize, getattr(functional, name))
        for name in ("interpolate", "avg_pool2d", "adaptive_avg_pool2d")
    },
}
