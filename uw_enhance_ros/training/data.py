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

from uw_enhance_ros.media.images import list_images, list_pairs, read_image
from uw_enhance_ros.physics import water
from uw_enhance_ros.physics.scenes import random_scenes
from uw_enhance_ros.physics.water import chance, uniform

STORED = 256
SCENE_SIDE = 128


class Batch(NamedTuple):
    """B×3×S×S BGR in [0, 1]. The first `real` pictures are real pairs; the rest are simulated."""

    image: Tensor
    target: Tensor
    real: int
    transmission: Tensor
    """Of the simulated pictures alone."""


def load_pictures(paths: Sequence[Path], device: torch.device) -> Tensor:
    """N×3×STORED×STORED uint8."""

    def load(path: Path) -> np.ndarray:
        return cv2.resize(read_image(path), (STORED, STORED), interpolation=cv2.INTER_AREA)

    with ThreadPoolExecutor(4) as pool:
        return (
            torch.from_numpy(np.stack(list(pool.map(load, paths)))).to(device).permute(0, 3, 1, 2)
        )


def load_pairs(folder: Path, device: torch.device) -> Tensor:
    """N×6×STORED×STORED uint8: the input's channels, then the reference's."""
    sides = zip(*list_pairs(folder), strict=True)
    return torch.cat([load_pictures(paths, device) for paths in sides], 1)


class Data:
    """Holds everything on the device. Draws come from torch's global generator."""

    def __init__(
        self, pairs: Path | None, clean: Path | None, scenes: int, seed: int, device: torch.device
    ) -> None:
        self.pairs = load_pairs(pairs, device) if pairs else None
        self._photographs = load_pictures(list_images(clean), device) if clean else None
        if self._photographs is None and self.pairs is not None:
            self._photographs = self.pairs[:, 3:]
        generated = random_scenes(np.random.default_rng(seed), scenes, SCENE_SIDE)
        stacked = np.stack([np.dstack(scene).astype(np.float16) for scene in generated])
        self._scenes = torch.from_numpy(stacked).to(device).permute(0, 3, 1, 2)

    def batch(self, size: int, side: int, simulated: float, lamps: float) -> Batch:
        """`simulated` is the share under simulated water, `lamps` the share of those lamp-lit."""
        real = 0 if self.pairs is None else round(size * (1 - simulated))
        parts = [self._simulated(size - real, side, lamps)] if real < size else []
        transmission = parts[0].transmission if parts else torch.empty(0, 3, side, side)
        images, targets = [p.image for p in parts], [p.restored for p in parts]
        if self.pairs is not None and real:
            image, target = _relit(*(_crops(self.pairs, real, side) / 255).chunk(2, 1), lamps / 4)
            images, targets = [image, *images], [target, *targets]
        return Batch(torch.cat(images), torch.cat(targets), real, transmission)

    def _simulated(self, count: int, side: int, lamps: float) -> water.Submerged:
        clear, reach = _crops(self._scenes, count, side).split([3, 1], 1)
        if self._photographs is not None:
            # A photograph borrows a scene's range, or faces the camera like a wall.
            photograph = chance(clear, 0.5)
            clear = torch.where(photograph, _crops(self._photographs, count, side) / 255, clear)
            reach = torch.where(photograph & chance(clear, 0.5), 1.0, reach)
        wet = water.submerge(clear, reach, water.random_water(reach, lamps=lamps))
        dry = chance(clear, 0.06)  # on deck: nothing to correct
        return water.Submerged(
            torch.where(dry, clear, wet.image),
            torch.where(dry, 1.0, wet.transmission),
            torch.where(dry, clear, wet.restored),
        )


def _crops(pool: Tensor, count: int, side: int) -> Tensor:
    """Random members of N×C×S×S, cropped, flipped, and at times turned on their side."""
    chosen = pool[torch.randint(len(pool), (count,), device=pool.device)].float()
    scale = (uniform(chosen, 0.6, 1.25) * uniform(chosen, 0.85, 1.15, 2)).clamp(max=1)
    shift = (1 - scale) * uniform(chosen, -1, 1, 2)
    flip = torch.cat([chance(chosen, 0.5), chance(chosen, 0.25)], 1)
    linear = torch.diag_embed(torch.where(flip, -scale, scale).flatten(1))
    linear = torch.where(chance(chosen, 0.15)[..., 0], linear.flip(2), linear)
    theta = torch.cat([linear, shift[..., 0]], 2)
    grid = functional.affine_grid(theta, [count, 1, side, side], align_corners=False)
    return functional.grid_sample(chosen, grid, padding_mode="border", align_corners=False)


def _relit(image: Tensor, target: Tensor, lamps: float) -> tuple[Tensor, Tensor]:
    """A real pair as another camera would have it, at times under a lamp's fall-off."""
    beams = water.lamp_beams(image)
    lighting = beams / beams.mean((2, 3), keepdim=True) * uniform(image, 0.6, 1)
    lighting = torch.where(chance(image, lamps), lighting, 1)
    exposure = uniform(image, 0.95, 1.05)
    image = image * lighting * exposure * uniform(image, 0.97, 1.03, 3)
    return image.clamp(0, 1), (target * exposure.sqrt() * lighting**water.FALL_OFF_KEPT).clamp(0, 1)
