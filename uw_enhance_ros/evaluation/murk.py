"""How much of a real scene comes back, from photographs of it in ever murkier water."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.evaluation.colour import colour_error
from uw_enhance_ros.evaluation.figures import Figures, band, grey
from uw_enhance_ros.evaluation.footage import Case, same_size
from uw_enhance_ros.evaluation.methods import Method

# Photographs are chosen by the share of the clear one's contrast that is left in them.
OPAQUE = 0.03
"""Below this there is only lighting and rounding."""
RECOVERABLE = 0.05
"""From this, a gain of 20 would restore it all."""
HARD_TO_TRACK = 0.15
DISCOLOURED = 0.55
"""With more, the camera's own colours are nearly right."""
FEATURES = 2000
SAME_PLACE = 4
"""Pixels. The camera is fixed, so a true match has not moved."""


class Photograph(NamedTuple):
    picture: np.ndarray
    clear: np.ndarray
    contrast_left: float


def photographs(series: list[Case]) -> Iterator[Photograph]:
    """The first of the series is the clear one."""
    if not series:
        return
    clear = series[0].picture()
    if (contrast := band(clear).std()) < 0.01:
        raise DataError(f"{series[0].source} is blank; a series starts with its clear photograph")
    for case in series:
        picture = same_size(clear, case.picture(), case.source)
        yield Photograph(picture, clear, float(band(picture).std() / contrast))


def murk(enhance: Method, series: list[Case]) -> Iterator[Figures]:
    for picture, clear, left in photographs(series):
        output = enhance(picture).image
        restored = band(output).std() / band(clear).std()
        if left >= RECOVERABLE:
            yield {"murk_contrast_least": restored}
        yield {"murk_contrast_most": restored}
        if RECOVERABLE <= left <= DISCOLOURED:
            yield {"murk_colour_error": colour_error(output, clear)}
        if OPAQUE <= left <= HARD_TO_TRACK:
            yield {"murk_orb_matches": _true_matches(output, clear)}


def _true_matches(picture: np.ndarray, clear: np.ndarray) -> int:
    places, descriptors = [], []
    for each in (picture, clear):
        levels = grey(each).astype(np.uint8)
        corners, described = cv2.ORB.create(FEATURES).detectAndCompute(levels, np.ones_like(levels))
        if not corners:
            return 0
        places.append(np.array([corner.pt for corner in corners]))
        descriptors.append(described)
    mutual = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(descriptors[0], descriptors[1])
    moves = [places[0][match.queryIdx] - places[1][match.trainIdx] for match in mutual]
    return sum(int(np.linalg.norm(move) < SAME_PLACE) for move in moves)
