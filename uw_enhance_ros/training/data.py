"""Training batches: simulated frames, and real pairs."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.grid.devices import CPU
from uw_enhance_ros.media.images import list_images, list_pairs, read_image
from uw_enhance_ros.simulation.materials import Materials
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.series import Series

FRAME_SIDE = 128
"""The largest thumbnail that a model takes."""
PHOTOGRAPH_SIDE = 640
"""Larger photographs are shrunk to this on their short side, since all are held in memory."""
USES = 6
"""How often a simulated frame is drawn on average. Making one costs three passes of rovnet."""
FIRST_FRAMES = 256
MOST_MATERIALS = 400
"""Of each kind; each takes half a megabyte."""
PROCESSES = 16
"""At most, to simulate frames on the cores that training leaves."""


class Batch(NamedTuple):
    """B×3×S×S BGR in [0, 1]. The first `real` pictures are real pairs; the rest are simulated."""

    frame: Tensor
    """What a model sees, with particles, noise and captions; FRAME_SIDE a side, or more."""
    clean: Tensor
    """What its correction is judged on, so that it learns to ignore those."""
    target: Tensor
    real: int
    transmission: Tensor
    """Of the simulated pictures alone."""


def load_pairs(folder: Path, side: int) -> Tensor:
    """N×6×side×side uint8: the input's channels, then the reference's."""

    def load(paths: tuple[Path, Path]) -> np.ndarray:
        first, second = pair = [read_image(path) for path in paths]
        if not math.isclose(*(p.shape[0] / p.shape[1] for p in pair), rel_tol=0.02):
            raise DataError(
                f"{paths[1]} is {second.shape[1]}×{second.shape[0]} and its input is "
                f"{first.shape[1]}×{first.shape[0]}; a pair must show the same view"
            )
        return np.dstack([cv2.resize(p, (side, side), interpolation=cv2.INTER_AREA) for p in pair])

    with ThreadPoolExecutor(4) as pool:
        return torch.from_numpy(np.stack(list(pool.map(load, list_pairs(folder))))).permute(
            0, 3, 1, 2
        )


def load_album(paths: Sequence[Path]) -> list[np.ndarray]:
    def load(path: Path) -> np.ndarray:
        picture = read_image(path)
        scale = min(PHOTOGRAPH_SIDE / min(picture.shape[:2]), 1)
        return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    return [load(path) for path in paths]


class Data:
    """Holds the latest `scenes` frames of an endless series, which moves on with each step.

    Frame n depends on the seed and n alone, so a resumed run sees what an unbroken one would.
    Other draws come from torch's global generator.
    """

    def __init__(self, options: Options, device: torch.device) -> None:
        self._options, self._device = options, device
        self._side = max(options.size, FRAME_SIDE)
        # With room to crop, but too little for a crop to alias.
        self._pairs = load_pairs(options.pairs, self._side * 5 // 4) if options.pairs else None
        albums = [load_album(list_images(folder)) for folder in options.clean]
        if not albums and self._pairs is not None:
            albums = [list(self._pairs[:, 3:].permute(0, 2, 3, 1).contiguous().numpy())]
        variety = min(options.scenes // 8 + 1, MOST_MATERIALS)
        materials = Materials(np.random.default_rng(options.seed), albums, variety)
        self._series = Series(materials, options.seed, self._side, options.size)
        self._coming: Iterator[tuple[Tensor, Tensor]] | None = None
        spare = len(os.sched_getaffinity(0)) - (torch.get_num_threads() if device == CPU else 1)
        self._processes = max(min(spare, PROCESSES), 0)
        self._frames = torch.empty(options.scenes, self._side, self._side, 3, dtype=torch.uint8)
        self._truths = torch.empty(options.scenes, 9, options.size, options.size, dtype=torch.half)
        self._made = 0

    def batch(self, step: int, count: int, simulated: float) -> Batch:
        """`simulated` is their share, where there are real pairs as well."""
        real = 0 if self._pairs is None else round(count * (1 - simulated))
        if real < count:
            self._make(FIRST_FRAMES + math.ceil(step * self._options.batch / USES))
        chosen = torch.randint(max(min(self._made, len(self._frames)), 1), (count - real,))
        frame, truth = self._frames[chosen].permute(0, 3, 1, 2), self._truths[chosen]
        turn = int(torch.randint(8, ()))
        frame, truth = (_turned(x.to(self._device), turn) for x in (frame, truth))
        clean, target, transmission = truth.float().chunk(3, 1)
        frame = frame * (1 / 255)
        if self._pairs is not None and real:
            pairs = crops(self._pairs, real, self._side).to(self._device) / 255
            frame = torch.cat([pairs[:, :3], frame])
            pairs = functional.adaptive_avg_pool2d(pairs, self._options.size)
            clean, target = torch.cat([pairs[:, :3], clean]), torch.cat([pairs[:, 3:], target])
        return Batch(frame, clean, target, real, transmission)

    def _make(self, total: int) -> None:
        held = len(self._frames)
        first = max(self._made, total - held)
        if first >= total:
            return
        if first > self._made or self._coming is None:
            self._coming = self._series.onwards(first, self._processes)
        for number in range(first, total):
            self._frames[number % held], self._truths[number % held] = next(self._coming)
        self._made = total


def _turned(images: Tensor, turn: int) -> Tensor:
    """One of a square's eight symmetries."""
    images = images.transpose(2, 3) if turn & 4 else images
    return images.flip([axis for bit, axis in ((1, 2), (2, 3)) if turn & bit]).contiguous()


def crops(pool: Tensor, count: int, side: int) -> Tensor:
    """Random members of N×C×S×S, cropped and at times mirrored."""
    chosen = pool[torch.randint(len(pool), (count,))].float()
    scale = (0.7 + 0.7 * torch.rand(count, 1)).clamp(max=1).repeat(1, 2)
    shift = (1 - scale) * (2 * torch.rand(count, 2) - 1)
    scale[:, 0] *= torch.where(torch.rand(count) < 0.5, -1, 1)
    theta = torch.cat([torch.diag_embed(scale), shift[..., None]], 2)
    grid = functional.affine_grid(theta, [count, 1, side, side], align_corners=False)
    return functional.grid_sample(chosen, grid, padding_mode="border", align_corners=False)
