"""Rendering on a GPU. A frame crosses as uint8, once each way, and one kernel recolours it."""

from concurrent.futures import Future
from functools import partial

import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.grid.coefficients import Coefficients, Finish
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.cuda_kernel import recolour
from uw_enhance_ros.grid.devices import on_gpu, release_gpu_memory
from uw_enhance_ros.grid.kernel import places
from uw_enhance_ros.grid.workers import Workers


class CudaRenderer:
    def __init__(self, device: torch.device) -> None:
        self._device, self._sender = device, Workers(1, "uw-send")
        blank = Coefficients(*(np.zeros((count, GRID, GRID), np.float32) for count in (12, 2)))
        frame = np.zeros((64, 64, 3), np.uint8)
        self.begin(frame)(blank, Area(0, 64, 0, 64), 1, None)  # loads the kernel

    def begin(self, frame: np.ndarray) -> Finish:
        """The frame crosses on another thread, while the caller works out its coefficients."""
        return partial(self._finish, self._sender.submit(partial(self._send, frame)))

    def close(self) -> None:
        self._sender.close()
        release_gpu_memory()

    def _send(self, frame: np.ndarray) -> Tensor:
        with on_gpu(self._device, "render"):
            return self._sent(frame if frame.flags.writeable else frame.copy())

    def _finish(
        self,
        sending: Future[Tensor],
        coefficients: Coefficients,
        area: Area,
        strength: float,
        out: np.ndarray | None,
    ) -> np.ndarray:
        parts = coefficients.planes().ravel(), places(area.height), places(area.width)
        image = sending.result()
        with on_gpu(self._device, "render"):
            tables = self._sent(np.concatenate(parts, dtype=np.float32))
            planes, downs, acrosses = tables.split([len(part) for part in parts])
            picture = image[area.top : area.bottom, area.left : area.right]
            recolour(picture, planes, downs, acrosses, strength)
            if out is None:  # pinned memory, which the GPU fills with no copy on the host
                return image.to("cpu", non_blocking=True).numpy()
            torch.from_numpy(out).copy_(image)
        return out

    def _sent(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self._device, non_blocking=True)
