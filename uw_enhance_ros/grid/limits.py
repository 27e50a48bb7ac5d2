"""The limits that every model's grid passes through.

Work is in Y, B − Y, R − Y, where the slope of luminance and the gain of colour differences are
single entries of the matrix.
"""

import torch
from torch import Tensor, nn

from uw_enhance_ros.grid.contrast import stretched
from uw_enhance_ros.grid.correction import GRID, LUMA

MIN_SLOPE = 0.65
"""Over the promised 0.5, so that the promise survives rounding to whole levels."""
MAX_GAIN = 8.0
MAX_CROSSTALK = 4.0
COLOURFUL = 3 / 255
"""A frame with less mean colour than this is taken to be grey, and is not tinted."""


class Limits(nn.Module):
    """Stretches a grid's contrast, then bounds its slopes without moving a cell's mean colour."""

    to_yuv: Tensor
    grid_to_yuv: Tensor
    grid_to_bgr: Tensor
    identity: Tensor
    low: Tensor
    high: Tensor

    def __init__(self) -> None:
        super().__init__()
        luma, eye = torch.tensor(LUMA), torch.eye(4)
        to_yuv = torch.stack([luma, eye[0, :3] - luma, eye[2, :3] - luma])
        from_yuv = torch.block_diag(torch.linalg.inv(to_yuv), torch.ones(1, 1))
        grid_to_yuv = torch.kron(to_yuv, from_yuv.T.contiguous())
        on_diagonal = eye[:3, :3, None] > 0
        constants = {
            "to_yuv": to_yuv,
            "grid_to_yuv": grid_to_yuv,
            "grid_to_bgr": torch.linalg.inv(grid_to_yuv).contiguous(),
            "identity": eye[1:3, :, None],
            "low": torch.where(on_diagonal, MIN_SLOPE, -MAX_CROSSTALK),
            "high": torch.where(on_diagonal, MAX_GAIN, MAX_CROSSTALK),
        }
        for name, value in constants.items():
            self.register_buffer(name, value, persistent=False)

    def forward(self, grid: Tensor, thumbnail: Tensor, contrast: Tensor) -> Tensor:
        """`grid` as in a Correction; `thumbnail` B×3×S×S BGR in [0, 1]; `contrast` a scalar."""
        batch, side = thumbnail.shape[0], thumbnail.shape[-1] // GRID
        # B×3×(pixels of a cell)×cells
        pixels = thumbnail.reshape(batch, 3, GRID, side, GRID, side).permute(0, 1, 3, 5, 2, 4)
        pixels = (self.to_yuv @ pixels.reshape(batch, 3, -1)).view(batch, 3, side * side, -1)
        mean = pixels.mean(2)
        rows = (self.grid_to_yuv @ grid.reshape(batch, 12, -1)).view(batch, 3, 4, -1)

        colourful = mean[:, 1:].abs().mean((1, 2)).div(COLOURFUL).clamp(max=1).view(-1, 1, 1, 1)
        chroma = torch.lerp(self.identity, rows[:, 1:], colourful)
        rows = torch.cat([stretched(rows[:, 0], pixels, contrast)[:, None], chroma], 1)

        matrix, offset = rows[:, :, :3], rows[:, :, 3]
        bounded = self._bounded(matrix, mean)
        offset = offset + ((matrix - bounded) * mean[:, None]).sum(2)
        rows = torch.cat([bounded, offset[:, :, None]], 2)
        return (self.grid_to_bgr @ rows.view(batch, 12, -1)).view(grid.shape)

    def _bounded(self, matrix: Tensor, mean: Tensor) -> Tensor:
        matrix = matrix.clamp(self.low, self.high)
        # A crack is a shadow: it scales the local colour, so the slope must hold that way too.
        shadow = (matrix[:, 0, 1:] * mean[:, 1:]).sum(1) / (mean[:, 0] + 0.02)
        # With this much more on the diagonal, no direction in the colour plane is flattened.
        shear = (matrix[:, 1, 2] + matrix[:, 2, 1]).abs() / 2
        extra = torch.stack([(-shadow).relu(), shear, shear], 1)
        floor = torch.addcmul(self.low, extra[:, None], self.low > 0)
        return torch.maximum(matrix, floor).clamp(max=MAX_GAIN)
