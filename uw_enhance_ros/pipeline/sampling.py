"""The one look that every frame gets before it is rendered."""

from functools import lru_cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.compiling import FRAME, Loop
from uw_enhance_ros.grid.correction import GRID

SAMPLE = 256
"""Pixels a side: twice the largest thumbnail, so that each of its pixels is an average."""
GLARE = 240
"""A pixel this bright in every channel is a lamp or a caption, and says nothing of the water."""
CELL = SAMPLE // GRID
_SHOWN = np.zeros((SAMPLE, SAMPLE), np.uint8)
_TAPS, _BYTES = types.uint32[:, ::1], types.uint8[:, ::1]
_PIXELS = types.uint64[:]
_SIGNATURE = types.void(
    FRAME, _TAPS, _TAPS, _BYTES, types.uint16[::1], _PIXELS, _PIXELS, _BYTES, types.uint64[:, ::1]
)
# A pixel is worked on as one word: blue, green, red and a count, in 16 bits each.
_EACH = 0x1_0001_0001
_HALF, _LEVELS, _TO_NINTH_BIT = (np.uint64(_EACH * n) for n in (128, 255, 256 - GLARE))
_NINTH_BIT, _COUNTED = np.uint64(_EACH * 256), np.uint64(1 << 48)
_NONE, _8, _16 = map(np.uint64, (0, 8, 16))


def sampled(
    frame: np.ndarray, area: Area, ignored: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """A SAMPLE×SAMPLE×3 bilinear sample of `area`, since averaging it all would cost more than
    rendering; and GRID×GRID×4: each cell's sums of blue, green, red and 1, over the pixels that
    are neither glare nor `ignored`."""
    sample = np.empty((SAMPLE, SAMPLE, 3), np.uint8)
    sums = np.zeros((GRID, GRID, 4), np.uint16)
    blend = np.zeros(3 * (SAMPLE + frame.shape[1]) + 2, np.uint16)
    _SAMPLE.run(
        np.ascontiguousarray(frame).reshape(len(frame), -1),
        _taps(area.top, area.height),
        _taps(area.left, area.width),
        _SHOWN if ignored is None else ignored,
        blend,
        np.ndarray(frame.shape[1], np.uint64, blend, 6 * SAMPLE + 2, strides=(6,)),
        np.ndarray(SAMPLE, np.uint64, blend, strides=(6,)),
        sample.reshape(SAMPLE, -1),
        sums.view(np.uint64)[..., 0],
    )
    return sample, sums


@lru_cache(16)
def _taps(start: int, length: int) -> np.ndarray:
    """3×SAMPLE: the two lines that each sample lies between, and the second's weight of 16."""
    places = start + ((np.arange(SAMPLE) + 0.5) * length / SAMPLE - 0.5).clip(0, length - 1)
    first = np.floor(places)
    return np.array([first, np.ceil(places), np.rint(16 * (places - first))], np.uint32)


def _fetching(_: Any, row: Any, byte: Any) -> Any:
    """Have the processor start to read a row's byte."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        data = context.make_array(row)(context, builder, given[0]).data
        address, word = builder.gep(data, given[1:]), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(prefetch, [address, word(0), word(3), word(1)])

    return types.void(row, byte), generate


_fetch: Any = intrinsic(_fetching)


def _sample(
    frame: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    ignored: np.ndarray,
    blend: np.ndarray,
    pixels: np.ndarray,
    taken: np.ndarray,
    sample: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`blend` is room for a row of the sample and one of the frame. `taken` and `pixels` are the
    same memory, as a word a pixel. The loops are apart so that all but one work on vectors."""
    between, words = blend[3 * SAMPLE + 1 :], np.empty(SAMPLE, np.uint64)
    totals = np.zeros(SAMPLE, np.uint64)
    for y in range(SAMPLE):
        upper, lower, down = frame[rows[0, y]], frame[rows[1, y]], np.uint16(rows[2, y])
        for i in range(len(upper)):
            between[i] = upper[i] * (16 - down) + lower[i] * down
        coming = min(y + 1, SAMPLE - 1)
        upper, lower = frame[rows[0, coming]], frame[rows[1, coming]]
        for x in range(SAMPLE):
            _fetch(upper, 3 * columns[0, x])  # or most of the time goes in waiting for memory
            _fetch(lower, 3 * columns[0, x])
            along = np.uint64(columns[2, x])
            mixed = pixels[columns[0, x]] * (_16 - along) + pixels[columns[1, x]] * along
            taken[x] = words[x] = (mixed + _HALF) >> _8
        levels, hidden = sample[y], ignored[y]
        for i in range(3 * SAMPLE):
            levels[i] = blend[i]
        for x in range(SAMPLE):
            pixel = words[x] & _LEVELS
            counts = ((pixel + _TO_NINTH_BIT) & _NINTH_BIT != _NINTH_BIT) & (hidden[x] == 0)
            totals[x] += pixel + _COUNTED if counts else _NONE
        if y % CELL == CELL - 1:
            for x in range(SAMPLE):
                sums[y // CELL, x // CELL] += totals[x]
                totals[x] = _NONE


_SAMPLE = Loop(_sample, _SIGNATURE)
