"""One model, loaded on one device, as the frame path calls it."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.errors import DeviceError, ModelError
from uw_enhance_ros.grid.area import resized
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import recoloured
from uw_enhance_ros.grid.devices import CPU, captured, on_gpu, one_thread
from uw_enhance_ros.grid.fit import fit_uniform_grid
from uw_enhance_ros.grid.limits import SIDE, limited
from uw_enhance_ros.grid.program import recorded
from uw_enhance_ros.grid.restraint import Fine
from uw_enhance_ros.models import is_onnx
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.onnx.model import load_onnx
from uw_enhance_ros.models.priors import prior_transmission
from uw_enhance_ros.models.weights import WeightsFile, load_model
from uw_enhance_ros.pipeline.view import View

Run = Callable[[Tensor], Sequence[Tensor]]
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

    def __init__(
        self, name: str, weights: str, device: torch.device, any_gpu: bool = False
    ) -> None:
        """With `any_gpu`, ONNX Runtime may use a GPU even though torch is on the CPU."""
        self.name = Path(name).name
        self.model, self.weights = _load(name, weights, device, any_gpu)
        self.model.requires_grad_(False)
        self._device = device if self.model.learned else CPU
        with self._context("load"), torch.inference_mode(False):
            self.model.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        run: Run = partial(_first_correction, self.model)
        self._run: Callable[[np.ndarray], list[np.ndarray]]
        example = View(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))
        given = torch.from_numpy(_as_batch(example.thumbnail(self.model.side)))
        with self._context("load"):
            if self._device != CPU:
                self._run = partial(self._in_torch, _replayed(run, given, self._device), "estimate")
            elif self.model.tiny:
                self._run = recorded(run, given)
            else:
                self._run = partial(self._in_torch, run, "estimate")
        self(example, 0)

    def __call__(self, view: View, contrast: float) -> Estimate:
        model, thumbnail = self.model, view.thumbnail(self.model.side, self.model.knows_glare)
        grid, transmission = self._checked(self._run, _as_batch(thumbnail))
        # A prior's map is too poor to say where there is nothing to lift.
        surfaces = transmission if model.transmission_source == "model" else transmission + 1
        knees = view.knees()
        grid = limited(
            grid, thumbnail, surfaces, contrast, model.limits, Fine(knees[0], view.grain())
        )
        return Estimate(Coefficients(grid, knees), transmission, view)

    def carried_over(self, estimate: Estimate, view: View) -> Estimate:
        """A stand-in for another scene: an estimate's overall effect, without asking the model."""
        before, thumbnail = estimate.view.thumbnail(SIDE), view.thumbnail(SIDE)
        with one_thread():
            source, now, old = map(
                torch.from_numpy,
                (_as_batch(before), _as_batch(thumbnail), estimate.coefficients.grid),
            )
            target = recoloured(source, old.unflatten(0, (3, 4))[None])
            grid = fit_uniform_grid(source, target)[0].flatten(0, 1).numpy()
            prior = prior_transmission(now)[0, 0].numpy()
        grid = limited(grid, thumbnail, prior + 1, 0, self.model.limits)
        transmission = cv2.resize(prior, estimate.transmission.shape[::-1])
        return Estimate(Coefficients(grid, view.knees()), transmission, view)

    def clock(self) -> float:
        """Seconds of processor time, whose difference over a call is what the call cost."""
        return time.thread_time() + self.model.seconds_elsewhere()

    def native(self, picture: np.ndarray, longest: int) -> np.ndarray:
        """The method's own pixels for an H×W×3 uint8 BGR picture, at the picture's size."""
        size = picture.shape[1], picture.shape[0]
        working = self.model.native_size(size, longest)

        def run(small: Tensor) -> list[Tensor]:
            image = small.to(self._device).permute(2, 0, 1)[None] / 255
            return [self.model.native(image)[0].permute(1, 2, 0).mul(255).contiguous()]

        small = resized(picture, working, cv2.INTER_AREA)
        [levels] = self._checked(partial(self._in_torch, run, "native"), small)
        output = levels.clip(0, 255).round().astype(np.uint8)
        return cv2.resize(output, size, interpolation=cv2.INTER_CUBIC)

    def _context(self, purpose: str) -> AbstractContextManager[None]:
        if self._device != CPU:
            return on_gpu(self._device, purpose)
        return torch.inference_mode() if purpose == "native" else one_thread()

    def _in_torch(self, run: Run, purpose: str, given: np.ndarray) -> list[np.ndarray]:
        with self._context(purpose):
            return [tensor.cpu().numpy() for tensor in run(torch.from_numpy(given))]

    def _checked(
        self, run: Callable[[np.ndarray], list[np.ndarray]], given: np.ndarray
    ) -> list[np.ndarray]:
        try:
            arrays = run(given)
        except DeviceError:
            raise
        except Exception as error:
            raise ModelError(f"{self.name} failed on this frame: {error}") from error
        if not all(np.isfinite(array).all() for array in arrays):
            raise ModelError(f"{self.name} gave values that are not finite on this frame")
        return arrays


def _load(
    name: str, weights: str, device: torch.device, any_gpu: bool
) -> tuple[Model, WeightsFile | None]:
    if is_onnx(name):
        return load_onnx(name, device.index if device != CPU else 0 if any_gpu else None)
    return load_model(name, weights)


def _as_batch(thumbnail: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(thumbnail.transpose(2, 0, 1))[None]


def _first_correction(model: Model, batch: Tensor) -> tuple[Tensor, Tensor]:
    grid, transmission = model(batch)
    return grid[0].flatten(0, 1), transmission[0, 0].clamp(0, 1)


def _replayed(run: Run, example: Tensor, device: torch.device) -> Run:
    """`run` as a CUDA graph, which reads its input from a fixed place on the GPU."""
    place = example.to(device)
    graph = captured(lambda: run(place))

    def replay(batch: Tensor) -> Sequence[Tensor]:
        place.copy_(batch, non_blocking=True)
        return graph()

    return replay
