"""Rendering on the CPU, uint8 to uint8, outside the GIL."""

import os
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import chain, pairwise

import numpy as np

from uw_enhance_ros.grid import kernel
from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients, Finish
from uw_enhance_ros.grid.workers import Workers

SHARE_PIXELS = 20_000
"""Handing fewer pixels than this to another thread costs more than it saves."""
THREADS = min(4, len(os.sched_getaffinity(0)))
"""Four render 4K well within a frame's time, and leave a larger machine's other cores free."""
_Share = tuple[int, np.ndarray]
"""The first of some rows, and their places in the grid."""


class CpuRenderer:
    """Shares a large frame's rows between the calling thread and its own."""

    def __init__(self) -> None:
        self._rows = kernel.ROWS.run
        self._helpers = Workers(THREADS - 1, "uw-render")

    def begin(self, frame: np.ndarray) -> Finish:
        return partial(self, frame)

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
        source, target = frame.reshape(len(frame), -1), out.reshape(len(out), -1)
        rows, cells = self._rows, kernel.cells_of(coefficients.planes())
        columns, (*shares, last) = kernel.columns(area.width), _shares(area.height, area.width)
        queue = iter(shares)  # taken as threads come free, so a busy second core delays nothing

        def work(some: Iterable[_Share] = queue) -> None:
            for first, downs in some:
                corner = area.top + first, area.left
                rows(source, target, cells, *columns, downs, corner, strength)

        helping = [self._helpers.submit(work) for _ in range(min(THREADS - 1, len(shares) // 2))]
        area.copy_outside(frame, out)
        work(chain(queue, [last]))  # so it seldom ends first, and has to be woken
        for helper in helping:
            if not helper.cancel():
                helper.result()  # it is in its last share
        return out

    def close(self) -> None:
        self._helpers.close()


@lru_cache(16)
def _shares(height: int, width: int) -> list[_Share]:
    """They shrink, so that the threads end together."""
    edges = [height]
    while edges[-1]:
        count = max((height - edges[-1]) // (2 * THREADS - 1), SHARE_PIXELS // width + 1)
        edges.append(max(edges[-1] - count, 0))
    return [(first, kernel.places(height)[first:end]) for first, end in pairwise(edges[::-1])]
