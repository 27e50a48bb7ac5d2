"""Rendering on a GPU. A frame crosses as uint8, once each way, and one kernel recolours it."""

import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.cuda_kernel import recolour
from uw_enhance_ros.grid.devices import on_gpu, release_gpu_memory
from uw_enhance_ros.grid.kernel import places


class CudaRenderer:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        blank = Coefficients(*(np.zeros((count, GRID, GRID), np.float32) for count in (12, 2)))
        frame = np.zeros((64, 64, 3), np.uint8)
        self(frame, blank, Area(0, 64, 0, 64), 1, None)  # loads the kernel

    def __call__(
        self,
        frame: np.ndarray,
        coefficients: Coefficients,
        area: Area,
        strength: float,
        out: np.ndarray | None,
    ) -> np.ndarray:
        out = np.empty_like(frame) if out is None else out
        parts = coefficients.planes().ravel(), places(area.height), places(area.width)
        with on_gpu(self._device, "render"):
            image = self._sent(frame if frame.flags.writeable else frame.copy())
            tables = self._sent(np.concatenate(parts)).split([len(part) for part in parts])
            recolour(image[area.top : area.bottom, area.left : area.right], *tables, strength)
            torch.from_numpy(out).copy_(image)
        return out

    def close(self) -> None:
        release_gpu_memory()

    def _sent(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self._device, non_blocking=True)
