"""The water simulator: attenuation, backscatter and lamps over a known range map.

    I = exposure · (J · light · t + veil · (1 − t)),   t = exp(−attenuation · range)

It works on gamma-encoded values, as the image formation model in both papers does. Images are
B×3×H×W BGR in [0, 1]. Random draws come from torch's global generator.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from uw_enhance_ros.grid.correction import grey

KINDS = {
    # Colour of open water, then attenuation relative to its mean; blue, green, red.
    "blue": ((0.66, 0.42, 0.12), (0.55, 0.7, 1.75)),
    "teal": ((0.55, 0.56, 0.12), (0.7, 0.65, 1.65)),
    "green": ((0.3, 0.52, 0.2), (1.0, 0.7, 1.3)),
    "brown": ((0.24, 0.4, 0.47), (1.25, 0.9, 0.85)),
    "grey": ((0.52, 0.5, 0.44), (0.95, 0.95, 1.1)),
}
RECOVERABLE = 6.0
"""The gain beyond which a restored picture would be mostly noise."""
RECOVERABLE_COLOUR = 2.5
"""The same for colour, which video compression turns to blotches much sooner."""
FALL_OFF_KEPT = 0.3
"""The exponent of the lamps' fall-off left in a restored picture, so that shapes still read."""


class Water(NamedTuple):
    """Each field broadcasts to B×3×H×W."""

    attenuation: Tensor
    """Per metre."""
    veil: Tensor
    """The colour of a ray that meets nothing."""
    tint: Tensor
    """The colour of the light that reaches the scene."""
    lighting: Tensor
    """Its strength, 1 where the scene is well lit."""


class Submerged(NamedTuple):
    image: Tensor
    transmission: Tensor
    """B×3×H×W."""
    restored: Tensor
    """The best that recolouring `image` can honestly give: where the scene is lost, calm water."""


def submerge(clear: Tensor, ranges: Tensor, water: Water) -> Submerged:
    """`ranges` is B×1×H×W range in metres."""
    transmission = torch.exp(-water.attenuation * ranges)
    signal = water.tint * water.lighting * transmission
    image = (clear * signal + water.veil * (1 - transmission)).clamp(0, 1)

    kept = fall_off_kept(water.lighting)
    recovered = (RECOVERABLE * signal / kept).clamp(max=1)
    level = grey(water.veil)
    level = torch.lerp(level, level.mean((2, 3), keepdim=True), 0.6)
    calm = level.clamp(max=0.55) * torch.lerp(
        torch.ones_like(water.veil), water.veil / grey(water.veil).clamp(min=1e-3), 0.35
    )
    restored = torch.lerp(calm, clear * kept, recovered)
    muted = torch.lerp(calm, clear * kept, (RECOVERABLE_COLOUR * signal / kept).clamp(max=1))
    return Submerged(image, transmission, (muted + grey(restored - muted)).clamp(0, 1))


def fall_off_kept(lighting: Tensor) -> Tensor:
    """The lighting of a restored picture: no hot spots, and shadows much reduced."""
    return lighting.clamp(1e-3, 1) ** FALL_OFF_KEPT


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """B×channels×1×1 draws, one for each picture of `like`."""
    return torch.empty(len(like), channels, 1, 1, device=like.device).uniform_(low, high)


def chance(like: Tensor, probability: float) -> Tensor:
    """B×1×1×1 booleans."""
    return uniform(like, 0, 1) < probability


def coordinates(like: Tensor) -> tuple[Tensor, Tensor]:
    """x as 1×W and y as H×1, from −1 to 1."""
    y, x = (torch.linspace(-1, 1, side, device=like.device) for side in like.shape[2:])
    return x[None], y[:, None]


def lamp_beams(like: Tensor) -> Tensor:
    """B×1×H×W pattern of one or two lamps, 1 at its brightest."""
    x, y = coordinates(like)
    centre_x, centre_y = uniform(like, -0.9, 0.9, 2), uniform(like, -0.9, 0.9, 2)
    distance = ((x - centre_x) ** 2 + (y - centre_y) ** 2) / uniform(like, 0.5, 1.6) ** 2
    beams = (1 + distance) ** -uniform(like, 1, 2.2)
    pattern = beams[:, :1] + beams[:, 1:] * chance(like, 0.4) + uniform(like, 0.02, 0.15)
    return pattern / pattern.amax((2, 3), keepdim=True)


def random_water(
    ranges: Tensor, kind: str | None = None, lamps: float = 0.35, depth: Tensor | None = None
) -> Water:
    """Water for each B×1×H×W range map, lamp-lit with probability `lamps`.

    `depth` is the optical depth at the scene's typical range; by default, clear to nearly opaque.
    """
    table = ranges.new_tensor([KINDS[kind]] if kind else [*KINDS.values(), KINDS["blue"]])
    first, second = table[torch.randint(len(table), (2, len(ranges)), device=ranges.device)]
    mixed = torch.lerp(first, second, uniform(ranges, 0, 0.7)[..., 0] ** 2)
    colour, spectrum = mixed[..., None, None].unbind(1)
    colour = (colour + uniform(ranges, -0.07, 0.07, 3)).clamp(min=0.01)

    typical = 1 / (1 / ranges).mean((2, 3), keepdim=True).clamp(min=0.15)
    lit = chance(ranges, lamps)
    if depth is None:  # lamps are used close up
        depth = 0.05 + 2.2 * uniform(ranges, 0, 1) ** torch.where(lit, 2.2, 1.3)
    # Silt scatters every colour alike, so the murkier the water the flatter its spectrum.
    selective = (uniform(ranges, 0.2, 1.5) - 0.35 * depth).clamp(0, 1.2)
    spectrum = (1 + selective * (spectrum - 1)) * uniform(ranges, 0.97, 1.03, 3)
    tint = (colour / colour.amax(1, keepdim=True)) ** (selective * uniform(ranges, 0, 0.8))

    x, y = coordinates(ranges)
    slope = uniform(ranges, -1, 1, 2) * uniform(ranges, 0, 0.3)
    daylight = 1 + slope[:, :1] * x + slope[:, 1:] * y
    beams = lamp_beams(ranges)
    lamplight = beams * (typical / ranges).clamp(max=1.6) ** uniform(ranges, 0.2, 0.9)
    lamplight = lamplight / lamplight.mean((2, 3), keepdim=True).clamp(min=0.15)
    glow = torch.where(lit, uniform(ranges, 0.15, 1.1) * beams.sqrt(), daylight)
    lighting = torch.where(lit, lamplight * uniform(ranges, 0.6, 1.5), daylight.sqrt())

    # A camera's white balance undoes some of the cast under lamps, and errs a little anywhere.
    balance = uniform(ranges, 0.94, 1.06, 3) * torch.where(lit, tint ** -uniform(ranges, 0, 0.7), 1)
    exposure = torch.where(chance(ranges, 0.3), uniform(ranges, 0.3, 1), uniform(ranges, 0.85, 1.3))
    exposure = balance * torch.where(lit, 1, exposure)
    return Water(spectrum * depth / typical, colour * glow * exposure, tint * exposure, lighting)
