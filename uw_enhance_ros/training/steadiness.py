"""Teaching a network that a lamp or a faint mark changes nothing elsewhere."""

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID, cell_means, recoloured
from uw_enhance_ros.training.losses import JUDGED_SIDE, shrunk

DISTURBED = 5
"""One frame in this many is seen twice."""


def swayed(difference: Tensor, clean: Tensor) -> Tensor:
    """The loss in each cell, from the difference between two grids for the pictures `clean`."""
    moved = cell_means(recoloured(shrunk(clean, JUDGED_SIDE), difference).abs())
    return 1.8 * moved + 20 * moved.square()


def disturbed(thumbnail: Tensor) -> tuple[Tensor, Tensor]:
    """With a bright disc or faint lines added; and B×1×GRID×GRID, 1 away from the disc."""

    def uniform(low: float, high: float, channels: int = 1) -> Tensor:
        return thumbnail.new_empty(len(thumbnail), channels, 1, 1).uniform_(low, high)

    line = torch.linspace(-1, 1, thumbnail.shape[-1], device=thumbnail.device)
    across = (line - uniform(-0.9, 0.9)) / uniform(0.55, 1)
    away = (across**2 + (line[:, None] - uniform(-0.9, 0.9)) ** 2).sqrt() / uniform(0.06, 0.22)
    has_lamp = uniform(0, 1) < 0.5
    lamp = ((1 - away) * uniform(2, 10)).clamp(0, 1) * has_lamp
    rows = (torch.rand_like(thumbnail[:, :1, :, :1]) < uniform(0.1, 0.4)) * torch.rand_like(
        thumbnail[:, :1, :, :1]
    )
    marks = rows * uniform(-0.018, 0.018) * ~has_lamp
    marks = torch.where(uniform(0, 1) < 0.5, marks.transpose(2, 3), marks)
    changed = torch.lerp(thumbnail + marks, uniform(0.75, 1.08, 3), lamp).clamp(0, 1)
    near = functional.max_pool2d(functional.adaptive_max_pool2d(lamp, GRID), 3, 1, 1)
    return changed, (near == 0).float()
