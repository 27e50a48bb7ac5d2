"""The underwater dark channel prior (Drews et al. 2013)."""

from torch import Tensor

from uw_enhance_ros.grid.correction import grey
from uw_enhance_ros.models.base import FormationModel
from uw_enhance_ros.models.priors import colour_where_highest, guided, local_max


class UDCP(FormationModel):
    summary = "classical: the dark channel prior on green and blue alone"

    def formation(self, image: Tensor) -> tuple[Tensor, Tensor]:
        ambient = colour_where_highest(image, _dark_channel(image), 0.001)
        transmission = 1 - _dark_channel(image / ambient.clamp(min=1e-3))
        return ambient, guided(transmission, grey(image)).clamp(0.1, 1)


def _dark_channel(image: Tensor) -> Tensor:
    """Red is left out: under water it is dark everywhere."""
    return -local_max(-image[:, :2].amin(1, keepdim=True))
