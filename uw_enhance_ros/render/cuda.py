"""The torch renderer on a GPU. A frame crosses as uint8, once each way."""

import warnings

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.borders import Area
from uw_enhance_ros.correction import GRID
from uw_enhance_ros.devices import on_gpu
from uw_enhance_ros.render.definition import PLANES, shade


def _levels(pixel: list[Tensor], c: list[Tensor], strength: Tensor) -> list[Tensor]:
    given = [channel.float() for channel in pixel]
    shaded = shade([channel / 255 for channel in given], c)
    return [
        (x + strength * (255 * y - x) + 0.5).to(torch.uint8)
        for x, y in zip(given, shaded, strict=True)
    ]


class CudaRenderer:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        for side in (64, 96):
            frame = np.zeros((side, side, 3), np.uint8)
            self(frame, np.zeros((PLANES, GRID, GRID), np.float32), Area(0, side, 0, side), 1, None)

    def __call__(
        self,
        frame: np.ndarray,
        planes: np.ndarray,
        area: Area,
        strength: float,
        out: np.ndarray | None,
    ) -> np.ndarray:
        with on_gpu(self._device, "render"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = torch.from_numpy(frame).to(self._device, non_blocking=True)
            c = torch.from_numpy(planes).to(self._device, non_blocking=True)
            picture = image[area.top : area.bottom, area.left : area.right]
            wide = functional.interpolate(c[None], picture.shape[:2], mode="bilinear")[0]
            s = torch.full((), strength, device=self._device)
            picture.copy_(torch.stack(_levels(list(picture.unbind(2)), list(wide), s), 2))
            host = (
                torch.empty(frame.shape, dtype=torch.uint8, pin_memory=True)
                if out is None
                else torch.from_numpy(out)
            )
            host.copy_(image, non_blocking=True)
        return host.numpy()
