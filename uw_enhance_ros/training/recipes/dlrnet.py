"""Training DLRNet: eq. 6 to 8 on every stage, stage by stage, with t supervised as well."""

from torch import Tensor

from uw_enhance_ros.evaluation.fidelity import squared_error
from uw_enhance_ros.training.data import Batch
from uw_enhance_ros.training.losses import grid_loss, transmission_loss
from uw_enhance_ros.training.recipes.base import TwoScaleRecipe

L2_WEIGHT = 0.01 * 256**2
"""λ of eq. 6. Eq. 7 sums over the paper's 256×256 pixels; a mean keeps that balance at any size."""
PAPER_LOSS = 2000
"""Brings eq. 6, summed over the stages, to a fifth of the loss on the grid's picture."""
STAGE_STARTS = (0.0, 0.05, 0.1)
"""The share of the run after which each stage joins in."""


class DLRNetRecipe(TwoScaleRecipe):
    learning_rate = 2.5e-3
    simulated = 0.125
    vgg_blocks = (1, 2, 3, 4, 5)

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        image, target, weight = self.working_pair(batch, step)
        progress = 1 if self.options.fine_tune is not None else step / self.options.steps
        with self.autocast():
            stages, transmission = self.model.regress_with_map(
                image, sum(progress >= start for start in STAGE_STARTS)
            )
        outputs = [self.model.restore(image, *stage) for stage in stages]
        loss = self.perceptual(outputs, target) + sum(
            L2_WEIGHT * squared_error(output, target).mean()
            + (output - target).abs().mean()  # k = 0 of eq. 8
            for output in outputs
        )
        # Not in the paper: without these, t need not mean transmission nor suit a coarse grid.
        loss = loss / PAPER_LOSS + 0.5 * transmission_loss(transmission, batch)
        loss = loss + grid_loss(self.model.correction(image, *stages[-1]).grid, batch)
        return {"model": weight * (loss + self.unsteadiness(batch, step))}
