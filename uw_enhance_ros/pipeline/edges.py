"""Putting a coarse map's edges on the picture's: He et al.'s guided filter, in colour."""

import cv2
import numpy as np

from uw_enhance_ros.pipeline.view import View

COARSE, FINE = 32, 128
"""Sides at which the map is explained by colour, and at which it is then drawn."""
FAINT = 1.5 / 255
"""Differences of colour under this are noise, and explain nothing."""
_WINDOW = np.ones((3, 3), np.uint8)
_MEAN = cv2.blur(np.eye(COARSE, dtype=np.float32), (1, 3), borderType=cv2.BORDER_REFLECT)
"""On both sides of a plane, it gives the mean in each window."""
_RIDGE = np.float32(FAINT**2) * np.eye(3, dtype=np.float32)[..., None, None]


def sharpened(transmission: np.ndarray, view: View) -> np.ndarray:
    """A FINE×FINE float32 map from a smaller one."""
    guide = view.thumbnail(FINE, with_glare=True)
    colours = cv2.resize(guide, (COARSE, COARSE), interpolation=cv2.INTER_AREA)
    transmission = cv2.resize(transmission, (COARSE, COARSE))
    both = np.stack([*cv2.split(colours), transmission])
    means = _MEAN @ both @ _MEAN
    covariance = _MEAN @ (both[:3, None] * both) @ _MEAN - means[:3, None] * means
    # By cofactors, which on 3×3 is several times quicker than a solver.
    own = (covariance[:, :3] + _RIDGE).astype(float)
    after, last = own[[1, 2, 0]], own[[2, 0, 1]]
    cofactors = after[:, [1, 2, 0]] * last[:, [2, 0, 1]] - after[:, [2, 0, 1]] * last[:, [1, 2, 0]]
    slopes = (cofactors * covariance[:, 3]).sum(1) / (own[0] * cofactors[0]).sum(0)
    offset = means[3:] - (slopes * means[:3]).sum(0)
    terms = _MEAN @ np.concatenate([slopes, offset], dtype=np.float32) @ _MEAN
    *weights, fitted = map(_enlarged, terms)
    for weight, plane in zip(weights, cv2.split(guide), strict=True):
        fitted += weight * plane
    # Paint and specks may move a value only as far as the map itself goes nearby.
    low, high = (_enlarged(f(transmission, _WINDOW)) for f in (cv2.erode, cv2.dilate))
    return np.minimum(np.maximum(fitted, low), high)


def _enlarged(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, (FINE, FINE))
