"""The baseline as a model."""

import cv2
import numpy as np

from uw_enhance_ros.models.base import OpenCVModel
from uw_enhance_ros.models.baseline import baseline, equalised

LEAST_SIDE = 512
"""OpenCV shares the clipped part of a histogram out unevenly, by up to 128 counts. In smaller
pictures that is much of a tile, and a faint mark can swing its brightness."""


class CLAHE(OpenCVModel):
    summary = "classical: grey world, then CLAHE on lightness (the baseline)"
    side = 128

    def translate(self, picture: np.ndarray) -> np.ndarray:
        return baseline((picture * 255).round().astype(np.uint8), _steady) / np.float32(255)


def _steady(lightness: np.ndarray) -> np.ndarray:
    times = max(LEAST_SIDE // max(lightness.shape), 1)
    large = equalised(
        cv2.resize(lightness, None, fx=times, fy=times, interpolation=cv2.INTER_NEAREST)
    )
    return cv2.resize(large, lightness.shape[::-1], interpolation=cv2.INTER_AREA)
