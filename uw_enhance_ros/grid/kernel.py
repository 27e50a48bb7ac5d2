"""The CPU's loop over pixels, which Numba compiles around `rendering.shade`."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from uw_enhance_ros.grid import lanes, rendering
from uw_enhance_ros.grid.compiling import FRAME, Loop
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.lanes import Lanes, Memory
from uw_enhance_ros.grid.rendering import PLANES, shade

_FEATURES = config.CPU_FEATURES or codegen.get_host_cpu_features()  # type: ignore[attr-defined]
COUNT = 16 if "+avx512f" in _FEATURES else 8
"""Pixels at a time. More than a register holds would push other values out to memory."""
_WIDE = 16
"""PLANES, rounded up to whole vectors."""
_LINE = GRID * _WIDE


def _plane(span: Memory, along: Lanes, plane: int) -> Lanes:
    return span.number(plane) + along * span.number(_LINE + plane)


def _shading(
    _: Any,
    source: Any,
    target: Any,
    row: Any,
    byte: Any,
    here: Any,
    values: Any,
    along: Any,
    x: Any,
    strength: Any,
) -> Any:
    """Recolour the COUNT pixels at `[row, byte]`, by the span at `here[values]` and `along[x]`."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        def at(array: int, *indices: int) -> Memory:
            kind = signature.args[array]
            made = context.make_array(kind)(context, builder, given[array])
            place = [given[index] for index in indices]
            address = cgutils.get_item_pointer(context, builder, kind, made, place)
            return Memory(builder, address, COUNT)

        share = given[-1]
        with builder.if_else(builder.fcmp_ordered("<", share, share.type(1))) as branches:
            for branch, blended in zip(branches, (True, False), strict=True):
                with branch:
                    planes = partial(_plane, at(4, 5), at(6, 7).floats())
                    blend = Lanes.filled(builder, share, COUNT) if blended else None
                    at(1, 2, 3).put_pixels(shade(at(0, 2, 3).pixels(), planes, blend))

    index = types.intp
    return types.void(source, target, index, index, here, index, along, index, strength), generate


_shade: Any = intrinsic(_shading)


def _rows(
    source: np.ndarray,
    target: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    along: np.ndarray,
    downs: np.ndarray,
    corner: tuple[int, int],
    strength: Any,
) -> None:
    """Render a row for each of `downs`, its place in the grid, from `corner` on.

    Frames are H×3W, and must not overlap. See `cells_of` and `columns` for the rest.
    """
    top, left = corner
    width = starts[-1]
    here, spare = np.empty(2 * _LINE, np.float32), np.zeros((1, 3 * COUNT), np.uint8)
    for y in range(len(downs)):
        band = min(int(downs[y]), GRID - 2)
        down, row = downs[y] - np.float32(band), top + y
        for i in range(_LINE):  # each span's values at its start, and then their steps to its end
            here[i] = cells[band, i] + down * (cells[band + 1, i] - cells[band, i])
        for i in range(_LINE - _WIDE):
            here[_LINE + i] = here[_WIDE + i] - here[i]
        for span in range(GRID - 1):
            x, end, values = starts[span], starts[span + 1], _WIDE * span
            # What overruns a span is written again by the next, but nothing may overrun the row.
            while x < min(end, width - COUNT + 1):
                _shade(source, target, row, 3 * (left + x), here, values, along, x, strength)
                x += COUNT
            if x < end:
                for i in range(3 * (end - x)):
                    spare[0, i] = source[row, 3 * (left + x) + i]
                _shade(spare, spare, 0, 0, here, values, along, x, strength)
                for i in range(3 * (end - x)):
                    target[row, 3 * (left + x) + i] = spare[0, i]


def cells_of(planes: np.ndarray) -> np.ndarray:
    """GRID rows, each with every cell's planes together."""
    cells = np.zeros((GRID, GRID, _WIDE), np.float32)
    cells[..., :PLANES] = planes.transpose(1, 2, 0)
    return cells.reshape(GRID, -1)


@lru_cache(16)
def places(pixels: int) -> np.ndarray:
    """Of each row or column in the grid, from 0 at the first cell's centre."""
    return ((np.arange(pixels) + 0.5) * GRID / pixels - 0.5).clip(0, GRID - 1).astype(np.float32)


@lru_cache(16)
def columns(width: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each span starts, and how far along its span each column is.

    A span lies between two cells' centres, and the outer ones go on to the frame's edge.
    """
    span = np.minimum(np.floor(places(width)), GRID - 2)
    return np.searchsorted(span, np.arange(GRID)), np.pad(places(width) - span, (0, COUNT))


_ROW, _CORNER = types.float32[::1], types.UniTuple(types.intp, 2)
_TARGET, _CELLS, _STARTS = types.uint8[:, ::1], types.float32[:, ::1], types.intp[::1]
_SIGNATURE = types.void(FRAME, _TARGET, _CELLS, _STARTS, _ROW, _ROW, _CORNER, types.float32)
ROWS = Loop(_rows, _SIGNATURE, lanes, rendering)
