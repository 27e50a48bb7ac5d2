"""The baseline, as ROV teams write it: grey world, then CLAHE on lightness."""

from collections.abc import Callable

import cv2
import numpy as np


def grey_world(frame: np.ndarray) -> np.ndarray:
    """Scale the channels of an H×W×3 picture to the same mean."""
    means = np.maximum(cv2.mean(frame)[:3], 1e-3)
    return cv2.transform(frame, np.diag(means.mean() / means))


def equalised(lightness: np.ndarray) -> np.ndarray:
    return cv2.createCLAHE(2.0, (8, 8)).apply(lightness)


def baseline(
    frame: np.ndarray, equalise: Callable[[np.ndarray], np.ndarray] = equalised
) -> np.ndarray:
    """H×W×3 uint8 BGR in and out."""
    lab = cv2.cvtColor(grey_world(frame), cv2.COLOR_BGR2Lab)
    lightness = equalise(cv2.extractChannel(lab, 0))
    return cv2.cvtColor(cv2.insertChannel(lightness, lab, 0), cv2.COLOR_Lab2BGR)
