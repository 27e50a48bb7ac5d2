"""Whether the picture is steady when the light is not, on short videos made from one picture."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from uw_enhance_ros.evaluation.figures import Figures, ratio
from uw_enhance_ros.evaluation.methods import Method

SIZE = (480, 270)
RATE = 30
FLICKER_HZ, FLICKER_DEPTHS = 5, (0.03, 0.08)
"""As when a dimmed lamp beats against the shutter."""
SETTLING = 12
"""Frames of flicker that are not counted."""
RAMP = np.concatenate([np.full(5, 0.75), np.linspace(0.75, 1, 11), np.ones(29)])
"""Exposure, frame by frame: up by a third in a third of a second, then a second's rest."""
LAMPS = ((255, 255, 255), (235, 235, 235), (225, 250, 255), (255, 245, 200))
"""White, grey, warm and cold, as BGR."""
LAMP_CENTRE, LAMP_RADIUS = (45, 35), 24
FAR_FROM_LAMP = np.s_[110:, 190:]


def steadiness(enhance: Method, pictures: Iterable[np.ndarray]) -> Iterator[Figures]:
    pulls = []
    for picture in pictures:
        small = cv2.resize(picture, SIZE, interpolation=cv2.INTER_AREA)
        yield from _flicker(enhance, small)
        yield _ramp(enhance, small)
        pulls.append(_lamp_pulls(enhance, small))
    if pulls:
        yield {"lamp_pull_worst_colour": np.mean(pulls, 0).max()}


def _flicker(enhance: Method, picture: np.ndarray) -> Iterator[Figures]:
    wave = np.sin(2 * np.pi * FLICKER_HZ / RATE * np.arange(3 * SETTLING))
    for depth in FLICKER_DEPTHS:
        given, shown = _mean_levels(enhance, picture, 1 + depth * wave)[:, SETTLING:]
        yield {"lamp_flicker_gain_worst": ratio(shown.std(), given.std())}


def _ramp(enhance: Method, picture: np.ndarray) -> Figures:
    shown, at_rest = _mean_levels(enhance, picture, RAMP)[1], enhance(picture).image.mean()
    return {
        "exposure_overshoot_worst": max(shown.max() - max(shown[0], at_rest), 0),
        "exposure_error_after_1s_worst": abs(shown[-1] - at_rest),
    }


def _lamp_pulls(enhance: Method, picture: np.ndarray) -> list[float]:
    plain = enhance(picture).image
    lit = (cv2.circle(picture.copy(), LAMP_CENTRE, LAMP_RADIUS, lamp, -1) for lamp in LAMPS)
    return [float(cv2.absdiff(enhance(each).image, plain)[FAR_FROM_LAMP].mean()) for each in lit]


def _mean_levels(enhance: Method, picture: np.ndarray, exposures: np.ndarray) -> np.ndarray:
    """2×N: of each frame that goes in, and of each that comes out."""
    levels = []
    with enhance.twin() as fresh:
        for number, exposure in enumerate(exposures):
            frame = cv2.convertScaleAbs(picture, alpha=exposure)
            levels.append((frame.mean(), fresh(frame, 1 + number / RATE).image.mean()))
    return np.transpose(levels)
