"""Training rovnet, end to end through the limits and the renderer."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import cell_means, grey
from uw_enhance_ros.grid.limits import Limits
from uw_enhance_ros.simulation import camera
from uw_enhance_ros.simulation.water import uniform
from uw_enhance_ros.training.data import Batch
from uw_enhance_ros.training.losses import picture_loss, rendered, shrunk, transmission_loss
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.recipes.base import Recipe


class RovNetRecipe(Recipe):
    learning_rate = 2e-3
    weight_decay = 0.05
    simulated = 0.375

    def __init__(self, model: Any, options: Options, device: torch.device) -> None:
        super().__init__(model, options, device)
        self.limits = Limits()

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        image, target = batch.image, batch.target
        # The network sees noise, snow and captions, but is judged on the picture without them, so
        # it learns to ignore them. Disturbed copies of some teach it to keep still.
        seen = shrunk(camera.film(image), self.model.side)
        both = torch.cat([seen, _disturbed(seen[::4])])
        raw, transmission = self.model(both)
        bounded = self.limits(raw, both, both.new_zeros(()))
        grid, other = bounded[: len(image)], bounded[len(image) :]

        # Every other pixel judges a grid this coarse as well, at a quarter of the cost.
        every_other = (..., slice(step % 2, None, 2), slice(step // 2 % 2, None, 2))
        image, target = image[every_other].contiguous(), target[every_other].contiguous()
        output = rendered(image, grid)
        weight = torch.ones_like(image[:, 0, 0, 0])
        weight[batch.real :] = 0.6
        caution = torch.ones_like(weight)
        caution[: batch.real] = 0.4  # some reefs are mauve
        colours = functional.pad(cell_means(image), (0, 0, 0, 0, 0, 1), value=1.0)[:, None]
        loss = (
            (weight * picture_loss(output, target)).mean()
            + 0.05 * self.perceptual([output], target)
            + 0.25 * transmission_loss(transmission[: len(image)], batch)
            + 0.2 * ((grid[::4] - other) * colours[::4]).sum(2).abs().mean()
            + 0.1 * _blotchiness(grid, colours)
            + 0.4 * (caution * _mauve(output, image)).mean()
            + 0.004 * _colour_gain(grid)
            # Outside the limits there is no other gradient to bring the grid back.
            + 0.005 * (raw - bounded.detach()).abs().mean()
        )
        if batch.real < len(image):
            loss = loss + 0.006 * _lost_contrast(output[batch.real :], target[batch.real :])
        return {"model": loss}


def _disturbed(thumbnail: Tensor) -> Tensor:
    """The next frame, perhaps: moved by a pixel, with something small changed."""
    dx, dy = torch.randint(-1, 2, (2,)).tolist()
    moved = functional.pad(thumbnail, (dx, -dx, dy, -dy), mode="replicate")
    box = camera.random_box(moved, uniform(moved, 0.04, 0.15), uniform(moved, 0.04, 0.15))
    around = functional.interpolate(shrunk(moved, 4), moved.shape[2:], mode="bilinear")
    return torch.where(
        box, torch.lerp(around, moved.new_ones(()), uniform(moved, 0, 0.7) ** 3), moved
    )


def _blotchiness(grid: Tensor, colours: Tensor) -> Tensor:
    """How differently a cell and the average of its neighbours would render the same colour."""
    flat = grid.flatten(1, 2)
    around = functional.avg_pool2d(functional.pad(flat, (1, 1, 1, 1), mode="replicate"), 3, 1)
    return ((flat - around).view_as(grid) * colours).sum(2).abs().mean()


def _mauve(output: Tensor, image: Tensor) -> Tensor:
    """Water never hides mauve, so any that the input lacks is an over-correction."""

    def amount(picture: Tensor) -> Tensor:
        blue, green, red = cell_means(picture).unbind(1)
        return torch.minimum(red - green, blue - green + (red - green) / 3).relu()

    return (amount(output) - amount(image)).relu().mean((1, 2))


def _colour_gain(grid: Tensor) -> Tensor:
    """Gain on colour differences beyond what compressed video can bear."""
    matrix = grid[:, :, :3]
    chroma = matrix - matrix.mean(1, keepdim=True)
    chroma = chroma - chroma.mean(2, keepdim=True)
    return (chroma.square().sum((1, 2)).div(2).add(1e-6).sqrt() - 2.2).relu().mean()


def _lost_contrast(output: Tensor, target: Tensor) -> Tensor:
    """Unsure of the water, a network that only minimises error leaves the picture flat."""

    def detail(image: Tensor) -> Tensor:
        levels = shrunk(grey(image), 32)
        band = levels - functional.avg_pool2d(levels, 5, 1, 2, count_include_pad=False)
        return (band.square().mean((1, 2, 3)) + 1e-6).log() / 2

    gap = detail(target) - detail(output)
    return torch.maximum(2 * gap, -gap).mean()
