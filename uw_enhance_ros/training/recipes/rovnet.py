"""Training rovnet, on the picture that its grid gives."""

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID, cell_means, recoloured
from uw_enhance_ros.training.data import Batch
from uw_enhance_ros.training.losses import JUDGED_SIDE, grid_loss, shrunk, transmission_loss
from uw_enhance_ros.training.recipes.base import Recipe

DISTURBED = 5
"""One frame in this many is seen twice."""


class RovNetRecipe(Recipe):
    learning_rate = 3e-3
    weight_decay = 0.04
    simulated = 0.375

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        seen, count = shrunk(batch.frame, self.model.side), len(batch.frame)
        # Disturbed copies teach it that a lamp or a faint mark changes nothing elsewhere.
        copies, elsewhere = _disturbed(seen[::DISTURBED])
        with self.autocast():
            grids, maps = self.model(torch.cat([seen, copies]))
        grids, maps = grids.float(), maps.float()
        grid, colours = grids[:count], shrunk(batch.clean[::DISTURBED], JUDGED_SIDE)
        moved = cell_means(recoloured(colours, grid[::DISTURBED] - grids[count:]).abs())
        shifted = cell_means((maps[:count:DISTURBED] - maps[count:]).abs())
        loss = (
            grid_loss(grid, batch)
            + 0.4 * transmission_loss(maps[:count], batch)
            + (elsewhere * (1.8 * moved + 20 * moved.square() + 0.1 * shifted)).mean()
        )
        if self.options.perceptual:
            loss = loss + 0.05 * self.perceptual([recoloured(batch.clean, grid)], batch.target)
        return {"model": loss}


def _disturbed(thumbnail: Tensor) -> tuple[Tensor, Tensor]:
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
    marks = marks.transpose(2, 3) if torch.rand(()) < 0.5 else marks
    changed = torch.lerp(thumbnail + marks, uniform(0.75, 1.08, 3), lamp).clamp(0, 1)
    near = functional.max_pool2d(functional.adaptive_max_pool2d(lamp, GRID), 3, 1, 1)
    return changed, (near == 0).float()
