"""Training rovnet, on the picture that its grid gives."""

import torch
from torch import Tensor

from uw_enhance_ros.grid.correction import cell_means, recoloured
from uw_enhance_ros.training.data import Batch
from uw_enhance_ros.training.losses import grid_loss, log_gain, shrunk, transmission_loss
from uw_enhance_ros.training.recipes.base import Recipe
from uw_enhance_ros.training.steadiness import DISTURBED, disturbed, swayed


class RovNetRecipe(Recipe):
    learning_rate = 3e-3
    weight_decay = 0.04
    simulated = 0.375

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        seen, count = shrunk(batch.frame, self.model.side), len(batch.frame)
        copies, elsewhere = disturbed(seen[::DISTURBED])
        with self.autocast():
            grids, maps = self.model(torch.cat([seen, copies]))
        grids, maps = grids.float(), maps.float()
        grid = grids[:count]
        moved = swayed(grid[::DISTURBED] - grids[count:], batch.clean[::DISTURBED])
        # Among particles, a gain that swings shows even where the clean picture is flat.
        swung = (log_gain(grid[::DISTURBED]) - log_gain(grids[count:])).abs()[:, None]
        shifted = cell_means((maps[:count:DISTURBED] - maps[count:]).abs())
        loss = (
            grid_loss(grid, batch)
            + 0.4 * transmission_loss(maps[:count], batch)
            + (elsewhere * (1.7 * moved + 0.12 * swung + 0.15 * shifted)).mean()
        )
        if self.options.perceptual:
            loss = loss + 0.05 * self.perceptual([recoloured(batch.clean, grid)], batch.target)
        return {"model": loss}
