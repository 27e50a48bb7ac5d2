"""Adapting any network to a site's particles, and changing it in nothing else."""

import copy
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import cell_means, diagonal, grid_through, recoloured
from uw_enhance_ros.training.data import Batch, crops
from uw_enhance_ros.training.losses import JUDGED_SIDE, shrunk
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.recipes.base import Recipe

FOOTAGE = 0.15
"""Of a batch. The rest is simulated, and holds the network to what it did everywhere else."""


class AdaptingRecipe(Recipe):
    """The target is the network's first answer, with no gain and no transmission in water."""

    learning_rate = 1e-3
    simulated = 1.0

    def __init__(self, model: Any, options: Options, device: torch.device, footage: Tensor) -> None:
        """`footage` is N×4×S×S: BGR, and the mask of open water."""
        super().__init__(model, options, device)
        self._footage = footage
        self._first = copy.deepcopy(model).to(device).eval().forward  # not a child, so not trained

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        count = max(round(FOOTAGE * len(batch.frame)), 1)
        own = crops(self._footage, count, batch.frame.shape[-1]).to(batch.frame.device)
        exposure = torch.empty_like(own[:, :1, :1, :1]).uniform_(0.8, 1.25)
        frames = torch.cat([(own[:, :3] * exposure).clamp(max=1), batch.frame[count:]])
        water = torch.cat([own[:, 3:], torch.zeros_like(frames[count:, :1])])

        seen, colours = shrunk(frames, self.model.side), cell_means(frames)
        grid, transmission = self.model.eval()(seen)
        with torch.no_grad():
            first, first_transmission = self._first(seen)
            calm = grid_through(
                diagonal(torch.ones_like(colours)), colours, recoloured(colours, first)
            )
            target = torch.lerp(first, calm, cell_means(water)[:, None])
            left = 1 - functional.adaptive_avg_pool2d(water, transmission.shape[-1])
        picture = recoloured(shrunk(frames, JUDGED_SIDE), grid - target)
        roots = ((t + 1e-3).sqrt() for t in (transmission, first_transmission * left))
        return {"model": picture.abs().mean() + 0.3 * functional.l1_loss(*roots)}
