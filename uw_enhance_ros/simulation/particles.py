"""Marine snow, small fish and dirt between the camera and the scene."""

import cv2
import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation.draws import chance, log_uniform

UNIT = 128
"""Sizes here are in pixels of a thumbnail of this side."""


def snow(rng: Generator, side: int) -> np.ndarray:
    """side×side brightness, about 1 on a flake, from a few specks to a blizzard."""
    # Drawn on a wider frame and squeezed, as a thumbnail is; streaked, at times, by motion.
    stretch = rng.uniform(1, 1.8) if chance(rng, 0.8) else rng.uniform(1.8, 3)
    total: np.ndarray = np.zeros((side, round(side * stretch)), np.float32)
    cover, smallest = 0.01 + 3 * rng.random() ** 2.5, log_uniform(rng, 0.55, 1.6)
    thinning = rng.uniform(0.5, 2.5)
    for nearness in (1, 1.8, 3.5):  # the nearer, the fewer and the more defocused
        radius = smallest * nearness * side / UNIT
        count = rng.poisson(cover * total.size / (3 * radius**2) * nearness**-thinning)
        total += _specks(rng, total.shape, count, radius) / nearness ** rng.uniform(0.2, 1)
    total = cv2.GaussianBlur(total, (0, 0), rng.uniform(0.3, 0.9) * side / UNIT)
    total = cv2.resize(total, (side, side), interpolation=cv2.INTER_AREA)
    return total.T if chance(rng, 0.5) else total


def shadows(rng: Generator, side: int) -> np.ndarray:
    """side×side share of the light that is stopped by small fish or debris, near and far."""
    total = np.zeros((side, side), np.float32)
    heading = rng.uniform(0, 180)
    for blur in (0.5, 1.0, 1.8):
        layer = np.zeros_like(total)
        for x, y, size, shade in rng.random((rng.integers(1, 20), 4)):
            length = (1.5 + 7 * size**2) * side / UNIT
            box = (x * side, y * side), (2 * length, 0.7 * length), heading + rng.normal(0, 35)
            cv2.ellipse(layer, box, (0.1 + 0.6 * shade,), -1)
        total += cv2.GaussianBlur(layer, (0, 0), blur * side / UNIT)
    return (total * rng.uniform(0.4, 1.2)).clip(0, 0.8)


def dirt(rng: Generator, side: int) -> np.ndarray:
    """side×side brightness of a few bubbles or smears on the port, far out of focus."""
    small = _specks(rng, (32, 32), int(rng.integers(2, 16)), rng.uniform(0.4, 2.2))
    return cv2.resize(small.clip(0, 1), (side, side), interpolation=cv2.INTER_CUBIC).clip(0)


def _specks(rng: Generator, shape: tuple[int, ...], count: int, radius: float) -> np.ndarray:
    points = np.zeros(shape, np.float32)
    points.flat[rng.integers(points.size, size=count)] = rng.lognormal(-1, 0.8, count)
    line = np.arange(-int(radius + 1), int(radius + 1) + 1, dtype=np.float32)
    return cv2.filter2D(points, -1, (radius + 0.5 - np.hypot(line, line[:, None])).clip(0, 1))
