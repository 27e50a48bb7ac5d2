"""Long edges, which solid things have and particles, noise and glow do not."""

import math

import cv2
import numpy as np

from uw_enhance_ros.quality.picture import SIDE, GatePicture, grown, sized_like, typical

SHORTEST = 0.36 * SIDE
"""Pixels from end to end, about a quarter of the frame's width. Snow, its streaks and passing
fish are shorter."""
SHORTEST_LINE = 0.55 * SIDE
"""Longer, since a particle near the lens leaves a thin streak."""
ABOVE_CLUTTER = 3.5
"""Times the fine detail around. Noise and snow pass this too seldom to join up."""
FAINTEST = 0.25
"""Levels a pixel: the slope of a step of about 1.5 levels. Rounding alone makes steps of 1."""
LINE_ABOVE_CLUTTER = 2
"""Lower, since a net is its own clutter. Noise and snow pass this at under 1 pixel in 4, and would
have to at 2 in 5 to join up."""
FAINTEST_LINE = 1.5
"""Levels."""
TERRACE_SLOPE = 0.22
"""The slope of a step of one level (0.17), and a margin."""
GLOW = 0.35
"""The share of a broad slope by which it can bend, as where a lamp's glow clips."""
REACH = 4
"""Pixels, at half size, on each side of an edge that are taken to be in view."""


def outlines(picture: GatePicture) -> np.ndarray:
    """Which cells lie on or beside a long edge or line."""
    fine = np.abs(picture.octaves[1])
    terraces, seen = sized_like(picture.terraces, fine), sized_like(picture.seen, fine) == 255
    # What was filled in is smooth, and would make the parts beside it seem quiet.
    clutter = typical(np.where(seen, fine, np.median(fine[::4, ::4][seen[::4, ::4]])), 41)
    floor = np.maximum(TERRACE_SLOPE * terraces, FAINTEST)
    found = _long((_slope(picture) > np.maximum(ABOVE_CLUTTER * clutter, floor)) & seen, SHORTEST)
    # Ropes, nets and seams are too thin to have edges.
    levels = cv2.pyrDown(picture.speckled)
    standing = levels - cv2.medianBlur(levels, 5)
    needed = np.maximum(LINE_ABOVE_CLUTTER * clutter, np.maximum(terraces, FAINTEST_LINE))
    for line in (standing > needed, standing < -needed):
        found |= _long(line & seen, SHORTEST_LINE)
    return picture.cells(grown(found, REACH)) > 127


def _slope(picture: GatePicture) -> np.ndarray:
    """Levels a pixel at half size, net of the glow's."""
    levels = cv2.GaussianBlur(cv2.medianBlur(picture.half, 5), (3, 3), 0)
    across, down = (cv2.Sobel(levels, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    broad_across, broad_down = cv2.blur(across, (13, 13)), cv2.blur(down, (13, 13))
    slope = _length(across - broad_across, down - broad_down)
    return slope - GLOW * _length(broad_across, broad_down)


def _long(marked: np.ndarray, shortest: float) -> np.ndarray:
    """A uint8 mask of the connected parts of a half-size map that reach this far, filled."""
    long = np.zeros(marked.shape, np.uint8)
    for part in cv2.findContours(marked.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if 2 * math.hypot(*cv2.boundingRect(part)[2:]) >= shortest:
            cv2.fillPoly(long, [part], (255,))
    return long


def _length(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """cv2.magnitude's rounding depends on where in memory an array lies, and np.hypot is slow."""
    return np.sqrt(across * across + down * down)
