"""One model, loaded on one device, as the frame path calls it."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.errors import EnhanceError, ModelError
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.devices import CPU, captured, on_gpu, one_thread, traced
from uw_enhance_ros.grid.limits import Limits
from uw_enhance_ros.models.weights import load_model

GRID_VALUES = 12 * GRID * GRID

_traces: dict[str, Callable[[Tensor], Tensor]] = {}
"""By the weights' hash. torch never frees a trace, so each is made once."""


class Estimate(NamedTuple):
    grid: np.ndarray
    """12×GRID×GRID float32, within the limits."""
    transmission: np.ndarray
    """A small square float32 map."""


class Estimator:
    """Loads and warms up in the constructor, so the first frame is as quick as any."""

    def __init__(self, name: str, weights: str, device: torch.device) -> None:
        self.name = name
        self.model, self.weights = load_model(name, weights)
        self.model.requires_grad_(False)
        self._device = device if self.model.learned else CPU
        self._run: Callable[[Tensor], Tensor] | None = None  # a faster `_packed`
        with self._context("load"), torch.inference_mode(False):
            self.model.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._limits = Limits().to(self._device)
        side = self.model.side
        example = np.random.default_rng(0).random((side, side, 3), np.float32)
        if self._device != CPU:
            self._run = self._captured(_pack(example, 0))
        elif self.model.tiny and self.weights:
            if self.weights.sha256 not in _traces:
                with self._context("load"):
                    _traces[self.weights.sha256] = traced(self._packed, _pack(example, 0))
            self._run = _traces[self.weights.sha256]
        self(example, 0)

    def __call__(self, thumbnail: np.ndarray, contrast: float) -> Estimate:
        """`thumbnail` is side×side×3 float32 BGR in [0, 1]."""
        run = self._run or self._packed
        values = self._checked(lambda: run(_pack(thumbnail, contrast)), "estimate")
        side = math.isqrt(len(values) - GRID_VALUES)
        grid, transmission = values[:GRID_VALUES], values[GRID_VALUES:]
        return Estimate(grid.reshape(12, GRID, GRID), transmission.reshape(side, side))

    def native(self, picture: np.ndarray, longest: int) -> np.ndarray:
        """The method's own pixels for an H×W×3 uint8 BGR picture, at the picture's size."""
        size, stride = picture.shape[1::-1], self.model.stride
        scale = min(longest / max(size), 1)
        working = [max(round(side * scale / stride) * stride, 16) for side in size]
        small = torch.from_numpy(cv2.resize(picture, working, interpolation=cv2.INTER_AREA))

        def run() -> Tensor:
            image = small.to(self._device).permute(2, 0, 1)[None] / 255
            return self.model.native(image)[0].permute(1, 2, 0).mul(255).contiguous()

        output = self._checked(run, "native").clip(0, 255).round().astype(np.uint8)
        return cv2.resize(output, size, interpolation=cv2.INTER_CUBIC)

    def _context(self, purpose: str) -> AbstractContextManager[None]:
        if self._device != CPU:
            return on_gpu(self._device, purpose)
        return torch.inference_mode() if purpose == "native" else one_thread()

    def _checked(self, run: Callable[[], Tensor], purpose: str) -> np.ndarray:
        try:
            with self._context(purpose):
                values = run().cpu().numpy()
        except EnhanceError:
            raise
        except Exception as error:
            raise ModelError(f"{self.name} failed on this frame: {error}") from error
        if not np.isfinite(values).all():
            raise ModelError(f"{self.name} gave values that are not finite on this frame")
        return values

    def _packed(self, packed: Tensor) -> Tensor:
        # One array in and one out: each crossing to a GPU costs more than the model does there.
        side = self.model.side
        thumbnail = packed[:-1].view(1, 3, side, side)
        grid, transmission = self.model(thumbnail)
        grid = self._limits(grid, thumbnail, packed[-1])
        return torch.cat([grid.flatten(), transmission.clamp(0, 1).flatten()])

    def _captured(self, example: Tensor) -> Callable[[Tensor], Tensor]:
        with self._context("load"):
            given = example.to(self._device)
            work = captured(lambda: self._packed(given))

        def replay(packed: Tensor) -> Tensor:
            given.copy_(packed, non_blocking=True)
            return work()

        return replay


def _pack(thumbnail: np.ndarray, contrast: float) -> Tensor:
    planar = thumbnail.transpose(2, 0, 1).ravel()
    return torch.from_numpy(np.append(planar, np.float32(contrast)))
