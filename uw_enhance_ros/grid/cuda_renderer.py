"""The torch renderer on a GPU. A frame crosses as uint8, once each way."""

import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.devices import captured, on_gpu, release_gpu_memory
from uw_enhance_ros.grid.rendering import PLANES, render


class CudaRenderer:
    """Keeps buffers and a CUDA graph for the latest frame's size and area."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._layout: tuple[object, ...] = ()
        blank = Coefficients(*(np.zeros((count, GRID, GRID), np.float32) for count in (12, 2)))
        frame = np.zeros((64, 64, 3), np.uint8)
        self(frame, blank, Area(0, 64, 0, 64), 1, None)  # loads the kernels

    def __call__(
        self,
        frame: np.ndarray,
        coefficients: Coefficients,
        area: Area,
        strength: float,
        out: np.ndarray | None,
    ) -> np.ndarray:
        with on_gpu(self._device, "render"):
            if (frame.shape, area) != self._layout:
                self._prepare(frame.shape, area)
            # torch copies on several threads, and from pinned memory the bus is five times faster.
            host = torch.empty(frame.shape, dtype=torch.uint8, pin_memory=True)
            host.copy_(torch.from_numpy(frame if frame.flags.writeable else frame.copy()))
            self._image.copy_(host, non_blocking=True)
            self._planes.copy_(torch.from_numpy(coefficients.planes()), non_blocking=True)
            self._strength.fill_(strength)
            host.copy_(self._work(), non_blocking=True)
        if out is None:
            return host.numpy()
        torch.from_numpy(out).copy_(host)
        return out

    def close(self) -> None:
        self._layout = ()
        del self._image, self._planes, self._strength, self._work
        release_gpu_memory()

    def _prepare(self, shape: tuple[int, ...], area: Area) -> None:
        self._layout = ()
        self._image = image = torch.zeros(shape, dtype=torch.uint8, device=self._device)
        self._planes = planes = torch.zeros(PLANES, GRID, GRID, device=self._device)
        self._strength = strength = torch.zeros((), device=self._device)

        def work() -> Tensor:
            picture = image[area.top : area.bottom, area.left : area.right].permute(2, 0, 1)[None]
            picture.copy_(render(picture.float().contiguous(), planes[None], strength))
            return image

        self._work = captured(work)
        release_gpu_memory()  # of the last size's graph
        self._layout = shape, area
