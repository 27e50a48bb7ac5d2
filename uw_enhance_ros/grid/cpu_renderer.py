"""The renderer as a Numba kernel, uint8 to uint8, outside the GIL."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID, LUMA, TO_YUV
from uw_enhance_ros.grid.rendering import (
    BLACK,
    BLACK_SLOPE,
    BLOWN,
    BURNT,
    PLANES,
    WHITE,
    WHITE_SLOPE,
)
from uw_enhance_ros.grid.workers import Workers

TILE = 320
"""Columns at a time: two widened rows of the grid then fit the first-level cache."""
SHARE_PIXELS = 150_000
"""Handing fewer pixels than this to another thread costs more than it saves."""
THREADS = min(4, len(os.sched_getaffinity(0)))
"""Four render 4K well within a frame's time, and leave a larger machine's other cores free."""

# Typed constants: one float64 in the inner loop would halve its width.
f32 = np.float32
_WB, _WG, _WR = map(f32, LUMA)
_ONE, _HALF, _TOP, _TINY = f32(1), f32(0.5), f32(255), f32(255e-4)
_BLACK, _WHITE, _PER_BLOWN = f32(255 * BLACK), f32(255 * WHITE), f32(1 / (255 * BLOWN))
_BURNT, _WHITE_SLOPE, _BLACK_SLOPE = f32(255 * BURNT), f32(WHITE_SLOPE), f32(BLACK_SLOPE)
_GREEN_PER_BLUE, _GREEN_PER_RED = -_WB / _WG, -_WR / _WG
_TO_KERNEL = np.eye(PLANES, dtype=f32)
_TO_KERNEL[:12, :12] = np.kron(TO_YUV.numpy(), np.diag([1, 1, 1, 255]))
_TO_KERNEL[12:] *= 255
"""The kernel's planes are in levels, and its rows give Y, B − Y and R − Y."""


@numba.njit(inline="always")
def _at(wide: np.ndarray, plane: int, x: int, down: Any) -> Any:
    return wide[plane * TILE + x] + down * wide[(PLANES + plane) * TILE + x]


@numba.njit(inline="always")
def _row(wide: np.ndarray, plane: int, x: int, down: Any, b: Any, g: Any, r: Any) -> Any:
    total = _at(wide, plane + 3, x, down) + _at(wide, plane, x, down) * b
    return total + _at(wide, plane + 1, x, down) * g + _at(wide, plane + 2, x, down) * r


def _rows(
    source: np.ndarray,
    target: np.ndarray,
    planes: np.ndarray,
    area: tuple[int, int, int, int],
    first: int,
    last: int,
    strength: Any,
) -> None:
    """Render rows `first` to `last` of the area. Frames are H×3W; see _TO_KERNEL."""
    top, bottom, left, right = area
    height, width = bottom - top, right - left
    wide = np.empty(2 * PLANES * TILE, f32)  # a row of the grid, then its step to the next
    across = np.empty(width, f32)  # each column's place in the grid
    for x in range(width):
        across[x] = min(max((x + 0.5) * GRID / width - 0.5, 0.0), GRID - 1.0)
    starts = np.empty(GRID, np.int64)  # the first column past each cell's centre
    for cell in range(GRID):
        starts[cell] = min(((2 * cell + 1) * width + GRID - 1) // (2 * GRID), width)
    starts[0], starts[GRID - 1] = 0, width

    y = first
    while y < last:
        band = min(int(max((y + 0.5) * GRID / height - 0.5, 0.0)), GRID - 2)
        end = ((2 * band + 3) * height + GRID - 1) // (2 * GRID)
        end = last if band == GRID - 2 else min(max(end, y + 1), last)
        for x0 in range(0, width, TILE):
            count = min(TILE, width - x0)
            for cell in range(GRID - 1):
                begin, stop = max(starts[cell], x0), min(starts[cell + 1], x0 + count)
                if begin >= stop:
                    continue
                place = across[begin:stop]
                for plane in range(PLANES):
                    a, b = planes[plane, band, cell], planes[plane, band, cell + 1]
                    da = planes[plane, band + 1, cell] - a
                    db = planes[plane, band + 1, cell + 1] - b
                    base = wide[plane * TILE + begin - x0 :]
                    step = wide[(PLANES + plane) * TILE + begin - x0 :]
                    for x in range(stop - begin):
                        along = place[x] - f32(cell)
                        base[x] = a + along * (b - a)
                        step[x] = da + along * (db - da)

            for row in range(y, end):
                down = f32(min(max((row + 0.5) * GRID / height - 0.5 - band, 0.0), 1.0))
                read = source[top + row, 3 * (left + x0) :]
                write = target[top + row, 3 * (left + x0) :]
                for x in range(count):
                    b, g, r = f32(read[3 * x]), f32(read[3 * x + 1]), f32(read[3 * x + 2])
                    after = _row(wide, 0, x, down, b, g, r)
                    db, dr = _row(wide, 4, x, down, b, g, r), _row(wide, 8, x, down, b, g, r)
                    dg = _GREEN_PER_BLUE * db + _GREEN_PER_RED * dr

                    before = _WB * b + _WG * g + _WR * r
                    toe = min(before, max(before + _at(wide, 12, x, down), _BLACK))
                    toe = max(toe, _TOP - _WHITE_SLOPE * (_TOP - before))
                    shoulder = max(before, min(before + _at(wide, 13, x, down), _WHITE))
                    level = min(max(after, toe), min(shoulder, _BLACK_SLOPE * before))

                    over = max(max(db, dg), max(dr, _TINY))
                    under = -min(min(db, dg), min(dr, -_TINY))
                    ceiling = max(max(b, g), max(r, _BURNT))
                    colour = min((ceiling - level) * under, level * over) / (over * under)
                    colour = min(colour, min((_TOP - min(min(b, g), r)) * _PER_BLOWN, _ONE))

                    ob, og, ored = level + colour * db, level + colour * dg, level + colour * dr
                    if strength < _ONE:
                        ob, og = b + strength * (ob - b), g + strength * (og - g)
                        ored = r + strength * (ored - r)
                    write[3 * x] = np.int32(ob + _HALF)
                    write[3 * x + 1] = np.int32(og + _HALF)
                    write[3 * x + 2] = np.int32(ored + _HALF)
        y = end


@cache
def _compiled() -> Callable[..., None]:
    """Takes seconds the first time after an install; Numba then keeps it on disk."""
    signature = types.void(
        types.Array(types.uint8, 2, "C", readonly=True),
        types.uint8[:, ::1],
        types.float32[:, :, ::1],
        types.UniTuple(types.int64, 4),
        types.int64,
        types.int64,
        types.float32,
    )
    options: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy"}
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
        area.copy_outside(frame, out)
        source, target = frame.reshape(len(frame), -1), out.reshape(len(out), -1)
        levels = (_TO_KERNEL @ coefficients.planes().reshape(PLANES, -1)).reshape(-1, GRID, GRID)
        kernel, bounds = self._kernel, tuple(area)
        shares = min(max(area.height * area.width // SHARE_PIXELS, 1), 2 * THREADS)
        # Shares are taken as threads come free, so a busy second core delays nothing.
        queue = iter(range(shares))

        def work() -> None:
            for share in queue:
                first, last = (area.height * edge // shares for edge in (share, share + 1))
                kernel(source, target, levels, bounds, first, last, strength)

        helping = [self._helpers.submit(work) for _ in range(min(THREADS, shares) - 1)]
        work()
        for helper in helping:
            if not helper.cancel():
                helper.result()  # it is in its last share
        return out

    def close(self) -> None:
        self._helpers.close()
