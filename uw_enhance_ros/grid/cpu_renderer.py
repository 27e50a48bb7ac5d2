"""Rendering on the CPU, uint8 to uint8, outside the GIL."""

import os
from functools import lru_cache

import numpy as np

from uw_enhance_ros.grid import kernel
from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.workers import Workers

SHARE_PIXELS = 15_000
"""Handing fewer pixels than this to another thread costs more than it saves."""
THREADS = min(4, len(os.sched_getaffinity(0)))
"""Four render 4K well within a frame's time, and leave a larger machine's other cores free."""


class CpuRenderer:
    """Shares a large frame's rows between the calling thread and its own."""

    def __init__(self) -> None:
        self._rows = kernel.ROWS.run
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
        source, target = frame.reshape(len(frame), -1), out.reshape(len(out), -1)
        rows, spans = self._rows, kernel.spans_of(coefficients.planes())
        columns, shares = kernel.columns(area.width), _shares(area.height, area.width)
        queue = iter(shares)  # taken as threads come free, so a busy second core delays nothing

        def work() -> None:
            for first, downs in queue:
                rows(
                    source, target, spans, *columns, downs, (area.top + first, area.left), strength
                )

        helping = [self._helpers.submit(work) for _ in range(min(THREADS, len(shares)) - 1)]
        area.copy_outside(frame, out)
        work()
        for helper in helping:
            if not helper.cancel():
                helper.result()  # it is in its last share
        return out

    def close(self) -> None:
        self._helpers.close()


@lru_cache(16)
def _shares(height: int, width: int) -> list[tuple[int, np.ndarray]]:
    """Each one's first row, and its rows' places. They shrink, so that threads end together."""
    shares, first = [], 0
    while first < height:
        count = max((height - first) // (2 * THREADS), SHARE_PIXELS // width + 1)
        shares.append((first, kernel.places(height)[first : first + count]))
        first += count
    return shares
