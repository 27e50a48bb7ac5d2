"""NIQE (Mittal, Soundararajan and Bovik 2013), by the authors' definition. Lower is better."""

import math
from pathlib import Path
from zipfile import BadZipFile

import cv2
import numpy as np
import torch
from torch.nn import functional

from uw_enhance_ros.errors import MediaError

BLOCK = 96
_SHAPES = np.arange(0.2, 10.001, 0.001)
_G1, _G2, _G3 = (np.array([math.gamma(n / shape) for shape in _SHAPES]) for n in (1, 2, 3))
_RATIOS = _G2**2 / (_G1 * _G3)


class Niqe:
    def __init__(self, pristine: Path) -> None:
        """`pristine` is an .npz with `mu_pris_param` (36 values) and `cov_pris_param`."""
        try:
            with np.load(pristine) as model:
                self._mean = model["mu_pris_param"].reshape(36)
                self._covariance = model["cov_pris_param"].reshape(36, 36)
        except (OSError, KeyError, ValueError, TypeError, EOFError, BadZipFile) as error:
            raise MediaError(pristine, f"not a NIQE pristine model (.npz): {error}") from None

    def __call__(self, picture: np.ndarray) -> float:
        """H×W×3 uint8 BGR; NaN unless it has at least two 96×96 blocks with detail."""
        rows, columns = (side // BLOCK for side in picture.shape[:2])
        if rows * columns < 2:
            return math.nan
        cropped = picture[: rows * BLOCK, : columns * BLOCK]
        luma = np.round(cropped @ np.array([24.966, 128.553, 65.481]) / 255 + 16)
        with np.errstate(all="ignore"):
            features = np.hstack([_features(luma, BLOCK), _features(_halved(luma), BLOCK // 2)])
        features = features[np.isfinite(features).all(1)]
        if len(features) < 2:
            return math.nan
        gap = self._mean - features.mean(0)
        pooled = (self._covariance + np.cov(features, rowvar=False)) / 2
        return float(np.sqrt(gap @ np.linalg.pinv(pooled) @ gap))


def _halved(luma: np.ndarray) -> np.ndarray:
    """As MATLAB's imresize: antialiased bicubic, with mirrored edges."""
    padded = torch.from_numpy(np.pad(luma, 4, "symmetric"))[None, None]
    small = functional.interpolate(padded, scale_factor=0.5, mode="bicubic", antialias=True)
    return small[0, 0, 2:-2, 2:-2].numpy()


def _features(luma: np.ndarray, side: int) -> np.ndarray:
    """18 statistics of each block's locally normalised luminance."""

    def blurred(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values, (7, 7), 7 / 6, borderType=cv2.BORDER_REPLICATE)

    mean = blurred(luma)
    normalised = (luma - mean) / (np.sqrt(np.abs(blurred(luma * luma) - mean * mean)) + 1)
    blocks = normalised.reshape(len(luma) // side, side, -1, side).swapaxes(1, 2)
    blocks = blocks.reshape(-1, side, side)
    shape, _, left, right = _fit(blocks)
    features = [shape, (left + right) / 2]
    for shift in ((0, 1), (1, 0), (1, 1), (1, -1)):
        features += _fit(blocks * np.roll(blocks, shift, (1, 2)))
    return np.stack(features, 1)


def _fit(blocks: np.ndarray) -> list[np.ndarray]:
    """Shape, mean, left and right scale of an asymmetric generalised Gaussian, by moments."""
    squares = blocks * blocks
    left, right = (
        np.sqrt((squares * side).sum((1, 2)) / side.sum((1, 2)))
        for side in (blocks < 0, blocks > 0)
    )
    skew = left / right
    ratio = np.abs(blocks).mean((1, 2)) ** 2 / squares.mean((1, 2))
    ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    best = np.abs(_RATIOS - ratio[:, None]).argmin(1)
    left, right = (side * np.sqrt(_G1[best] / _G3[best]) for side in (left, right))
    return [_SHAPES[best], (right - left) * _G2[best] / _G1[best], left, right]
