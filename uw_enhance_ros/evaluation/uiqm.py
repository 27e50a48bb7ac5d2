"""UIQM of an H×W×3 uint8 BGR picture. It rewards noise and oversaturation."""

import math

import cv2
import numpy as np

BLOCK = 8
"""Side of UIQM's blocks, in pixels. Implementations differ, and so do their scores."""


def uiqm(picture: np.ndarray) -> float:
    """Panetta, Gao and Agaian 2016; NaN for a picture smaller than a block."""
    if min(picture.shape[:2]) < BLOCK:
        return float("nan")
    image = picture.astype(np.float32)
    return 0.0282 * _colourfulness(image) + 0.2953 * _sharpness(image) + 3.5753 * _contrast(image)


def _colourfulness(image: np.ndarray) -> float:
    b, g, r = cv2.split(image)
    means, variances = [], []
    for opponent in (r - g, (r + g) / 2 - b):
        ordered, trim = np.sort(opponent.ravel()), opponent.size // 10
        means.append(float(ordered[trim:-trim].mean()))
        variances.append(np.square(opponent - means[-1]).mean())
    return float(-0.0268 * math.hypot(*means) + 0.1586 * np.sqrt(sum(variances)))


def _sharpness(image: np.ndarray) -> float:
    total = 0.0
    for weight, plane in zip((0.114, 0.587, 0.299), cv2.split(image), strict=True):
        edges = np.hypot(cv2.Sobel(plane, -1, 1, 0), cv2.Sobel(plane, -1, 0, 1)) * plane
        low, high = _block_extremes(edges)
        ratio = np.divide(high, low, out=np.ones_like(low), where=low > 0)
        total += weight * 2 * float(np.log(ratio).mean())
    return total


def _contrast(image: np.ndarray) -> float:
    low, high = _block_extremes(image)
    michelson = np.divide(high - low, high + low, out=np.ones_like(low), where=high > low)
    return float(-(michelson * np.log(michelson)).mean())


def _block_extremes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = (side // BLOCK for side in values.shape[:2])
    blocks = values[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, -1)
    return blocks.min(1).min(2), blocks.max(1).max(2)
