"""What every model ends in: a coarse grid of colour transforms and a transmission map."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

GRID = 16
"""Cells a side. One cell is far wider than any defect, so a model cannot draw or erase one."""

LUMA = (0.114, 0.587, 0.299)
"""Weights of blue, green and red in a grey level."""


TO_YUV = torch.tensor([(0.0, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)])
TO_YUV += torch.tensor([[1.0], [-1.0], [-1.0]]) * torch.tensor(LUMA)
"""From blue, green and red to Y, B − Y and R − Y."""
NEUTRAL = 0.055
"""Colour differences this large are about 8 in CIELab, and still read as grey."""


class Correction(NamedTuple):
    grid: Tensor
    """B×3×4×GRID×GRID. Each cell maps (b, g, r, 1), in [0, 1], to (b, g, r)."""
    transmission: Tensor
    """B×1×h×w in [0, 1]; 1 is clear."""


def cell_means(image: Tensor) -> Tensor:
    """Average B×C×H×W over each cell of the grid."""
    return functional.adaptive_avg_pool2d(image, GRID)


def grey(image: Tensor) -> Tensor:
    """B×3×H×W BGR to B×1×H×W."""
    return LUMA[0] * image[:, :1] + LUMA[1] * image[:, 1:2] + LUMA[2] * image[:, 2:]


def grid_through(matrix: Tensor, source: Tensor, target: Tensor) -> Tensor:
    """The grid with this B×3×3×h×w linear part that takes the colours `source` to `target`."""
    offset = target - (matrix * source[:, None]).sum(2)
    return torch.cat([matrix, offset[:, :, None]], 2)


def recoloured(image: Tensor, grid: Tensor) -> Tensor:
    """B×3×H×W through the grid alone, with no limits and no roll-off."""
    wide = functional.interpolate(grid.flatten(1, 2), image.shape[2:], mode="bilinear")
    matrix, offset = wide.unflatten(1, (3, 4)).split([3, 1], 2)
    return (matrix * image[:, None]).sum(2) + offset[:, :, 0]


def diagonal(gain: Tensor) -> Tensor:
    """Per-channel gains, B×3×h×w, as B×3×3×h×w matrices."""
    return torch.diag_embed(gain.movedim(1, -1), dim1=1, dim2=2)
