"""The renderer as a Numba kernel, uint8 to uint8, outside the GIL."""

import os
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.lanes import COUNT, Lanes, Memory
from uw_enhance_ros.grid.rendering import PLANES, shade
from uw_enhance_ros.grid.workers import Workers

SHARE_PIXELS = 150_000
"""Handing fewer pixels than this to another thread costs more than it saves."""
THREADS = min(4, len(os.sched_getaffinity(0)))
"""Four render 4K well within a frame's time, and leave a larger machine's other cores free."""


_WIDE = 16
"""PLANES, rounded up to whole vectors."""


def _plane(span: Memory, along: Lanes, plane: int) -> Lanes:
    return span.number(plane) + along * span.number(_WIDE + plane)


@intrinsic
def _shade(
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
            return Memory(builder, cgutils.get_item_pointer(context, builder, kind, made, place))

        share = given[-1]
        with builder.if_else(builder.fcmp_ordered("<", share, share.type(1))) as branches:
            for branch, blended in zip(branches, (True, False), strict=True):
                with branch:
                    planes = partial(_plane, at(4, 5), at(6, 7).floats())
                    blend = Lanes.filled(builder, share) if blended else None
                    at(1, 2, 3).put_pixels(shade(at(0, 2, 3).pixels(), planes, blend))

    index = types.intp
    return types.void(source, target, index, index, here, index, along, index, strength), generate


def _rows(
    source: np.ndarray,
    target: np.ndarray,
    spans: np.ndarray,
    starts: np.ndarray,
    along: np.ndarray,
    downs: np.ndarray,
    corner: tuple[int, int],
    strength: Any,
) -> None:
    """Render a row for each of `downs`, its place in the grid, from `corner` on.

    Frames are H×3W, and must not overlap. See `_spans` and `_columns` for the rest.
    """
    top, left = corner
    width = starts[-1]
    here, spare = np.empty(spans.shape[1], np.float32), np.zeros((1, 3 * COUNT), np.uint8)
    for y in range(len(downs)):
        band = min(int(downs[y]), GRID - 2)
        down, row = downs[y] - np.float32(band), top + y
        for i in range(len(here)):
            here[i] = spans[band, i] + down * (spans[band + 1, i] - spans[band, i])
        for span in range(GRID - 1):
            x, end, values = starts[span], starts[span + 1], 2 * _WIDE * span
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


def _spans(planes: np.ndarray) -> np.ndarray:
    """GRID rows, each with every span's values at its start, and then their steps to its end."""
    spans = np.zeros((GRID, GRID - 1, 2, _WIDE), np.float32)
    cells = planes.transpose(1, 2, 0)
    spans[:, :, 0, :PLANES], spans[:, :, 1, :PLANES] = cells[:, :-1], cells[:, 1:] - cells[:, :-1]
    return spans.reshape(GRID, -1)


@lru_cache(16)
def _places(pixels: int) -> np.ndarray:
    """Of each row or column in the grid, from 0 at the first cell's centre."""
    return ((np.arange(pixels) + 0.5) * GRID / pixels - 0.5).clip(0, GRID - 1).astype(np.float32)


@lru_cache(16)
def _columns(width: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each span starts, and how far along its span each column is.

    A span lies between two cells' centres, and the outer ones go on to the frame's edge.
    """
    span = np.minimum(np.floor(_places(width)), GRID - 2)
    return np.searchsorted(span, np.arange(GRID)), np.pad(_places(width) - span, (0, COUNT))


@cache
def _compiled() -> Callable[..., None]:
    """Takes seconds the first time after an install; Numba then keeps it on disk."""
    signature = types.void(
        types.Array(types.uint8, 2, "C", readonly=True),
        types.uint8[:, ::1],
        types.float32[:, ::1],
        types.intp[::1],
        types.float32[::1],
        types.float32[::1],
        types.UniTuple(types.intp, 2),
        types.float32,
    )
    options: dict[str, Any] = {"nogil": True, "fastmath": {"contract"}, "error_model": "numpy"}
    try:
        return numba.njit(signature, cache=True, **options)(_rows)
    except (RuntimeError, OSError):  # nowhere to keep a cache: read-only install and home
        return numba.njit(signature, **options)(_rows)


class CpuRenderer:
    """Shares a large frame's rows between the calling thread and its own."""

    def __init__(self) -> None:
        self._kernel = _compiled()
        self._helpers = Workers(THREADS - 1, "uw-render")

    def __call__(
        self,
        frame: np.ndarray,
        coefficients: Coefficients,
        area: Area,
        strength: float,
        out: np.ndarray | None,
    ) -> np.ndarray:
        """Render `area` of a contiguous H×W×3 uint8 BGR frame, and copy the rest."""
        out = np.empty_like(frame) if out is None else out
        frame = frame.copy() if np.may_share_memory(frame, out) else frame
        area.copy_outside(frame, out)
        source, target = frame.reshape(len(frame), -1), out.reshape(len(out), -1)
        kernel, spans = self._kernel, _spans(coefficients.planes())
        columns, downs = _columns(area.width), _places(area.height)
        shares = min(max(area.height * area.width // SHARE_PIXELS, 1), 2 * THREADS)
        # Shares are taken as threads come free, so a busy second core delays nothing.
        queue = iter(range(shares))

        def work() -> None:
            for share in queue:
                first, last = (area.height * edge // shares for edge in (share, share + 1))
                corner = area.top + first, area.left
                kernel(source, target, spans, *columns, downs[first:last], corner, strength)

        helping = [self._helpers.submit(work) for _ in range(min(THREADS, shares) - 1)]
        work()
        for helper in helping:
            if not helper.cancel():
                helper.result()  # it is in its last share
        return out

    def close(self) -> None:
        self._helpers.close()
