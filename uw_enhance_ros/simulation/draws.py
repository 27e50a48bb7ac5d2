"""Random draws that the parts of the simulator share. Floats are Python's, to keep float32."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from uw_enhance_ros.grid.correction import LUMA

GAMMA = 2.2
"""Between light and the levels that a display shows."""


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def colour(values: object) -> np.ndarray:
    """Blue, green and red as 3×1×1 float32."""
    return np.array(values, np.float32).reshape(3, 1, 1)


def jitter(rng: Generator, deviation: float) -> np.ndarray:
    """3×1×1 factors near 1."""
    return colour(np.exp(rng.normal(0, deviation, 3)))


def luma(planes: np.ndarray) -> np.ndarray:
    """3×H×W BGR to H×W."""
    return LUMA[0] * planes[0] + LUMA[1] * planes[1] + LUMA[2] * planes[2]


def clouds(rng: Generator, side: int, cells: int, octaves: int = 1) -> np.ndarray:
    """side×side smooth noise of about unit deviation, with `cells` blobs across."""
    total = np.zeros((side, side), np.float32)
    for octave in range(octaves):
        coarse = rng.standard_normal((min(cells << octave, side),) * 2, np.float32)
        total += 0.55**octave * cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)
    return total


def coordinates(side: int) -> tuple[np.ndarray, np.ndarray]:
    """x as 1×side and y as side×1, from −1 to 1."""
    line = np.linspace(-1, 1, side, dtype=np.float32)
    return line[None], line[:, None]


def blurred(planes: np.ndarray, sigma: float) -> np.ndarray:
    return np.stack([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in planes])


def smoothed(plane: np.ndarray, sigma: float) -> np.ndarray:
    """A wide blur of S×S, done on a small copy; `sigma` is a share of the side."""
    cells = 32 if sigma < 0.1 else 16
    small = cv2.resize(plane, (cells, cells), interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma * cells), plane.shape)
