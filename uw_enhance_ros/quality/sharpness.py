"""How sharp the strongest edges are, in the direction in which they are softest."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.quality.picture import GatePicture

SMEARS = (np.ones((1, 7)) / 7, np.ones((7, 1)) / 7, np.eye(5) / 5, np.eye(5)[::-1] / 5)
"""About 7 pixels long: across, down, and along each diagonal."""
LEAST_SHARE = 0.25
"""Of the steepest direction's slope. Along a pipe or a pile there are no edges to judge."""


class Edges(NamedTuple):
    sharpness: float
    """How much steeper they are than once smeared: 0.3 to 1.5 in focus, and near 0 if blurred.
    Haze scales both alike."""
    slope: float
    """Levels a pixel."""


def edges(picture: GatePicture) -> Edges:
    levels: np.ndarray = cv2.GaussianBlur(picture.levels, (3, 3), 0)
    levels -= cv2.blur(levels, (25, 25))  # a lamp's glow is no edge
    across, down = (cv2.Sobel(levels, -1, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1)))
    slopes = across, down, (across + down) * 0.5**0.5, (across - down) * 0.5**0.5
    inside = cv2.erode(picture.seen, np.ones((9, 9), np.uint8))
    count = max(cv2.countNonZero(inside), 1)

    def steepest(slope: np.ndarray) -> float:
        """The fourth power lets edges outweigh noise."""
        return (cv2.norm(slope * slope, cv2.NORM_L2SQR, inside) / count) ** 0.25

    own = np.array([steepest(slope) for slope in slopes])
    smeared = np.array(
        [steepest(cv2.filter2D(s, -1, smear)) for s, smear in zip(slopes, SMEARS, strict=True)]
    )
    if smeared.max() < 0.01:
        return Edges(math.nan, 0)
    judged = smeared >= LEAST_SHARE * smeared.max()
    return Edges(max(float((own[judged] / smeared[judged]).min()) - 1, 0), float(smeared.mean()))
