"""Training UW-AAE: pre-train the CNN-AE on references, then eq. 12 to 15."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_enhance_ros.grid.fit import fit_grid
from uw_enhance_ros.models.blocks import convolution
from uw_enhance_ros.models.uw_aae import LATENT
from uw_enhance_ros.training.data import Batch
from uw_enhance_ros.training.losses import grid_loss, shrunk
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.recipes.base import TwoScaleRecipe

PERCEPTUAL_WEIGHT = 0.05
ADVERSARIAL_WEIGHT = 5e-4
PRETRAINING = 0.08
"""The share of the run given to the CNN-AE."""


class CnnAutoencoder(nn.Module):
    """Its codes for clear pictures, 64×64, are the discriminator's positive samples."""

    def __init__(self) -> None:
        super().__init__()
        widths = (3, 32, 64, 96, 128)
        self.encode = nn.Sequential(
            *(convolution(a, b, stride=2) for a, b in pairwise(widths)),
            nn.Flatten(),
            nn.Linear(widths[-1] * 16, LATENT),
        )
        self.decode = nn.Sequential(
            nn.Linear(LATENT, widths[-1] * 16),
            nn.Unflatten(1, (widths[-1], 4, 4)),
            *(
                nn.Sequential(nn.LeakyReLU(0.2), nn.ConvTranspose2d(a, b, 4, 2, 1))
                for a, b in pairwise(widths[::-1])
            ),
        )


class UWAAERecipe(TwoScaleRecipe):
    learning_rate = 1.5e-3
    betas = (0.5, 0.999)
    simulated = 0.125
    vgg_blocks = (4,)

    def __init__(self, model: Any, options: Options, device: torch.device) -> None:
        super().__init__(model, options, device)
        self.autoencoder = CnnAutoencoder()
        self.discriminator = nn.Sequential(
            nn.Linear(LATENT, 256),
            nn.LeakyReLU(0.2),
            nn.Linear(256, 256),
            nn.LeakyReLU(0.2),
            nn.Linear(256, 1),
        )

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        clear = shrunk(batch.target, 64) - 0.5
        if step < int(PRETRAINING * self.options.steps):
            rebuilt = self.autoencoder.decode(self.autoencoder.encode(clear))
            return {"autoencoder": functional.l1_loss(rebuilt, clear)}

        image, target, weight = self.working_pair(batch, step)
        with self.autocast():
            levels, latent = self.model.encode(image)
            output = self.model.decode(image, levels, latent)
        latent = latent.float()
        losses = {
            "model": functional.l1_loss(output, target)
            + PERCEPTUAL_WEIGHT * self.perceptual([output], target)
            + ADVERSARIAL_WEIGHT * functional.softplus(-self.discriminator(latent)).mean()
            # Not in the paper: the picture that users get is the fitted grid's.
            + grid_loss(fit_grid(image, output, self.model.calm), batch)
        }
        losses["model"] = weight * (losses["model"] + self.unsteadiness(batch, step))
        if step % 2:  # the generator is updated twice for each update of the discriminator
            with torch.no_grad():
                positive = self.autoencoder.encode(clear)
            losses["discriminator"] = (
                functional.softplus(-self.discriminator(positive)).mean()
                + functional.softplus(self.discriminator(latent.detach())).mean()
            )
        return losses
