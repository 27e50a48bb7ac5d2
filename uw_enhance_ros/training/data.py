"""Training batches: real pairs, and simulated water over clear pictures and generated scenes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import grey
from uw_enhance_ros.media.images import list_images, list_pairs, read_image
from uw_enhance_ros.simulation import water
from uw_enhance_ros.simulation.scenes import random_scenes
from uw_enhance_ros.simulation.water import chance, uniform
from uw_enhance_ros.training.options import Options


class Batch(NamedTuple):
    """B×3×S×S BGR in [0, 1]. The first `real` pictures are real pairs; the rest are simulated."""

    image: Tensor
    target: Tensor
    real: int
    transmission: Tensor
    """Of the simulated pictures alone."""


def load_pictures(paths: Sequence[Path], side: int, device: torch.device) -> Tensor:
    """N×3×side×side uint8."""

    def load(path: Path) -> np.ndarray:
        return cv2.resize(read_image(path), (side, side), interpolation=cv2.INTER_AREA)

    with ThreadPoolExecutor(4) as pool:
        return (
            torch.from_numpy(np.stack(list(pool.map(load, paths)))).to(device).permute(0, 3, 1, 2)
        )


def load_pairs(folder: Path, side: int, device: torch.device) -> Tensor:
    """N×6×side×side uint8: the input's channels, then the reference's."""
    sides = zip(*list_pairs(folder), strict=True)
    return torch.cat([load_pictures(paths, side, device) for paths in sides], 1)


class Data:
    """Holds everything on the device. Draws come from torch's global generator."""

    def __init__(self, options: Options, device: torch.device) -> None:
        pairs, clean = options.pairs, options.clean
        stored = options.size * 3 // 2  # room to crop, but too little for a crop to alias
        self.pairs = load_pairs(pairs, stored, device) if pairs else None
        self._photographs = load_pictures(list_images(clean), stored, device) if clean else None
        if self._photographs is None and self.pairs is not None:
            self._photographs = self.pairs[:, 3:]
        generated = random_scenes(np.random.default_rng(options.seed), options.scenes, stored)
        stacked = np.stack([np.dstack(scene).astype(np.float16) for scene in generated])
        self._scenes = torch.from_numpy(stacked).to(device).permute(0, 3, 1, 2)

    def batch(self, size: int, side: int, simulated: float, lamps: float) -> Batch:
        """`simulated` is the share under simulated water, `lamps` the share of those lamp-lit."""
        real = 0 if self.pairs is None else round(size * (1 - simulated))
        parts = [self._simulated(size - real, side, lamps)] if real < size else []
        transmission = parts[0].transmission if parts else torch.empty(0, 3, side, side)
        images, targets = [p.image for p in parts], [p.restored for p in parts]
        if self.pairs is not None and real:
            pairs = _crops(self.pairs, real, side, 0.06) / 255
            image, target = _relit(pairs[:, :3], pairs[:, 3:], lamps / 4)
            images, targets = [image, *images], [target, *targets]
        return Batch(torch.cat(images), torch.cat(targets), real, transmission)

    def _simulated(self, count: int, side: int, lamps: float) -> water.Submerged:
        clear, ranges = _crops(self._scenes, count, side).split([3, 1], 1)
        if self._photographs is not None:
            # A photograph borrows a scene's range, or faces the camera like a wall.
            photograph = chance(clear, 0.5)
            balanced = _balanced(_crops(self._photographs, count, side) / 255)
            clear = torch.where(photograph, balanced, clear)
            ranges = torch.where(photograph & chance(clear, 0.5), 1.0, ranges)
        else:  # paint is then so common that seabed would be taken for it, and tinted like rust
            clear = torch.where(chance(clear, 0.9), _balanced(_balanced(clear)), clear)
        clear = _shadowed(clear)
        wet = water.submerge(clear, ranges, water.random_water(ranges, lamps=lamps))
        dry = chance(clear, 0.06)  # on deck: nothing to correct
        return water.Submerged(
            torch.where(dry, clear, wet.image),
            torch.where(dry, 1.0, wet.transmission),
            torch.where(dry, clear, wet.restored),
        )


def _crops(pool: Tensor, count: int, side: int, turned: float = 0.5) -> Tensor:
    """Random members of N×C×S×S, cropped and mirrored; `turned` is the chance of other flips."""
    chosen = pool[torch.randint(len(pool), (count,), device=pool.device)].float()
    scale = (uniform(chosen, 0.7, 1.4) * uniform(chosen, 0.9, 1.1, 2)).clamp(max=1)
    shift = (1 - scale) * uniform(chosen, -1, 1, 2)
    flip = torch.cat([chance(chosen, 0.5), chance(chosen, turned)], 1)
    linear = torch.diag_embed(torch.where(flip, -scale, scale).flatten(1))
    linear = torch.where(chance(chosen, turned)[..., 0], linear.flip(2), linear)
    theta = torch.cat([linear, shift[..., 0]], 2)
    grid = functional.affine_grid(theta, [count, 1, side, side], align_corners=False)
    return functional.grid_sample(chosen, grid, padding_mode="border", align_corners=False)


def _shadowed(clear: Tensor) -> Tensor:
    """Deep shadows on some, or the network would take whatever is dark to be far."""
    coarse = torch.randn(len(clear), 1, 5, 5, device=clear.device)
    cover = (
        functional.interpolate(coarse, clear.shape[2:], mode="bicubic").sub(0.2).mul(4).clamp(0, 1)
    )
    return clear * (1 - cover * uniform(clear, 0.5, 0.92) * chance(clear, 0.35))


def _balanced(picture: Tensor) -> Tensor:
    """Most of a photograph's own cast removed. References lean to pink, and steel must not."""
    means = picture.mean((2, 3), keepdim=True) + 0.02
    return (picture * (grey(means) / means).clamp(0.6, 1.6) ** 0.8).clamp(0, 1)


def _relit(image: Tensor, target: Tensor, lamps: float) -> tuple[Tensor, Tensor]:
    """A real pair as another camera would have it, at times under a lamp's fall-off."""
    beams = water.lamp_beams(image)
    lighting = beams / beams.mean((2, 3), keepdim=True) * uniform(image, 0.6, 1.2)
    lit = chance(image, lamps)
    lighting, target = torch.where(lit, lighting, 1), torch.where(lit, _balanced(target), target)
    exposure = uniform(image, 0.97, 1.03)
    image = image * lighting * exposure * uniform(image, 0.985, 1.015, 3)
    return image.clamp(0, 1), (target * exposure.sqrt() * water.fall_off_kept(lighting)).clamp(0, 1)
