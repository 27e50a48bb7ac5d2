"""Losses that the recipes share. Images are B×3×S×S BGR in [0, 1]."""

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.evaluation.fidelity import squared_error, ssim
from uw_enhance_ros.grid.correction import cell_means, grey
from uw_enhance_ros.grid.rendering import knees, render
from uw_enhance_ros.models.priors import redness
from uw_enhance_ros.training.data import Batch


def shrunk(image: Tensor, side: int) -> Tensor:
    return image if image.shape[-1] == side else functional.adaptive_avg_pool2d(image, side)


def rendered(image: Tensor, grid: Tensor) -> Tensor:
    """The picture that users would get from this grid."""
    return render(image, torch.cat([grid.flatten(1, 2), knees(grey(image))], 1))


def picture_loss(output: Tensor, target: Tensor) -> Tensor:
    """One value a picture. The root keeps hard pictures from outweighing the rest."""
    return (squared_error(output, target) + 1e-5).sqrt() + 0.15 * (1 - ssim(output, target))


def correlation(first: Tensor, second: Tensor) -> Tensor:
    """Pearson's, one value a picture; near 0 where either is flat."""
    first, second = (x.flatten(1) - x.flatten(1).mean(1, keepdim=True) for x in (first, second))
    spreads = (first.square().mean(1) + 1e-4) * (second.square().mean(1) + 1e-4)
    return (first * second).mean(1) / spreads.sqrt()


def transmission_loss(transmission: Tensor, batch: Batch) -> Tensor:
    """Simulated pictures have the truth. On real ones only the ordering is guided: near things
    keep more of their red.
    """
    real, simulated = transmission[: batch.real], transmission[batch.real :]
    loss = transmission.new_zeros(())
    if len(simulated):
        truth = shrunk(batch.transmission, transmission.shape[-1])
        if transmission.shape[1] == 1:
            truth = truth.mean(1, keepdim=True)
        order = correlation(simulated.mean(1), truth.mean(1))
        loss = loss + (simulated - truth).abs().mean() + 0.16 * (1 - order.mean())
    if len(real):
        order = correlation(
            cell_means(real.mean(1, keepdim=True)), redness(batch.image[: batch.real])
        )
        loss = loss + 0.2 * (1 - order.mean())
    return loss
