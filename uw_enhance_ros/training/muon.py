"""Muon (Jordan et al. 2024): momentum whose update is made orthogonal.

torch's own takes only matrices, and only from 2.9.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.775, 2.0315)
"""Five rounds of this polynomial take every singular value to about 1."""


class Muon(torch.optim.Optimizer):
    """Its updates have AdamW's usual size, so the two share a learning rate."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is None:
                continue
            average = self.state[weight].setdefault("average", torch.zeros_like(weight))
            average.lerp_(weight.grad, 1 - MOMENTUM)
            update = _orthogonal(weight.grad.lerp(average, MOMENTUM).flatten(1))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(
                update.reshape(weight.shape), alpha=group["lr"] * 0.2 * max(update.shape) ** 0.5
            )


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(square, square, square, beta=b, alpha=c), matrix, beta=a
        )
    return matrix
