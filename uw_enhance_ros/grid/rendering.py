"""What rendering means. Training and CUDA run this; `cpu_renderer.py` is tested against it.

A pixel goes through the grid's transform. Its luminance is then held between a toe and a shoulder,
two lines of slope KNEE_SLOPE through the darkest and brightest things near it, so shadows and
highlights are compressed but never flat. Colour that would leave the gamut is paled, not clipped,
which leaves luminance as it is.
"""

from typing import Final

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID, LUMA
from uw_enhance_ros.grid.limits import MAX_GAIN

KNEE_SLOPE: Final = 0.62
KNEE_MARGIN: Final = 12 / 255
"""Room for detail too fine to show in the sample that places the knees."""
BLACK: Final = 5.5 / 255
WHITE: Final = 248.5 / 255
"""No pixel is moved past BLACK or WHITE unless it was there already."""
BLOWN: Final = 20 / 255
"""This close to white in all channels, the sensor has clipped and colour fades out."""
WHITE_SLOPE: Final = 4.0
"""How steeply a darkened highlight returns to white."""
PLANES: Final = 14
"""Coefficients a cell: the 3×4 transform, then the toe's and the shoulder's intercepts."""


def knees(levels: Tensor, white: float = 1.0) -> Tensor:
    """The two intercepts, B×2×GRID×GRID, from B×1×S×S grey levels; S is a multiple of GRID."""
    bands = levels.unflatten(2, (GRID, -1))
    low, high = (
        extreme(extreme(bands, 3).unflatten(3, (GRID, -1)), 4)
        for extreme in (torch.amin, torch.amax)
    )
    # Where a surface is smooth its mean sets the knee, so that a faint mark or a speck cannot.
    middle = bands.sum(3, dtype=torch.float32).unflatten(3, (GRID, -1)).mean(4) / bands.shape[3]
    extremes = torch.maximum(
        torch.cat([-low.float(), high], 1),
        torch.cat([-middle, middle], 1) + 1.5 * KNEE_MARGIN * white,
    )
    # Neighbours count because the coefficients are interpolated between cells.
    extremes = functional.max_pool2d(extremes, 3, 1, 1) / white + KNEE_MARGIN
    toe = BLACK + KNEE_SLOPE * extremes[:, :1].clamp(max=-BLACK)
    shoulder = WHITE - KNEE_SLOPE * extremes[:, 1:].clamp(max=WHITE)
    return torch.cat([toe, shoulder], 1)


def render(image: Tensor, planes: Tensor) -> Tensor:
    """Recolour B×3×H×W BGR in [0, 1] by B×PLANES×GRID×GRID coefficients."""
    wide = functional.interpolate(planes.contiguous(), image.shape[2:], mode="bilinear")
    return torch.stack(shade(list(image.unbind(1)), list(wide.unbind(1))), 1)


def shade(pixel: list[Tensor], c: list[Tensor]) -> list[Tensor]:
    """The arithmetic of one pixel, element by element so that it fuses into one GPU kernel."""
    b, g, r = pixel
    out = [c[i] * b + c[i + 1] * g + c[i + 2] * r + c[i + 3] for i in (0, 4, 8)]
    before = LUMA[0] * b + LUMA[1] * g + LUMA[2] * r
    after = LUMA[0] * out[0] + LUMA[1] * out[1] + LUMA[2] * out[2]

    toe = torch.minimum(before, (KNEE_SLOPE * before + c[12]).clamp(min=BLACK))
    toe = torch.maximum(toe, 1 - WHITE_SLOPE * (1 - before))
    shoulder = torch.maximum(before, (KNEE_SLOPE * before + c[13]).clamp(max=WHITE))
    shoulder = torch.minimum(shoulder, MAX_GAIN * before)
    level = torch.minimum(torch.maximum(after, toe), shoulder)

    db, dg, dr = (channel - after for channel in out)
    over = torch.maximum(torch.maximum(db, dg), dr).clamp(min=1e-4)
    under = (-torch.minimum(torch.minimum(db, dg), dr)).clamp(min=1e-4)
    colour = torch.minimum((1 - level) / over, level / under)
    colour = torch.minimum(colour, (1 - torch.minimum(torch.minimum(b, g), r)) / BLOWN)
    colour = colour.clamp(max=1.0)
    return [level + colour * db, level + colour * dg, level + colour * dr]
