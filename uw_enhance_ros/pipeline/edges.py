"""Putting a coarse map's edges on the picture's: He et al.'s guided filter, in colour."""

import cv2
import numpy as np

from uw_enhance_ros.pipeline.view import View

COARSE, FINE = 32, 128
"""Sides at which the map is explained by colour, and at which it is then drawn."""
FAINT = 1.5 / 255
"""Differences of colour under this are noise, and explain nothing."""
_WINDOW = np.ones((3, 3), np.uint8)


def sharpened(transmission: np.ndarray, view: View) -> np.ndarray:
    """A FINE×FINE float32 map from a smaller one."""
    guide = view.thumbnail(FINE, with_glare=True)
    colours = cv2.resize(guide, (COARSE, COARSE), interpolation=cv2.INTER_AREA)
    transmission = cv2.resize(transmission, (COARSE, COARSE))
    both = np.dstack([colours, transmission])
    means = cv2.blur(both, (3, 3))
    products = [
        cv2.blur(both * colours[..., [c]], (3, 3)) - means * means[..., [c]] for c in range(3)
    ]
    covariance = np.stack(products, 2)
    own = covariance[..., :3] + np.float32(FAINT**2) * np.eye(3, dtype=np.float32)
    slopes = np.linalg.solve(own, covariance[..., 3:])[..., 0]
    offset = means[..., 3] - (slopes * means[..., :3]).sum(2)
    *weights, fitted = cv2.split(_enlarged(cv2.blur(np.dstack([slopes, offset]), (3, 3))))
    for weight, plane in zip(weights, cv2.split(guide), strict=True):
        fitted += weight * plane
    # Paint and specks may move a value only as far as the map itself goes nearby.
    low, high = (_enlarged(f(transmission, _WINDOW)) for f in (cv2.erode, cv2.dilate))
    return np.minimum(np.maximum(fitted, low), high)


def _enlarged(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, (FINE, FINE))
