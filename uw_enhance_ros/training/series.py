"""An endless series of simulated frames, which several processes can make."""

from collections.abc import Iterator
from itertools import count

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from uw_enhance_ros.simulation.materials import Materials
from uw_enhance_ros.simulation.samples import simulate

AT_A_TIME = 8
"""Frames that a process hands over together."""


class Series(Dataset[tuple[Tensor, Tensor]]):
    """Frame n depends on the seed and n alone, whichever process makes it."""

    def __init__(self, materials: Materials, seed: int, side: int, truth_side: int) -> None:
        self._materials, self._seed, self._side, self._size = materials, seed, side, truth_side

    def __getitem__(self, number: int) -> tuple[Tensor, Tensor]:
        """S×S×3 uint8 BGR; and the clean frame, the target and the transmission, as 9 planes."""
        rng, size = np.random.default_rng([self._seed, number]), self._size
        frame, *truths = simulate(rng, self._materials, self._side)
        planes = np.concatenate(truths).reshape(-1, self._side)  # stacked, to shrink in one go
        planes = cv2.resize(planes, (size, 9 * size), interpolation=cv2.INTER_AREA)
        return torch.from_numpy(frame), torch.from_numpy(planes).view(9, size, size).half()

    def onwards(self, first: int, processes: int) -> Iterator[tuple[Tensor, Tensor]]:
        """Made ahead by other `processes`; with none, each when it is asked for."""
        if not processes:
            return map(self.__getitem__, count(first))
        # With a generator of its own, it leaves the training's draws as they would be without it.
        loader = DataLoader(
            self,
            AT_A_TIME,
            sampler=count(first),
            num_workers=processes,
            multiprocessing_context="fork",  # which shares the materials, and does not copy them
            generator=torch.Generator(),
        )
        return (sample for frames, truths in loader for sample in zip(frames, truths, strict=True))
