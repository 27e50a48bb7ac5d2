"""Turning (thumbnail in, thumbnail out) into a grid, by regularised local least squares."""

import torch
from torch import Tensor
from torch.nn import functional

from uw_enhance_ros.grid.correction import GRID, cell_means, diagonal, grid_through

TOWARDS_GLOBAL = 3e-4
TOWARDS_IDENTITY = 3e-5
"""Variances, in [0, 1] units, below which a cell follows the frame and the frame is left alone."""


def fit_grid(source: Tensor, target: Tensor, calm: bool = False) -> Tensor:
    """The grid that best takes B×3×S×S `source` to `target`.

    With `calm`, each cell meets the mean of its neighbourhood and not its own, which is noisy.
    """
    moments = _moments(source, target)
    overall = _overall(moments.mean((2, 3), keepdim=True))
    around = functional.avg_pool2d(moments, 3, 1, 1, count_include_pad=False)
    matrix = _ridge((moments + around) / 2, overall, TOWARDS_GLOBAL)
    means = around if calm else moments
    return grid_through(matrix, means[:, :3], means[:, 3:6])


def fit_uniform_grid(source: Tensor, target: Tensor) -> Tensor:
    """The same with one transform in every cell, which holds no trace of the picture's layout."""
    moments = _moments(source, target).mean((2, 3), keepdim=True)
    grid = grid_through(_overall(moments), moments[:, :3], moments[:, 3:6])
    return grid.expand(-1, -1, -1, GRID, GRID)


def _moments(source: Tensor, target: Tensor) -> Tensor:
    """Each cell's means of the six channels, then of their products with the source's."""
    both = torch.cat([source, target], 1)
    products = (both[:, :, None] * source[:, None]).flatten(1, 2)
    return cell_means(torch.cat([both, products], 1))


def _overall(moments: Tensor) -> Tensor:
    return _ridge(moments, diagonal(torch.ones_like(moments[:, :3])), TOWARDS_IDENTITY)


def _ridge(moments: Tensor, prior: Tensor, weight: float) -> Tensor:
    """B×3×3×h×w regression matrices, pulled towards `prior`."""
    means, products = moments[:, :6], moments[:, 6:].unflatten(1, (6, 3))
    covariance = products - means[:, :, None] * means[:, None, :3]
    own = covariance[:, :3] + diagonal(torch.full_like(means[:, :3], weight))
    cross = covariance[:, 3:] + weight * prior
    # By cofactors: a batched solver is slower on 3×3, and cannot be captured in a CUDA graph.
    cofactors = torch.linalg.cross(own.roll(-1, 1), own.roll(-2, 1), dim=2)
    determinant = (own[:, :1] * cofactors[:, :1]).sum(2, keepdim=True)
    return (cross[:, :, :, None] * cofactors[:, None]).sum(2) / determinant.clamp(min=weight**3)
