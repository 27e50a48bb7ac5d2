"""The underwater light attenuation prior (Song et al. 2018)."""

from torch import Tensor

from uw_enhance_ros.grid.correction import grey
from uw_enhance_ros.models.base import FormationModel
from uw_enhance_ros.models.priors import (
    attenuation_depth,
    background_light,
    guided,
    prior_distance,
)

RESIDUAL_ENERGY = (0.97, 0.95, 0.83)
"""The share of blue, green and red light left after a metre of clear ocean."""
FARTHEST = 8.0
"""Metres that a relative depth of 1 stands for."""


class ULAP(FormationModel):
    summary = "classical: range from the difference between red and the other channels"

    def formation(self, image: Tensor) -> tuple[Tensor, Tensor]:
        depth = guided(attenuation_depth(image), grey(image))
        nearest, farthest = depth.amin((2, 3), keepdim=True), depth.amax((2, 3), keepdim=True)
        relative = (depth - nearest) / (farthest - nearest).clamp(min=0.05)
        ambient = background_light(image)
        base = 1 - prior_distance(image, ambient).amax((2, 3), keepdim=True)
        transmission = image.new_tensor(RESIDUAL_ENERGY).view(3, 1, 1) ** (
            FARTHEST * (relative + base)
        )
        return ambient, transmission.clamp(0.1, 1)
