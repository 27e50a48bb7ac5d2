"""What a model declares, and the two ways to a Correction for those that do not predict one."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from uw_enhance_ros.grid.correction import (
    Correction,
    cell_means,
    diagonal,
    grid_through,
    recoloured,
)
from uw_enhance_ros.grid.fit import fit_grid
from uw_enhance_ros.grid.limits import Limits
from uw_enhance_ros.models.priors import prior_transmission

SMALLEST_NATIVE = 16
"""Pixels a side: what the networks' halvings and the priors' windows need."""


class Model(nn.Module):
    """Images are B×3×H×W float32 BGR in [0, 1] throughout."""

    summary: ClassVar[str]
    learned: ClassVar[bool] = False
    """Whether it is a network: it then needs weights, and runs on the chosen device."""
    tiny: ClassVar[bool] = False
    """Whether the CPU runs it through `grid.program`, which must then know all its operations."""
    knows_glare: ClassVar[bool] = False
    """Whether it has learnt to discount lamps and captions, which are otherwise hidden from it."""
    transmission_source: str = "model"
    side: int = 64
    """Of the thumbnail it estimates from."""
    stride: ClassVar[int] = 1
    """`native` needs sides that are a multiple of this."""
    least_seconds = 0.0
    """What an estimate is known to cost before any frame has been timed."""

    limits = Limits()

    def __init__(self, **architecture: int) -> None:
        super().__init__()
        self.architecture = architecture
        """The constructor's arguments, stored with the weights."""

    @classmethod
    def stored(cls, architecture: dict[str, int]) -> "Model":
        """The network that a weights file describes."""
        return cls(**architecture)

    def forward(self, thumbnail: Tensor) -> Correction:
        raise NotImplementedError

    def native(self, image: Tensor) -> Tensor:
        """The method's own output, not yet clamped: by default, what its grid gives."""
        return recoloured(image, self(functional.adaptive_avg_pool2d(image, self.side)).grid)

    def native_size(self, size: tuple[int, int], longest: int) -> tuple[int, int]:
        """The width and height at which `native` is given a picture of this size."""
        scale = min(longest / max(size), 1) / self.stride
        width, height = (max(round(side * scale) * self.stride, SMALLEST_NATIVE) for side in size)
        return width, height

    def seconds_elsewhere(self) -> float:
        """The processor time that it has so far spent outside the calling thread."""
        return 0.0

    def close(self) -> None:
        """Free what dropping it would free only later."""


class FormationModel(Model):
    """Estimates A and t of I = J·t + A·(1 − t)."""

    def formation(self, image: Tensor) -> tuple[Tensor, Tensor]:
        """Ambient light and transmission, each broadcastable to the image."""
        raise NotImplementedError

    def gain(self, transmission: Tensor) -> Tensor:
        return 1 / transmission.clamp(min=1 / self.limits.max_gain)

    def restore(self, image: Tensor, ambient: Tensor, transmission: Tensor) -> Tensor:
        """J."""
        return (image - ambient) * self.gain(transmission) + ambient

    def correction(self, image: Tensor, ambient: Tensor, transmission: Tensor) -> Correction:
        """J is affine in I already; each cell takes its pixels' mean gain and mean result."""
        gain = cell_means(self.gain(transmission)).expand(-1, 3, -1, -1)
        restored = self.restore(image, ambient, transmission)
        if not self.learned:  # a prior overshoots the gamut, at whose edge rust looks like paint
            restored = torch.maximum(restored, image / 2).clamp(max=1)
        grid = grid_through(diagonal(gain), cell_means(image), cell_means(restored))
        return Correction(grid, torch.mean(transmission, 1, keepdim=True))

    def forward(self, thumbnail: Tensor) -> Correction:
        return self.correction(thumbnail, *self.formation(thumbnail))

    def native(self, image: Tensor) -> Tensor:
        return self.restore(image, *self.formation(image))


class ImageModel(Model):
    """Maps image to image, and has no transmission of its own."""

    transmission_source = "prior"
    calm = False
    """See `fit_grid`."""

    def forward(self, thumbnail: Tensor) -> Correction:
        grid = fit_grid(thumbnail, self.native(thumbnail), self.calm)
        return Correction(grid, prior_transmission(thumbnail))


class OpenCVModel(ImageModel):
    """An image model written on arrays, for the CPU."""

    def translate(self, picture: np.ndarray) -> np.ndarray:
        """H×W×3 float32 BGR in [0, 1], in and out."""
        raise NotImplementedError

    def native(self, image: Tensor) -> Tensor:
        pictures = image.permute(0, 2, 3, 1).contiguous().numpy()
        translated = np.stack([self.translate(picture) for picture in pictures])
        return torch.from_numpy(translated).permute(0, 3, 1, 2).float()
