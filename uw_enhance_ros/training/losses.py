"""Losses that the recipes share. Images are B×3×S×S BGR in [0, 1]."""

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID, NEUTRAL, TO_YUV, cell_means, recoloured
from uw_enhance_ros.training.data import Batch

JUDGED_SIDE = 2 * GRID
"""Four pixels a cell judge a grid as well as all of them, over many steps."""
COLOUR_WEIGHT = 0.7
"""Of each colour difference beside luminance."""
STEERED = 0.1
"""About where a node that steers by the map draws its line between water and structure."""
NOTHING = 0.02
"""A transmission under which there is only water to amplify."""


def shrunk(image: Tensor, side: int) -> Tensor:
    if image.shape[-1] < side:
        return functional.interpolate(image, (side, side), mode="bilinear")
    return (
        image if image.shape[-1] == side else functional.avg_pool2d(image, image.shape[-1] // side)
    )


def grid_loss(grid: Tensor, batch: Batch) -> Tensor:
    """How far the picture that this grid gives is from what an inspector needs."""
    stride = batch.clean.shape[-1] // JUDGED_SIDE
    row, column = torch.randint(stride, (2,)).tolist()
    clean, target = (x[..., row::stride, column::stride] for x in (batch.clean, batch.target))
    output, target = _yuv(recoloured(clean, grid)), _yuv(target)
    # Through the gains alone, or a network would pass off blotches in the offsets as contrast.
    detail = _yuv(recoloured(_detail(clean), functional.pad(grid[:, :, :3], (0, 0, 0, 0, 0, 1))))
    # Past the outer cells' centres no grid can follow the water, and trying would cost them gain.
    error = (output - target)[..., 1:-1, 1:-1].abs().mean((0, 2, 3))
    loss = error[0] + COLOUR_WEIGHT * error[1:].sum()
    # Unsure of the water, a network that only minimises error leaves the picture flat.
    gap = _contrast(_detail(target)) - _contrast(detail)
    loss = (
        loss
        + 0.07 * torch.maximum(1.6 * gap[:, 0], -gap[:, 0]).mean()
        + 0.04 * torch.maximum(1.6 * gap[:, 1], -gap[:, 1]).mean()
    )
    loss = loss + _invented_colour(_yuv(clean), output, target)
    loss = loss + 0.1 * _blotchiness(grid, clean)
    if batch.real < len(grid):
        seen = functional.adaptive_max_pool2d(batch.transmission.mean(1, keepdim=True), GRID)
        gain = log_gain(grid[batch.real :])
        loss = loss + (gain.relu() * (0.001 + 0.06 * (1 - seen[:, 0] / NOTHING).relu())).mean()
        # Gain that comes and goes from cell to cell looks like patches on the surface.
        loss = loss + 0.007 * (gain.diff(dim=1).abs().mean() + gain.diff(dim=2).abs().mean())
    return loss


def log_gain(grid: Tensor) -> Tensor:
    """B×GRID×GRID."""
    return grid[:, :, :3].square().sum((1, 2)).div(3).add(0.1).log() / 2


def transmission_loss(transmission: Tensor, batch: Batch) -> Tensor:
    """On the simulated pictures, which have a truth; 0 if there are none."""
    if batch.real == len(transmission):
        return transmission.new_zeros(())
    estimate, truth = transmission[batch.real :], shrunk(batch.transmission, transmission.shape[-1])
    if estimate.shape[1] == 1:
        truth = truth.mean(1, keepdim=True)
    # In the root, 0 and 0.1 are as far apart as 0.5 and 1: water or a far surface, near or nearer.
    error = (estimate + 1e-3).sqrt() - (truth + 1e-3).sqrt()
    # The water's density is unsure, but which of two surfaces is nearer need not be.
    relative = error - error.mean((2, 3), keepdim=True)
    relative = relative / (truth.mean((1, 2, 3), keepdim=True) + 0.08).sqrt()
    estimate, truth = estimate.mean(1), truth.mean(1)
    is_surface, truly = ((t * t + 1e-5) / (t * t + STEERED**2) for t in (estimate, truth))
    # Open water is the rarer, and a smooth surface would otherwise be the safer guess for it.
    sides = functional.binary_cross_entropy(is_surface, truly, 3.2 - 2.2 * truly)
    depth, true_depth = ((0.02 - (0.98 * t + 0.01).log()).log() for t in (estimate, truth))
    order = _correlation(depth, true_depth, (truth > 2 * NOTHING).float())
    return error.abs().mean() + 0.55 * relative.abs().mean() + 0.25 * sides - 0.5 * order.mean()


def _invented_colour(given: Tensor, output: Tensor, target: Tensor) -> Tensor:
    """Colour that the scene has not would be read as rust or growth. The pictures are in YUV."""

    def chroma(yuv: Tensor, side: int) -> Tensor:
        return shrunk(yuv[:, 1:], side).square().sum(1).add(1e-6).sqrt()

    # A grey frame stays grey as a whole, even where the truth was a red hull in grey water.
    cast = chroma(given, 1)
    grown = (chroma(output, 1) - cast.clamp(min=NEUTRAL / 2)).relu()
    whole = (2 - cast / NEUTRAL).clamp(0, 1) * grown
    cells = (chroma(output, GRID) - chroma(target, GRID)).relu()
    grey = (1.5 - chroma(given, GRID) / NEUTRAL).clamp(0, 1)
    return 1.2 * whole.mean() + ((0.08 + 0.3 * grey) * cells).mean()


def _yuv(image: Tensor) -> Tensor:
    return (TO_YUV.to(image.device) @ image.flatten(2)).view_as(image)


def _detail(image: Tensor) -> Tensor:
    """What is finer than a cell."""
    return image - functional.interpolate(shrunk(image, GRID), image.shape[2:], mode="bilinear")


def _contrast(detail: Tensor) -> Tensor:
    """B×2×4×4 logarithm of the local contrast, of luminance and of colour."""
    power = shrunk(detail.square(), 4)
    return torch.stack([power[:, 0] + 0.007**2, power[:, 1:].sum(1) + 0.012**2], 1).log() / 2


def _blotchiness(grid: Tensor, image: Tensor) -> Tensor:
    """How differently a cell and the average of its neighbours would render the same colour."""
    flat = grid.flatten(1, 2)
    around = functional.avg_pool2d(flat, 3, 1, 1, count_include_pad=False)
    return (
        recoloured(cell_means(image), (flat - around).view_as(grid))[..., 1:-1, 1:-1].abs().mean()
    )


def _correlation(first: Tensor, second: Tensor, weight: Tensor) -> Tensor:
    """Pearson's, of B×S×S, one value a picture; near 0 where either is flat."""
    weight = weight / (weight.sum((1, 2), keepdim=True) + 8)

    def mean(values: Tensor) -> Tensor:
        return (values * weight).sum((1, 2), keepdim=True)

    first, second = first - mean(first), second - mean(second)
    return mean(first * second) / ((mean(first**2) + 1e-3) * (mean(second**2) + 0.02)).sqrt()
