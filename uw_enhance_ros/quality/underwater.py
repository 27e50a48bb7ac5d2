"""Colour scores of H×W×3 uint8 BGR pictures.

UCIQE rewards noise and oversaturation: it is a trend, and no alarm rests on it.
"""

import cv2
import numpy as np


def to_lab(picture: np.ndarray) -> np.ndarray:
    """CIELab, L from 0 to 100."""
    return cv2.cvtColor(picture * np.float32(1 / 255), cv2.COLOR_BGR2Lab)


def uciqe(picture: np.ndarray) -> float:
    """Yang and Sowmya 2015, with L and chroma divided by 100."""
    lightness, a, b = (plane.ravel() / 100 for plane in cv2.split(to_lab(picture)))
    chroma = np.sqrt(a * a + b * b)
    ordered, tail = np.sort(lightness), max(len(lightness) // 100, 1)
    contrast = ordered[-tail:].mean() - ordered[:tail].mean()
    saturation = np.divide(chroma, lightness, out=np.zeros_like(chroma), where=lightness > 0)
    return float(0.4680 * chroma.std() + 0.2745 * contrast + 0.2576 * saturation.mean())
