"""What rendering means. CUDA runs this; `cpu_renderer.py` is tested against it.

A pixel goes through the grid's transform. Its luminance is then held between a toe and a shoulder,
two lines of slope 1 through the darkest and brightest things near it, so a mark in a shadow or a
highlight is as deep as the camera saw it. Colour that would leave the gamut is paled, not clipped,
which leaves luminance as it is.
"""

from typing import Final

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import LUMA

BLACK: Final = 5.5 / 255
WHITE: Final = 248.5 / 255
"""No pixel is moved past BLACK or WHITE unless it was there already."""
BLOWN: Final = 20 / 255
"""This close to white in all channels, the sensor has clipped and colour fades out."""
WHITE_SLOPE: Final = 4.0
"""How steeply a darkened highlight returns to white."""
BLACK_SLOPE: Final = 8.0
"""How steeply a lifted shadow returns to black."""
BURNT: Final = 253 / 255
"""No channel is moved past this, or past the pixel's own highest."""
PLANES: Final = 14
"""Coefficients a cell: the 3×4 transform, then the toe's and the shoulder's intercepts."""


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

    toe = torch.minimum(before, (before + c[12]).clamp(min=BLACK))
    toe = torch.maximum(toe, 1 - WHITE_SLOPE * (1 - before))
    shoulder = torch.maximum(before, (before + c[13]).clamp(max=WHITE))
    shoulder = torch.minimum(shoulder, BLACK_SLOPE * before)
    level = torch.minimum(torch.maximum(after, toe), shoulder)

    db, dg, dr = (channel - after for channel in out)
    over = torch.maximum(torch.maximum(db, dg), dr).clamp(min=1e-4)
    under = (-torch.minimum(torch.minimum(db, dg), dr)).clamp(min=1e-4)
    ceiling = torch.maximum(torch.maximum(b, g), r).clamp(min=BURNT)
    colour = torch.minimum((ceiling - level) / over, level / under)
    colour = torch.minimum(colour, (1 - torch.minimum(torch.minimum(b, g), r)) / BLOWN)
    colour = colour.clamp(max=1.0)
    return [level + colour * db, level + colour * dg, level + colour * dr]
