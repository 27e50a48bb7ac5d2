"""What becomes of faint marks, and of noise where there is nothing to see."""

import numpy as np

from uw_enhance_ros.evaluation.figures import Figures, band, grey, ratio
from uw_enhance_ros.evaluation.methods import Method

DEPTH = 8
"""Levels: a scratch that can only just be seen."""
ROWS = np.s_[7::23]
"""Where lines are drawn: a prime step, which falls on every part of a grid's cells."""


def marks(enhance: Method, picture: np.ndarray, lamplit: bool, murky: bool) -> Figures:
    """The gain on dark and on bright lines one pixel wide, wherever there is room for both."""
    under = grey(picture)[ROWS] if len(picture) > ROWS.start else np.empty((0, picture.shape[1]))
    room = (under >= 2 * DEPTH) & (picture[ROWS].max(2) <= 240)
    if not room.any():
        return {}
    plain, each = grey(enhance(picture).image)[ROWS], []
    for depth in (-DEPTH, DEPTH):
        marked = picture.copy()
        marked[ROWS] = (picture[ROWS] + depth * room[..., None]).clip(0, 255)
        shown = grey(enhance(marked).image)[ROWS] - plain
        each.append(shown[room] / (grey(marked)[ROWS] - under)[room])
    gains = np.stack(each)
    figures = {"mark_gain_least": float(np.percentile(gains, 1))}
    if lamplit:
        figures["mark_gain_median"] = float(np.median(gains))
    if murky:  # where the subject is, and headroom is short
        brightest = under[room] >= np.percentile(under[room], 98)
        figures["mark_gain_on_brightest_least"] = float(np.median(gains[:, brightest]))
    return figures


def noise_gain(enhance: Method, water: np.ndarray) -> Figures:
    after, before = (band(p, 0.5, 2).std() for p in (enhance(water).image, water))
    return {"empty_noise_gain": ratio(after, before)}
