"""An ONNX file as a `Model`."""

import math
import os
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.errors import EnhanceError, WeightsError
from uw_enhance_ros.grid.correction import GRID, Correction
from uw_enhance_ros.grid.fit import fit_grid
from uw_enhance_ros.models.base import OpenCVModel
from uw_enhance_ros.models.onnx.host import Host, Loaded
from uw_enhance_ros.models.priors import prior_transmission
from uw_enhance_ros.models.weights import WeightsFile

LARGEST_THUMBNAIL = 256
"""A view holds no more of a frame."""
FITTING_SIDE = 4 * GRID
"""Sixteen samples to a cell, each an average that hides a network's own grain and sharpening."""
PATIENCE, GPU_PATIENCE = 120.0, 1200.0
"""Seconds for one request: a trial is up to twenty runs, and TensorRT builds for minutes."""


class OnnxModel(OpenCVModel):
    summary = "your own network"

    def __init__(self, host: Host, loaded: Loaded) -> None:
        super().__init__()
        self._host, self._loaded = host, loaded
        self.side = min(math.ceil(max(loaded.size) / GRID) * GRID, LARGEST_THUMBNAIL)
        self.least_seconds = loaded.least_seconds
        if loaded.has_transmission:
            self.transmission_source = "model"

    def forward(self, thumbnail: Tensor) -> Correction:
        picture, own_map = self._ask("answer", thumbnail[0].permute(1, 2, 0).numpy())
        output = torch.from_numpy(np.ascontiguousarray(picture)).permute(2, 0, 1)[None]
        side = min(self.side, FITTING_SIDE)
        source, target = (functional.adaptive_avg_pool2d(x, side) for x in (thumbnail, output))
        transmission = (
            prior_transmission(source) if own_map is None else torch.from_numpy(own_map)[None, None]
        )
        return Correction(fit_grid(source, target), transmission)

    def translate(self, picture: np.ndarray) -> np.ndarray:
        return self._ask("native", picture)

    def native_size(self, size: tuple[int, int], longest: int) -> tuple[int, int]:
        return super().native_size(size, longest) if self._loaded.is_free else self._loaded.size

    def seconds_elsewhere(self) -> float:
        return self._host.seconds

    def close(self) -> None:
        self._host.close()

    def _ask(self, method: str, picture: np.ndarray) -> Any:
        patience = GPU_PATIENCE if self._loaded.on_gpu else PATIENCE
        return self._host.ask(method, picture, patience=patience)


def load_onnx(name: str, gpu: int | None) -> tuple[OnnxModel, WeightsFile]:
    """Tried and ready to run, on that GPU if ONNX Runtime's build can."""
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path's raises on ~nobody)
    with ExitStack() as on_failure:
        try:
            host = Host()
            on_failure.callback(host.close)
            loaded = host.ask("load", path, gpu, patience=PATIENCE if gpu is None else GPU_PATIENCE)
        except EnhanceError as error:
            raise WeightsError(f"{path} cannot be used: {error}") from None
        on_failure.pop_all()
    if gpu is not None and not loaded.on_gpu and torch.cuda.is_available():
        advice = "install onnxruntime-gpu in place of onnxruntime, built for this CUDA"
        warnings.warn(f"{path.name} runs on the CPU; {advice}", RuntimeWarning, stacklevel=2)
    for doubt in loaded.doubts:
        warnings.warn(f"{path.name} is accepted, but {doubt}", RuntimeWarning, stacklevel=2)
    file = WeightsFile(path, loaded.sha256, (), loaded.companions, loaded.usage)
    return OnnxModel(host, loaded), file
