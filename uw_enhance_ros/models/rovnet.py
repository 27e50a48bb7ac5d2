"""Our own model: a small CNN that predicts the grid and the transmission directly."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID, Correction, diagonal, grid_through
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.blocks import doubled, standardised
from uw_enhance_ros.models.priors import redness

STATISTICS = 9
PRIOR_WEIGHT = 0.38
"""Of red ÷ blue in the transmission, where the water has taken most of the red. There the cue is
sound, and the network alone takes some dark, near things for open water."""


class RovNet(Model):
    """Sees the thumbnail with its cast and contrast divided out, and those as a global input."""

    summary = "our own: predicts the colour grid directly; the fastest"
    learned = True
    tiny = True

    def __init__(self, width: int = 32) -> None:
        super().__init__(width=width)
        fine, middle, coarse, whole = width, 2 * width, 3 * width, 6 * width
        self.stem = nn.Conv2d(6, fine, 4, 4)
        self.fine = nn.Conv2d(fine, fine, 1)
        self.down = nn.Conv2d(fine, middle, 3, 2, 1)
        self.middle = nn.Conv2d(middle, middle, 3, 1, 1)
        self.coarse = nn.Conv2d(middle, coarse, 3, 2, 1)
        self.describe = nn.Linear(STATISTICS, whole)
        self.first_look = nn.Linear(whole, fine)
        self.gather = nn.Linear(2 * (fine + middle + coarse) + whole, whole)
        self.decide = nn.Linear(whole, whole)
        self.steer = nn.Linear(whole, 2 * middle + fine + 16)
        self.up = nn.Conv2d(coarse, middle, 1)
        self.mix = nn.Conv2d(middle, fine, 3, 1, 1)
        self.skip = nn.Conv2d(fine, fine, 1)
        self.head = nn.Conv2d(fine, 16, 1)
        for layer in (self.head, self.steer):  # so that training starts from "change nothing"
            nn.init.normal_(layer.weight, std=1e-3)
            layer.bias = nn.Parameter(torch.zeros(len(layer.weight)))

    def forward(self, thumbnail: Tensor) -> Correction:
        pixels, statistics = standardised(thumbnail)
        described = self.describe(statistics.flatten(1)).relu_()
        fine = self.stem(pixels)
        fine = self.fine(fine.add_(self.first_look(described)[..., None, None]).relu_()).relu_()
        middle = self.down(fine).relu_()
        middle = middle + self.middle(middle).relu_()
        coarse = self.coarse(middle).relu_()

        maps = (fine, middle, coarse)
        pooled = [m.mean((2, 3)) for m in maps] + [m.amax((2, 3)) / 4 for m in maps]
        whole = self.gather(torch.cat([*pooled, described], 1)).relu_()
        steering = self.steer(whole + self.decide(whole).relu_())[..., None, None]
        scale, shift, late, overall = steering.split([middle.shape[1]] * 2 + [fine.shape[1], 16], 1)

        middle = middle + doubled(self.up(coarse))
        middle = torch.addcmul(middle + shift, middle, scale).relu_()
        fine = (doubled(self.mix(middle)) + self.skip(fine) + late).relu_()
        out = (self.head(fine) + overall).contiguous()

        gain = out[:, :3].clamp(-2, 2.5).exp()
        crosstalk = out[:, 3:12].unflatten(1, (3, 3)) * gain.mean(1)[:, None, None]
        mean = statistics[:, :3] / 4 + 0.5
        grid = grid_through(diagonal(gain) + crosstalk / 2, mean, mean + out[:, 12:15] / 2)
        logit = out[:, 15:]
        if not self.training:  # or the network would learn to cancel it
            red_lost = 1 - mean[:, 2:] / mean[:, :2].amax(1, keepdim=True).clamp(min=1e-3)
            logit = logit + PRIOR_WEIGHT * (3 * red_lost - 1).clamp(0, 1) * redness(thumbnail)
        return Correction(grid, logit.sigmoid())

    def native(self, image: Tensor) -> Tensor:
        """The grid as predicted, with no limits and no roll-off."""
        grid = self(functional.adaptive_avg_pool2d(image, 4 * GRID)).grid
        wide = functional.interpolate(grid.flatten(1, 2), image.shape[2:], mode="bilinear")
        wide = wide.unflatten(1, (3, 4))
        return (wide[:, :, :3] * image[:, None]).sum(2) + wide[:, :, 3]
