"""Layers that the networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def standardised(image: Tensor) -> tuple[Tensor, Tensor]:
    """Six channels with the picture's cast and contrast divided out, and the nine values removed.

    Murky water leaves a scene a few levels of contrast, which a network would barely notice in
    the raw pixels.
    """
    mean = image.mean((2, 3), keepdim=True)
    centred = image - mean
    spread = centred.square().mean((2, 3), keepdim=True).add(1e-4).sqrt()
    logarithm = image.add(0.03).log()
    level = logarithm.mean((2, 3), keepdim=True)
    pixels = torch.cat([centred / spread, 3 * (logarithm - level)], 1)
    return pixels, torch.cat([4 * mean - 2, spread.log() + 2.3, level + 1], 1)


def convolution(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Module:
    """A padded convolution and a Leaky ReLU."""
    layer = nn.Conv2d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation)
    nn.init.kaiming_normal_(layer.weight, a=0.6)
    return nn.Sequential(layer, nn.LeakyReLU(0.2, inplace=True))


class ChannelAttention(nn.Module):
    """Residual squeeze-and-excitation: DLRNet eq. 2 to 5, and UW-AAE eq. 2 to 4."""

    def __init__(self, channels: int, reduction: int) -> None:
        super().__init__()
        hidden = max(channels // reduction, 1)
        self.gate = nn.Sequential(
            nn.Linear(channels, hidden), nn.ReLU(), nn.Linear(hidden, channels), nn.Sigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        pixels = features.permute(0, 2, 3, 1)  # keeps the gradient channels-last too
        return (pixels * (1 + self.gate(pixels.mean((1, 2), keepdim=True)))).permute(0, 3, 1, 2)


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")
