"""The contrast control, as a change to the luminance row of a grid.

It lifts the texture of smooth surfaces first, since that is where a defect is hardest to see, and
only towards the top of its range stretches the whole picture.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID

TEXTURE = 0.06
"""The deviation of luminance among a cell's 4×4 samples above which it needs no lift."""
MAX_LIFTED_SLOPE = 3.0
"""Where the model has amplified this much already, more would be noise."""
DARK = 0.35
"""Below this luminance the lift fades out, for the same reason."""
FULL_SPREAD = 0.27
"""The deviation of luminance in a picture that fills the range."""
MAX_STRETCH = 2.0


def stretched(row: Tensor, pixels: Tensor, contrast: Tensor) -> Tensor:
    """`row` is B×4×cells and acts on `pixels`, B×3×(pixels of a cell)×cells, in Y, B − Y, R − Y."""
    slope, offset = row[:, :3], row[:, 3:]
    output = (slope[:, :, None] * pixels).sum(1) + offset
    mean = output.mean(1, keepdim=True)
    variance = (output - mean).square().mean(1, keepdim=True) + 1e-6

    # A strong edge anywhere near stops the lift, which would draw a halo along it.
    nearby = functional.avg_pool2d(variance.view(-1, 1, GRID, GRID), 3, 1, 1, False, False)
    # Each doubling of a model's thumbnail shows about as much variance again.
    wanted = TEXTURE * math.sqrt(math.log2(pixels.shape[2]) / 4) * nearby.view_as(mean).rsqrt()
    lift = torch.minimum(wanted, MAX_LIFTED_SLOPE / slope[:, :1].clamp(min=1)).sub(1).relu()
    lift = 1 + lift * (mean / DARK).clamp(0, 1) * contrast.sqrt()

    level = mean.mean(2, keepdim=True)
    spread = (variance + (mean - level).square()).mean(2, keepdim=True).sqrt()
    amount = contrast.square()
    extra = (FULL_SPREAD / spread).clamp(1, MAX_STRETCH) - 1
    # Only the more it is stretched does a picture need centring to stay in range.
    centre = level + (0.5 - level) * amount * extra / (1 + extra)
    stretch = 1 + amount * extra
    offset = centre + stretch * (mean - level + lift * (offset - mean))
    return torch.cat([slope * (lift * stretch), offset], 1)
