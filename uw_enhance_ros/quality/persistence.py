"""What stays put between frames: a surface moves as one piece, and snow and noise do not."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.quality.picture import GatePicture, typical

BASELINE = 0.18
"""Seconds between the frames that are compared: enough for particles at different ranges to slide
past each other, and just under the node's slowest period."""
WINDOW = 21
"""Pixels a side, at half size. Unrelated detail correlates by under 0.3 over this many."""


class Match(NamedTuple):
    """Maps with one value a cell."""

    correlation: np.ndarray
    """Of the fine detail with the earlier frame's, once aligned."""
    travel: np.ndarray
    """Pixels."""


class Persistence:
    """Matches one unbroken run of frames, at the same pace whatever their rate."""

    def __init__(self) -> None:
        self._pair: deque[GatePicture] = deque(maxlen=2)
        self._time = -math.inf
        self._match: Match | None = None

    def add(self, picture: GatePicture, time: float) -> None:
        if time - self._time >= BASELINE:
            self._pair.append(picture)
            self._time, self._match = time, None

    def match(self) -> Match | None:
        """The latest, if the run is long enough to have one. It is worked out when asked for."""
        if self._match is None and len(self._pair) == 2:
            self._match = _match(*self._pair)
        return self._match


def _match(earlier: GatePicture, picture: GatePicture) -> Match:
    before, after = _evened(earlier.half), _evened(picture.half)

    def aligned(shift: np.ndarray) -> Match:
        places = _places(before, after, shift)
        now, then = picture.octaves[1], _moved(earlier.octaves[1], places)
        shared, own, other = (
            picture.cells(cv2.blur(product, (WINDOW, WINDOW)))
            for product in (now * then, now * now, then * then)
        )
        correlation = shared / np.sqrt(np.maximum(own * other, 1e-6))
        centres = picture.cells(places)
        # What has only just come into the frame is taken to be like the rest.
        known = ((centres >= 0) & (centres < after.shape[::-1])).all(2)
        correlation[~known] = np.median(correlation[known]) if known.any() else 0
        return Match(correlation, 2 * np.linalg.norm(centres - picture.cells(_grid(after)), axis=2))

    # Flow follows only a few pixels, so it also starts from the picture's main movement. That may
    # be the vehicle's, or the snow's drift in front of a surface that is still.
    window = cv2.createHanningWindow(after.shape[::-1], cv2.CV_32F)
    main = np.nan_to_num(cv2.phaseCorrelate(after.copy(), before.copy(), window)[0]).round()
    still = aligned(np.zeros(2))
    if np.abs(main).max() <= 1:
        return still
    moving = aligned(main)
    better = (still.correlation > moving.correlation) | (still.correlation > 0.5)
    return Match(*(np.where(better, *maps) for maps in zip(still, moving, strict=True)))


def _places(before: np.ndarray, after: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """H×W×2: the x and y in `before` of each pixel of `after`."""
    places = _grid(after) + shift.astype(np.float32)
    follower = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    follower.setFinestScale(1)
    first, second = (cv2.convertScaleAbs(v, None, 20, 128) for v in (after, _moved(before, places)))
    # Smoothed, or it would follow each particle.
    return places + cv2.blur(follower.calc(first, second, np.zeros_like(places)), (15, 15))


def _grid(like: np.ndarray) -> np.ndarray:
    return cv2.merge(list(np.indices(like.shape, np.float32)[::-1]))


def _moved(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    x, y = cv2.split(places)
    return cv2.remap(values, x, y, cv2.INTER_LINEAR)


def _evened(levels: np.ndarray) -> np.ndarray:
    """Detail in units of its usual size, so that faint parts are followed as well as strong."""
    detail = levels - cv2.blur(levels, (15, 15))
    return np.clip(detail / (typical(np.abs(detail), WINDOW) + 0.1), -6, 6)
