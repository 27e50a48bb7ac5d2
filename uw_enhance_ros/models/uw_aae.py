"""UW-AAE: the Color-AE of the adversarial autoencoder paper.

The pre-trained autoencoder and the discriminator exist only in training/recipes/uw_aae.py.
Section and equation numbers are the paper's; docs/papers.md lists the readings chosen.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_enhance_ros.grid.limits import Limits
from uw_enhance_ros.models.base import ImageModel
from uw_enhance_ros.models.blocks import ChannelAttention, convolution, doubled
from uw_enhance_ros.models.colour_spaces import to_hsv, to_lab
from uw_enhance_ros.models.priors import prior_transmission

LATENT = 128
DROPOUT = 0.3
SPREAD = 0.15
"""The deviation of a clear picture."""


class ResidualEnhancement(nn.Module):
    """Section 2.2: two residual blocks of three convolutions and two Leaky ReLUs."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.enter = convolution(inputs, width, kernel=3 if inputs == 3 else 1)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                convolution(width, width),
                convolution(width, width),
                nn.Conv2d(width, width, 3, padding=1),
            )
            for _ in range(2)
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.enter(features)
        for block in self.blocks:
            features = features + block(features)
        return features


class FeatureAttention(nn.Module):
    """Section 2.3: channel attention with r = 16, then pixel attention (eq. 5 and 6)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel = ChannelAttention(channels, reduction=16)
        hidden = max(channels // 8, 1)
        self.pixel = nn.Sequential(
            nn.Conv2d(channels, hidden, 1), nn.ReLU(), nn.Conv2d(hidden, 1, 1), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        features = self.channel(features)
        return features * self.pixel(features)


class FeatureFusion(nn.Module):
    """Section 2.4: features of the RMT map select among the image's."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.rmt = nn.Conv2d(width, width, 3, padding=2, dilation=2)
        self.image = nn.Conv2d(channels, width, 3, stride=2, padding=1)
        self.keep = nn.Conv2d(channels, width, 1)

    def forward(self, features: Tensor, rmt: Tensor) -> Tensor:
        selected = self.image(features) * self.rmt(rmt).sigmoid()
        return self.keep(features) + doubled(selected)


class UWAAE(ImageModel):
    summary = "the UW-AAE paper: an adversarial autoencoder over RGB, HSV and Lab"
    learned = True
    side = 32
    stride = 8

    def __init__(self, width: int = 16, generation: int = 2) -> None:
        """Levels have 1, 2 and 4 times `width` channels; the paper's width is 128.

        Generation 1 encodes the picture as it is, however faint.
        """
        super().__init__(width=width, generation=generation)
        self.limits = Limits(max_gain=20) if generation > 1 else Limits()
        self.calm = generation > 1  # the stretch makes much of a level's rounding
        self.stretch = nn.Linear(1, LATENT) if generation > 1 else None
        self.stretch_head = nn.Linear(LATENT, 1) if generation > 1 else None
        widths = (width, 2 * width, 4 * width)

        def path(inputs: tuple[int, ...]) -> nn.ModuleList:
            return nn.ModuleList(map(ResidualEnhancement, inputs, widths))

        self.hsv, self.lab = path((3, width, 2 * width)), path((3, width, 2 * width))
        self.rgb = path((3, 3 * width, 6 * width))
        self.attention = nn.ModuleList(FeatureAttention(3 * w) for w in widths)
        self.refine = nn.ModuleList(
            nn.Sequential(nn.Conv2d(1, w, 1, stride=2), nn.BatchNorm2d(w), nn.LeakyReLU(0.2))
            for w in widths
        )
        self.fusion = nn.ModuleList(FeatureFusion(3 * w, w) for w in widths)
        self.to_latent = nn.Linear(3 * widths[2], LATENT)
        self.dropout = nn.Dropout(DROPOUT)
        self.from_latent = nn.Linear(LATENT, 2 * sum(widths))
        self.decoder = path((3 * width, 6 * width, 4 * width))
        self.output = nn.Conv2d(width, 3, 3, padding=1)
        nn.init.normal_(self.output.weight, std=1e-3)

    def encode(self, image: Tensor) -> tuple[list[Tensor], Tensor]:
        """Three levels of attended features, finest first, and the B×LATENT code."""
        image, gain = self._stretched(image)
        rgb, hsv, lab = 4 * image.flip(1) - 2, 2 * to_hsv(image) - 1, 0.03 * to_lab(image) - 0.5
        levels = []
        for level in range(3):
            if level:
                rgb, hsv, lab = (functional.max_pool2d(x, 2) for x in (rgb, hsv, lab))
            hsv, lab = self.hsv[level](hsv), self.lab[level](lab)
            # The dense connections: the next RGB module reads all three paths.
            rgb = torch.cat([self.rgb[level](rgb), hsv, lab], 1)
            levels.append(self.attention[level](rgb))
        latent = self.to_latent(levels[-1].mean((2, 3)))
        return levels, latent + self.stretch(gain.log().flatten(1)) if self.stretch else latent

    def decode(self, image: Tensor, levels: list[Tensor], latent: Tensor) -> Tensor:
        rmt = 1 - prior_transmission(image)
        widths = [2 * features.shape[1] // 3 for features in levels]
        steering = self.from_latent(self.dropout(latent))[..., None, None].split(widths, 1)
        decoded: list[Tensor] = []
        for level in (2, 1, 0):
            refined = functional.max_pool2d(self.refine[level](rmt), 2**level)
            scale, shift = steering[level].chunk(2, 1)
            fused = self.fusion[level](levels[level], refined) * (1 + scale) + shift
            decoded = [self.decoder[level](torch.cat([fused, *map(doubled, decoded)], 1))]
        if self.stretch_head:  # the network says how much of the stretch is scene
            share = self.stretch_head(latent).float().sigmoid()[..., None, None]
            image = torch.lerp(image, self._stretched(image)[0], share)
        return image + self.output(decoded[0]).float() / 4

    def _stretched(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """With its contrast raised to SPREAD, as murk leaves too little to notice; and the gain."""
        mean = image.mean((2, 3), keepdim=True)
        spread = (image - mean).square().mean((1, 2, 3), keepdim=True).add(1e-8).sqrt()
        gain = (SPREAD / spread).clamp(1, self.limits.max_gain)
        return torch.lerp(mean, image, gain).clamp(0, 1) if self.stretch else image, gain

    def native(self, image: Tensor) -> Tensor:
        return self.decode(image, *self.encode(image))
