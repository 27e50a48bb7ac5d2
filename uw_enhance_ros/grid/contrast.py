"""The contrast control, as a change to the luminance row of a grid.

It lifts the texture of smooth surfaces first, since that is where a defect is hardest to see, and
only towards the top of its range stretches the whole picture.
"""

import math

import cv2
import numpy as np

TEXTURE = 0.06
"""The deviation of luminance among a cell's 4×4 samples above which it needs no lift."""
MAX_LIFTED_SLOPE = 3.0
"""Where the model has amplified this much already, more would be noise."""
DARK = 0.35
"""Below this luminance the lift fades out, for the same reason."""
OPEN_WATER = 0.1
"""And below this transmission, where there is no surface to lift."""
LIFT_IN_WATER = 0.6
"""The share of the lift that is left there, in case the map has missed a smooth surface."""
FULL_SPREAD = 0.27
"""The deviation of luminance in a picture that fills the range."""
MAX_STRETCH = 2.0
"""Of the whole picture; more would show a dull scene's banding."""


def stretched(
    row: np.ndarray, pixels: np.ndarray, transmission: np.ndarray, contrast: float
) -> np.ndarray:
    """`row` is GRID×GRID×4 and acts on `pixels`, GRID×GRID×(pixels of a cell)×3."""
    output = (pixels @ row[..., :3, None])[..., 0]
    averaging = np.full(output.shape[2], 1 / output.shape[2], np.float32)
    linear = output @ averaging
    mean, variance = linear + row[..., 3], np.square(output - linear[..., None]) @ averaging + 1e-6

    # A strong edge anywhere near stops the lift, which would draw a halo along it.
    nearby = cv2.blur(variance, (3, 3), borderType=cv2.BORDER_REPLICATE)
    # Each doubling of a model's thumbnail shows about as much variance again.
    wanted = TEXTURE * math.sqrt(math.log2(output.shape[2]) / 4) / np.sqrt(nearby)
    slope = row[..., 0] + row[..., 1] + row[..., 2]
    lift = np.maximum(np.minimum(wanted, MAX_LIFTED_SLOPE / np.maximum(slope, 1)) - 1, 0)
    surface = np.minimum(LIFT_IN_WATER + (1 - LIFT_IN_WATER) * transmission / OPEN_WATER, 1)
    worth = np.minimum(np.maximum(mean, 0) / DARK, 1) * surface
    lift = 1 + lift * worth * math.sqrt(contrast)

    level = cv2.mean(mean)[0]
    spread = math.sqrt(cv2.mean(variance + np.square(mean - level))[0])
    extra = min(max(FULL_SPREAD / spread, 1), MAX_STRETCH) - 1
    # Only the more it is stretched does a picture need centring to stay in range.
    centre = level + (0.5 - level) * contrast**2 * extra / (1 + extra)
    stretch = 1 + contrast**2 * extra
    row = row * (lift * stretch)[..., None]
    row[..., 3] = centre + stretch * (mean - level - lift * linear)
    return row
