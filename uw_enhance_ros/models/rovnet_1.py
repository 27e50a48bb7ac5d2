"""rovnet's first architecture, which the `lsui` set and all weights of format 1 have."""

import torch
from torch import Tensor, nn

from uw_enhance_ros.grid.correction import Correction, cell_means, diagonal, grid_through
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.blocks import doubled, standardised

STATISTICS = 9
PRIOR_WEIGHT = 0.38
"""Of red ÷ blue in the transmission, where the water has taken most of the red. There the cue is
sound, and the network alone takes some dark, near things for open water."""


class FirstRovNet(Model):
    """Sees the thumbnail with its cast and contrast divided out, and those as a global input."""

    summary = "our own: predicts the colour grid directly; the fastest"
    learned = True
    tiny = True

    def __init__(self, width: int = 32, generation: int = 1) -> None:
        super().__init__(width=width, generation=generation)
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
            logit = logit + PRIOR_WEIGHT * (3 * red_lost - 1).clamp(0, 1) * _redness(thumbnail)
        return Correction(grid, logit.sigmoid())


def _redness(image: Tensor) -> Tensor:
    """B×1×GRID×GRID red over blue, standardised: in blue or green water, near things keep more."""
    colours = cell_means(image[:, ::2]) + 1 / 255
    ratio = (colours[:, 1:] / colours[:, :1]).sqrt()
    ratio = ratio - ratio.mean((2, 3), keepdim=True)
    return ratio * ratio.square().mean((2, 3), keepdim=True).add(1e-4).rsqrt()
