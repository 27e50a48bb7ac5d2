"""The loop that runs a table of steps on one float32 array.

A step is 4×(1 + AXES) integers: its function and its axes' sizes, then the start and the strides of
its result and of its two operands. A function is applied value by value over the first four axes.
A PRODUCT multiplies, and sums over the last two.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from uw_enhance_ros.grid import lanes
from uw_enhance_ros.grid.compiling import Loop
from uw_enhance_ros.grid.lanes import Lanes, Memory

AXES = 6
COUNT = 16
"""Values at a time: one AVX-512 register, which LLVM splits for narrower processors."""
FUNCTIONS: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "copy": lambda a, _: a,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "maximum": Lanes.maximum,
    "minimum": Lanes.minimum,
    "sqrt": lambda a, _: a.through("sqrt"),
    "log": lambda a, _: a.through("log"),
    "exp": lambda a, _: a.through("exp"),
}
PRODUCT = len(FUNCTIONS)
"""Along its fourth axis, each COUNT values of its second operand must be neighbours."""
ROWS = 4
"""Of a product, summed at once: enough to keep AVX2's multipliers busy, within its registers."""


def _places(context: Any, builder: Any, signature: Any, given: Any) -> Callable[..., Memory]:
    """From indices into the first argument to the memory at their sum."""
    data = context.make_array(signature.args[0])(context, builder, given[0]).data

    def at(*indices: Any) -> Memory:
        address = data
        for index in indices:
            address = builder.gep(address, [index])
        return Memory(builder, address, COUNT)

    return at


def _applying(_: Any, memory: Any, function: Any, starts: Any, strides: Any, count: Any) -> Any:
    """Up to COUNT values of a function. Triples are of the result and the two operands."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        at, (_, chosen, *triples, count) = _places(context, builder, signature, given), given
        (out, *starts), (stride, *strides) = (cgutils.unpack_tuple(builder, t) for t in triples)
        a, b = (at(start).spaced(step, count) for start, step in zip(starts, strides, strict=True))
        result, done = cgutils.alloca_once(builder, a.value.type), builder.append_basic_block()
        switch = builder.switch(chosen, done)
        for number, apply in enumerate(FUNCTIONS.values()):
            switch.add_case(number, case := builder.append_basic_block())
            builder.position_at_end(case)
            builder.store(apply(a, b).value, result)
            builder.branch(done)
        builder.position_at_end(done)
        at(out).put_spaced(Lanes(builder, builder.load(result)), stride, count)

    return types.void(memory, function, starts, strides, count), generate


def _multiplying(
    _: Any, memory: Any, outs: Any, firsts: Any, second: Any, summed: Any, stride: Any, count: Any
) -> Any:
    """ROWS×`count` values of a product. `summed` is each summed axis's size and two strides."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        at = _places(context, builder, signature, given)
        outs, firsts, summed = (cgutils.unpack_tuple(builder, given[i]) for i in (1, 2, 4))
        second, (stride, count) = given[3], given[5:]
        zero = Lanes.filled(builder, context.get_constant(types.float32, 0), COUNT).value
        sums = [cgutils.alloca_once_value(builder, zero) for _ in range(ROWS)]
        with cgutils.loop_nest(builder, summed[::3], count.type) as indices:
            in_first, in_second = (map(builder.mul, indices, summed[i::3]) for i in (1, 2))
            along, row = builder.add(*in_first), at(second, *in_second).floats()
            for first, total in zip(firsts, sums, strict=True):
                more = at(first, along).number(0) * row + Lanes(builder, builder.load(total))
                builder.store(more.value, total)
        for out, total in zip(outs, sums, strict=True):
            at(out).put_spaced(Lanes(builder, builder.load(total)), stride, count)

    return types.void(memory, outs, firsts, second, summed, stride, count), generate


_apply: Any = intrinsic(_applying)
_multiply: Any = intrinsic(_multiplying)


def _run(memory: np.ndarray, steps: np.ndarray) -> None:
    """`memory` must go on for COUNT values past the last that a step names."""
    for n in range(len(steps)):
        function, outer, inner, rows, columns, deep, deeper = steps[n, 0]
        o, o0, o1, o2, o3, _, _ = steps[n, 1]
        a, a0, a1, a2, a3, a4, a5 = steps[n, 2]
        b, b0, b1, b2, b3, b4, b5 = steps[n, 3]
        if function == PRODUCT:
            summed = deep, a4, b4, deeper, a5, b5
            for x in range(0, columns, COUNT):  # outermost, so that these weights stay in cache
                for i, j in np.ndindex(outer, inner):
                    out, first = o + i * o0 + j * o1 + x * o3, a + i * a0 + j * a1
                    second, count = b + i * b0 + j * b1 + x * b3, min(columns - x, COUNT)
                    for y in range(0, rows, ROWS):
                        p, q, r = min(y + 1, rows - 1), min(y + 2, rows - 1), min(y + 3, rows - 1)
                        outs = out + y * o2, out + p * o2, out + q * o2, out + r * o2
                        firsts = first + y * a2, first + p * a2, first + q * a2, first + r * a2
                        _multiply(memory, outs, firsts, second, summed, o3, count)
            continue
        for i, j in np.ndindex(outer, inner):
            out, first, second = o + i * o0 + j * o1, a + i * a0 + j * a1, b + i * b0 + j * b1
            for y in range(rows):
                for x in range(0, columns, COUNT):
                    starts = (
                        out + y * o2 + x * o3,
                        first + y * a2 + x * a3,
                        second + y * b2 + x * b3,
                    )
                    _apply(memory, function, starts, (o3, a3, b3), min(columns - x, COUNT))


STEPS = Loop(_run, types.void(types.float32[::1], types.intp[:, :, ::1]), lanes)
