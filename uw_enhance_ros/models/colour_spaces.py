"""HSV and Lab in torch, for networks that take them. Input is B×3×H×W BGR in [0, 1]."""

import torch
from torch import Tensor


def to_hsv(image: Tensor) -> Tensor:
    """Hue, saturation and value, each in [0, 1]."""
    b, g, r = image.unbind(1)
    value = image.amax(1)
    chroma = value - image.amin(1)
    span = chroma.clamp(min=1e-6)
    sixths = torch.where(value == g, (b - r) / span + 2, (r - g) / span + 4)
    sixths = torch.where(value == r, (g - b) / span, sixths)
    return torch.stack([sixths / 6 % 1, chroma / value.clamp(min=1e-6), value], 1)


def to_lab(image: Tensor) -> Tensor:
    """CIELab under D65, L from 0 to 100."""
    b, g, r = torch.where(image > 0.04045, ((image + 0.055) / 1.055) ** 2.4, image / 12.92).unbind(
        1
    )
    xyz = torch.stack(
        [
            (0.412453 * r + 0.357580 * g + 0.180423 * b) / 0.950456,
            0.212671 * r + 0.715160 * g + 0.072169 * b,
            (0.019334 * r + 0.119193 * g + 0.950227 * b) / 1.088754,
        ],
        1,
    )
    x, y, z = torch.where(xyz > 0.008856, xyz ** (1 / 3), 7.787 * xyz + 16 / 116).unbind(1)
    return torch.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], 1)
