"""Finding the picture inside black bars."""

import numpy as np

from uw_enhance_ros.grid.area import Area

DARKEST_BAR = 24
"""Video black is 16 when its range was not expanded; compression adds a little."""
TOLERANCE = 4
"""Levels by which compression leaves a bar uneven, away from the picture."""
RINGING, MACROBLOCK = 12, 16
"""Beside the picture, compression disturbs a bar by this many levels, over this many lines."""
SKIPPED = 8
"""One line in this many is read, until the picture is near."""
PROBES = 64
"""Pixels read from each line: enough to outvote a caption."""
WIDEST_BAR = 0.45
"""Of the frame, each side. Upright video in a wide frame has 0.34."""
CAPTION = 0.4
"""The share of a bar's outer line that may be lit; a line of text leaves most of it dark."""
EVEN = 0.9
"""The share of some line near the edge that must be at the bar's level, as dark water is not."""


def picture_area(frame: np.ndarray) -> Area:
    """The part of an H×W×3 uint8 frame that is not letterbox or pillarbox."""
    height, width = frame.shape[:2]
    corners = frame[:: max(height - 1, 1), :: max(width - 1, 1)]
    if corners.max(2).min() > DARKEST_BAR:  # any bar would cover two of them
        return Area(0, height, 0, width)
    top, bottom = _bar(frame), height - _bar(frame[::-1])
    columns = frame[top:bottom].swapaxes(0, 1)
    left, right = _bar(columns), width - _bar(columns[::-1])
    if (top, bottom) == (0, height) and (left, right) != (0, width):
        # Wide pillars can hide a letterbox's edge.
        rows = frame[:, left:right]
        top, bottom = _bar(rows), height - _bar(rows[::-1])
    return Area(top, bottom, left, right)


def _bar(lines: np.ndarray) -> int:
    """How many leading lines are a bar: evenly black but for a caption, with a straight edge.

    The straight edge is what tells a bar from the darkness beyond the lamps.
    """
    probes = lines[: int(len(lines) * WIDEST_BAR), :: max(lines.shape[1] // PROBES, 1)]
    if len(probes) < 4 or np.count_nonzero(probes[0] > DARKEST_BAR) > CAPTION * probes[0].size:
        return 0
    level = int(_medians(_levels(probes[:1]))[0])
    # Every line of a wide bar would take longer to read than the frame takes to sample.
    beyond = SKIPPED * _first_lit(_levels(probes[::SKIPPED]), level) or len(probes)
    first = max(beyond - SKIPPED - MACROBLOCK, 0)
    levels = _levels(probes[first : beyond + 4])
    edge = _first_lit(levels, level)
    nearby = levels[max(edge - MACROBLOCK, 0) : edge]
    if edge == 0 or (nearby <= level + TOLERANCE).sum(1).max() < EVEN * levels.shape[1]:
        return 0
    # Scaling softens the edge, so the step is taken over a few lines.
    before, after = _medians(nearby[-3:].reshape(1, -1))[0], _medians(levels[edge : edge + 4])
    if after.max() - before < RINGING:
        return 0
    return first + edge + int(np.argmax(after > level + (after.max() - level) / 4))


def _levels(pixels: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])


def _first_lit(levels: np.ndarray, bar: int) -> int:
    """The first line that is mostly brighter than a bar of this level; 0 if none is."""
    return int(np.argmax((levels > bar + RINGING).sum(1) > levels.shape[1] / 2))


def _medians(lines: np.ndarray) -> np.ndarray:
    return np.sort(lines)[:, lines.shape[1] // 2].astype(int)
