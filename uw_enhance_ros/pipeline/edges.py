"""Putting a coarse map's edges on the picture's: He et al.'s guided filter, in colour."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.grid.devices import one_thread
from uw_enhance_ros.grid.program import recorded
from uw_enhance_ros.pipeline.view import View

COARSE, FINE = 32, 128
"""Sides at which the map is explained by colour, and at which it is then drawn."""
FAINT = 1.5 / 255
"""Differences of colour under this are noise, and explain nothing."""
MARGIN = 1e-6
"""From 0 and from 1, which keeps the rounding of a later interpolation between them."""
_EYE = np.eye(COARSE, dtype=np.float32)
_MEAN = torch.from_numpy(cv2.blur(_EYE, (1, 3), borderType=cv2.BORDER_REFLECT))
"""On both sides of a plane, it gives the mean in each window."""
_GROW = torch.from_numpy(cv2.resize(_EYE, (COARSE, FINE)))
_SHRINK = torch.eye(COARSE).repeat_interleave(FINE // COARSE, 1) * (COARSE / FINE)


def sharpened(transmission: np.ndarray, view: View) -> np.ndarray:
    """A FINE×FINE float32 map from a smaller one."""
    guide = view.thumbnail(FINE, with_glare=True).transpose(2, 0, 1)
    return guided_filter()(guide, cv2.resize(transmission, (COARSE, COARSE)))[0]


@cache
def guided_filter() -> Callable[..., list[np.ndarray]]:
    with one_thread():
        return recorded(_guided, torch.zeros(3, FINE, FINE), torch.zeros(COARSE, COARSE))


def _guided(guide: Tensor, transmission: Tensor) -> list[Tensor]:
    both = torch.cat([_SHRINK @ guide @ _SHRINK.T, transmission[None]], 0)
    means, identity = _MEAN @ both @ _MEAN, torch.eye(3, 4)[..., None, None]
    system = _MEAN @ (both[:3, None] * both) @ _MEAN - means[:3, None] * means + FAINT**2 * identity
    for axis in range(3):  # Gauss and Jordan's elimination, in every window at once
        column = (system - identity)[:, axis, None]
        system = system - column * (system[axis] / system[axis, axis])
    slopes = system[:, 3]
    offset = means[3:] - (slopes * means[:3]).sum(0)
    terms = _enlarged(_MEAN @ torch.cat([slopes, offset], 0) @ _MEAN)
    fitted = (terms[:3] * guide).sum(0) + terms[3]
    # Paint and specks may move a value only as far as the map itself goes nearby.
    low, high = (_enlarged(_nearby(f, transmission)) for f in (torch.minimum, torch.maximum))
    return [fitted.maximum(low).minimum(high).clamp(MARGIN, 1 - MARGIN)]


def _nearby(extreme: Callable[[Tensor, Tensor], Tensor], values: Tensor) -> Tensor:
    """Of each window."""
    for _ in "yx":
        padded = torch.cat([values[:1], values, values[-1:]], 0)
        values = extreme(extreme(padded[:-2], padded[2:]), values).T
    return values


def _enlarged(values: Tensor) -> Tensor:
    return _GROW @ values @ _GROW.T
