"""DLRNet: "Underwater Image Enhancement Network Based on Dual Layers Regression".

Section and equation numbers are the paper's; docs/papers.md lists the readings chosen.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_enhance_ros.grid.correction import Correction
from uw_enhance_ros.grid.limits import Limits
from uw_enhance_ros.models.base import FormationModel
from uw_enhance_ros.models.blocks import ChannelAttention, convolution, standardised

DILATIONS = ((1, 1), (2, 4), (8, 16))
"""Section 3.2.1: two dilated convolutions in each of three stages."""
AMBIENT_SIDE = 8


class FeatureExtraction(nn.Module):
    """Section 3.2: a three-level U-Net, down by strided convolution and up by deconvolution."""

    def __init__(self, width: int) -> None:
        super().__init__()
        low, lowest = 2 * width, 3 * width
        self.top = convolution(15, width)
        self.middle = nn.Sequential(convolution(width, low, stride=2), convolution(low, low))
        self.bottom = nn.Sequential(convolution(low, lowest, stride=2), convolution(lowest, lowest))
        self.up_to_middle = nn.Sequential(nn.ConvTranspose2d(lowest, low, 2, 2), nn.LeakyReLU(0.2))
        self.merge_middle = convolution(2 * low, low)
        self.up_to_top = nn.Sequential(nn.ConvTranspose2d(low, width, 2, 2), nn.LeakyReLU(0.2))
        self.merge_top = convolution(2 * width, width)

    def forward(self, image: Tensor) -> Tensor:
        pixels, statistics = standardised(image)
        given = torch.cat([pixels / 2, statistics.expand(-1, -1, *image.shape[2:])], 1)
        top = self.top(given.contiguous(memory_format=torch.channels_last))
        middle = self.middle(top)
        middle = self.merge_middle(torch.cat([middle, self.up_to_middle(self.bottom(middle))], 1))
        return self.merge_top(torch.cat([top, self.up_to_top(middle)], 1))


class Regression(nn.Module):
    """One path in one stage: the attention module of eq. 2 to 5, and a three-channel map."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.attention = ChannelAttention(inputs, reduction=1)
        self.reduce = convolution(inputs, width, kernel=1)
        self.head = nn.Conv2d(width, 3, 1)
        nn.init.normal_(self.head.weight, std=1e-2)

    def forward(self, features: list[Tensor]) -> tuple[Tensor, Tensor]:
        attended = self.reduce(self.attention(torch.cat(features, 1)))
        return attended, self.head(attended).float()


class Stage(nn.Module):
    def __init__(self, index: int, width: int) -> None:
        super().__init__()
        self.first, self.second = (convolution(width, width, dilation=d) for d in DILATIONS[index])
        # Section 3.2.2: both dilated features of this stage, and each earlier stage's attention.
        self.ambient = Regression((2 + index) * width, width)
        self.transmission = Regression((2 + index) * width, width)


class DLRNet(FormationModel):
    summary = "the DLRNet paper: regresses ambient light and transmission in three stages"
    learned = True
    side = 32
    stride = 4

    def __init__(self, width: int = 32, generation: int = 2) -> None:
        """Generation 1 takes every pixel for a surface."""
        super().__init__(width=width, generation=generation)
        if generation > 1:
            self.limits = Limits(max_gain=20, max_colour_gain=3, keeps_neutral=True, clear_from=0.2)
        self.features = FeatureExtraction(width)
        self.stages = nn.ModuleList(Stage(index, width) for index in range(len(DILATIONS)))
        self.surface_head = nn.Conv2d(width, 1, 1) if generation > 1 else None

    def regress(self, image: Tensor, stages: int = len(DILATIONS)) -> list[tuple[Tensor, Tensor]]:
        """(A, t) from each of the first `stages` stages."""
        return self.regress_with_map(image, stages)[0]

    def regress_with_map(
        self, image: Tensor, stages: int = len(DILATIONS)
    ) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
        """And the last stage's transmission as it is published.

        The two differ in open water: no light gets through, but 1 ÷ t would lift only noise.
        """
        features = self.features(image)
        ambient_path: list[Tensor] = []
        transmission_path: list[Tensor] = []
        # Each stage refines the last, starting from water of the picture's own mean colour.
        ambient, logit = image.mean((2, 3), keepdim=True), image.new_full((), 0.5)
        estimates = []
        for stage in self.stages[:stages]:
            assert isinstance(stage, Stage)
            first = stage.first(features)
            features = stage.second(first)
            for_ambient, more_ambient = stage.ambient([first, features, *ambient_path])
            for_transmission, more_logit = stage.transmission([first, features, *transmission_path])
            ambient_path.append(for_ambient)
            transmission_path.append(for_transmission)
            ambient, logit = ambient + more_ambient / 2, logit + more_logit
            if self.surface_head:  # the water's own light is smooth; if it were not, it could paint
                coarse = functional.adaptive_avg_pool2d(ambient, AMBIENT_SIDE)
                ambient = functional.interpolate(coarse, image.shape[2:], mode="bilinear")
            published = restoring = logit.sigmoid()
            if self.surface_head:
                surface = (self.surface_head(for_transmission).float() + 1).sigmoid()
                restoring = 1 / torch.lerp(surface.new_ones(()), self.gain(published), surface)
                published = published * surface
            estimates.append((ambient, restoring))
        return estimates, published

    def forward(self, thumbnail: Tensor) -> Correction:
        stages, published = self.regress_with_map(thumbnail)
        grid = self.correction(thumbnail, *stages[-1]).grid
        return Correction(grid, published.mean(1, keepdim=True))

    def formation(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.regress(image)[-1]
