"""One model, loaded on one device, as the frame path calls it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.errors import EnhanceError, ModelError
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.devices import CPU, captured, on_gpu, one_thread
from uw_enhance_ros.grid.limits import limited
from uw_enhance_ros.grid.tracing import traced
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.weights import load_model
from uw_enhance_ros.pipeline.view import View

SMALLEST_NATIVE = 16
"""Pixels a side: what the networks' halvings and the priors' windows need."""

Run = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From a thumbnail to a grid and a transmission."""


class Estimate(NamedTuple):
    """What a model's Correction of one view comes to, ready to apply to frames."""

    coefficients: Coefficients
    transmission: np.ndarray
    """A small float32 map."""
    view: View
    """What the model saw."""


class Estimator:
    """Loads and warms up in the constructor, so the first frame is as quick as any."""

    def __init__(self, name: str, weights: str, device: torch.device) -> None:
        self.name = name
        self.model, self.weights = load_model(name, weights)
        self.model.requires_grad_(False)
        self._device = device if self.model.learned else CPU
        with self._context("load"), torch.inference_mode(False):
            self.model.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._run: Run = partial(_first_correction, self.model)
        example = View(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))
        given = _as_batch(example.thumbnail(self.model.side))
        with self._context("load"):
            if self._device != CPU:
                self._run = _replayed(self._run, given, self._device)
            elif self.model.tiny:
                self._run = traced(self._run, given)
        self(example, 0)

    def __call__(self, view: View, contrast: float) -> Estimate:
        model, thumbnail = self.model, view.thumbnail(self.model.side, self.model.knows_glare)
        grid, transmission = self._checked(lambda: self._run(_as_batch(thumbnail)), "estimate")
        # A prior's map is too poor to say where there is nothing to lift.
        surfaces = transmission if model.transmission_source == "model" else transmission + 1
        grid = limited(grid, thumbnail, surfaces, contrast, model.limits)
        return Estimate(Coefficients(grid, view.knees()), transmission, view)

    def native(self, picture: np.ndarray, longest: int) -> np.ndarray:
        """The method's own pixels for an H×W×3 uint8 BGR picture, at the picture's size."""
        size, stride = picture.shape[1::-1], self.model.stride
        scale = min(longest / max(size), 1)
        working = [max(round(side * scale / stride) * stride, SMALLEST_NATIVE) for side in size]
        small = torch.from_numpy(cv2.resize(picture, working, interpolation=cv2.INTER_AREA))

        def run() -> list[Tensor]:
            image = small.to(self._device).permute(2, 0, 1)[None] / 255
            return [self.model.native(image)[0].permute(1, 2, 0).mul(255).contiguous()]

        [levels] = self._checked(run, "native")
        output = levels.clip(0, 255).round().astype(np.uint8)
        return cv2.resize(output, size, interpolation=cv2.INTER_CUBIC)

    def _context(self, purpose: str) -> AbstractContextManager[None]:
        if self._device != CPU:
            return on_gpu(self._device, purpose)
        return torch.inference_mode() if purpose == "native" else one_thread()

    def _checked(self, run: Callable[[], Sequence[Tensor]], purpose: str) -> list[np.ndarray]:
        try:
            with self._context(purpose):
                arrays = [tensor.cpu().numpy() for tensor in run()]
        except EnhanceError:
            raise
        except Exception as error:
            raise ModelError(f"{self.name} failed on this frame: {error}") from error
        if not all(np.isfinite(array).all() for array in arrays):
            raise ModelError(f"{self.name} gave values that are not finite on this frame")
        return arrays


def _as_batch(thumbnail: np.ndarray) -> Tensor:
    return torch.from_numpy(np.stack(cv2.split(thumbnail))[None])


def _first_correction(model: Model, batch: Tensor) -> tuple[Tensor, Tensor]:
    grid, transmission = model(batch)
    return grid[0].flatten(0, 1), transmission[0, 0].clamp(0, 1)


def _replayed(run: Run, example: Tensor, device: torch.device) -> Run:
    """`run` as a CUDA graph, which reads its input from a fixed place on the GPU."""
    place = example.to(device)
    graph = captured(lambda: run(place))

    def replay(batch: Tensor) -> tuple[Tensor, Tensor]:
        place.copy_(batch, non_blocking=True)
        return graph()

    return replay
