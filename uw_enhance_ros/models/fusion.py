"""Colour balance and multi-scale fusion (Ancuti et al. 2018)."""

import math

import cv2
import numpy as np

from uw_enhance_ros.models.base import OpenCVModel
from uw_enhance_ros.models.baseline import grey_world

GAMMA = 2.0
REGULARISER = 0.1
"""Keeps each input's share of a pixel above zero."""


class Fusion(OpenCVModel):
    summary = "classical: fuses a gamma-corrected and a sharpened copy of the balanced picture"

    def translate(self, picture: np.ndarray) -> np.ndarray:
        balanced = _balanced(picture)
        inputs = balanced**GAMMA, _sharpened(balanced)
        weights = [_weight(image) + REGULARISER for image in inputs]
        levels = max(int(math.log2(min(picture.shape[:2]))) - 2, 1)
        return _blended(*inputs, weights[0] / (weights[0] + weights[1]), levels)


def _balanced(picture: np.ndarray) -> np.ndarray:
    """Lend red some of green's signal, which survives the water, before grey world."""
    blue, green, red = cv2.split(picture)
    red = red + max(green.mean() - red.mean(), 0) * (1 - red) * green
    return grey_world(cv2.merge([blue, green, red])).clip(0, 1)


def _sharpened(picture: np.ndarray) -> np.ndarray:
    """Normalised unsharp masking."""
    detail = picture - cv2.GaussianBlur(picture, (0, 0), max(picture.shape) / 32)
    return (picture + (detail - detail.min()) / max(np.ptp(detail), 1e-3)) / 2


def _weight(picture: np.ndarray) -> np.ndarray:
    """Laplacian contrast, plus saliency, plus saturation."""
    luminance = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
    lab = cv2.cvtColor(cv2.GaussianBlur(picture, (5, 5), 0), cv2.COLOR_BGR2Lab) / 100
    saliency = np.linalg.norm(lab - lab.mean((0, 1)), axis=2)
    saturation = np.sqrt(np.square(picture - luminance[..., None]).mean(2))
    return np.abs(cv2.Laplacian(luminance, -1)) + saliency + saturation


def _blended(first: np.ndarray, second: np.ndarray, share: np.ndarray, levels: int) -> np.ndarray:
    """Laplacian pyramids mixed by the Gaussian pyramid of the first one's `share`."""
    difference = first - second
    if levels == 0:
        return second + share[..., None] * difference
    size = share.shape[::-1]
    small = cv2.pyrDown(difference)
    coarse = _blended(small, np.zeros_like(small), cv2.pyrDown(share), levels - 1)
    detail = difference - cv2.pyrUp(small, dstsize=size)
    return second + share[..., None] * detail + cv2.pyrUp(coarse, dstsize=size)
