"""How much of the scene gets through the water, from the camera's frame alone.

Water multiplies a scene's detail by the transmission, so detail is what is measured: fine enough
that a silt cloud has none of its own, and net of sensor noise and marine snow. A plain hull in
clear water keeps the grain of its paint, its seams and its scratches, and so still scores.
"""

import math

import cv2
import numpy as np

from uw_enhance_ros.pipeline.view import View

WORKING_SIDE = 512
TILES = 8
SPECK = 6
"""How many times the scene's own texture a speck stands above its surroundings."""
NOISE_IN_BAND = 0.11
"""What white noise of unit deviation leaves in the fine band (0.096), and a margin."""
LEAST_NOISE = 1.1
"""Levels. Compression hides noise from the estimate, yet leaves it in the fine band."""
LEAK = 0.125
"""The share of the coarse band that a soft-edged cloud leaves in the fine one."""
CLEAR = 1.8
"""Levels of fine detail, at mid grey, of a busy scene in clear water."""


def visibility_and_sharpness(frame: np.ndarray, view: View) -> tuple[float, float]:
    """`frame` is the H×W×3 uint8 BGR frame of `view`. Undefined scores are NaN.

    Visibility is 0 to 1. Sharpness is fine detail over coarse: it falls with blur, not with haze.
    """
    width, height = (
        min(side, WORKING_SIDE) // 2 * 2 for side in (view.area.width, view.area.height)
    )
    if min(width, height) < 4 * TILES:
        return (math.nan, math.nan)
    levels = cv2.cvtColor(cv2.resize(view.area.of(frame), (width, height)), cv2.COLOR_BGR2GRAY)
    levels = levels.astype(np.float32)
    half = cv2.resize(levels, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    diagonal = levels[::2, ::2] - levels[::2, 1::2] - levels[1::2, ::2] + levels[1::2, 1::2]

    hidden: np.ndarray = cv2.resize(
        cv2.dilate(view.hidden, np.ones((9, 9), np.uint8)), half.shape[::-1]
    )
    if view.ignored is not None:  # with all that the filters below can reach
        hidden |= cv2.dilate(
            cv2.resize(view.ignored, half.shape[::-1]), np.ones((29, 29), np.uint8)
        )
    seen = (hidden == 0).astype(np.float32)
    share = _tiles(seen)
    usable = share > 0.5
    if not usable.any():
        return (math.nan, math.nan)

    def typical(values: np.ndarray) -> np.ndarray:
        return _tiles(np.abs(values) * seen)[usable] / share[usable]

    # Bright specks are marine snow, and are painted out.
    median = cv2.medianBlur(half, 5)
    standing = half - median
    threshold = SPECK * (float(typical(standing).mean()) + 0.5)
    specks = cv2.dilate((standing > threshold).view(np.uint8), np.ones((3, 3), np.uint8))
    half = cv2.copyTo(median, specks, half)
    soft = cv2.GaussianBlur(half, (0, 0), 1.3)
    band = cv2.GaussianBlur(half - soft, (3, 3), 0)
    fine = typical(band - cv2.blur(band, (5, 5)))
    coarse = typical(soft - cv2.blur(soft, (13, 13)))
    # Scene detail reaches the diagonal band too, so the quieter tiles speak for the sensor.
    noise = typical(diagonal) * math.sqrt(math.pi / 8)
    noise = np.maximum(np.minimum(noise, 1.3 * np.median(noise)), LEAST_NOISE)
    fine = np.sqrt(np.maximum(fine**2 - (NOISE_IN_BAND * noise) ** 2, 0))
    detail = np.maximum(fine - LEAK * coarse, 0) * 170 / (typical(half) + 42)
    # Open water beside a structure is no fault, so the better half of the frame decides.
    best = float(np.sort(detail)[len(detail) // 2 :].mean())
    sharpness = float(fine.mean() / coarse.mean()) if coarse.mean() > 0.01 else math.nan
    return (math.tanh(math.sqrt(best / CLEAR)), sharpness)


def _tiles(values: np.ndarray) -> np.ndarray:
    rows, columns = (side // TILES * TILES for side in values.shape)
    return cv2.resize(values[:rows, :columns], (TILES, TILES), interpolation=cv2.INTER_AREA)
