"""Background light and transmission from one picture, with no learning.

Images are B×3×H×W BGR in [0, 1].
"""

import torch
from torch import Tensor
from torch.nn import functional


def window(image: Tensor) -> int:
    """The papers' 15 pixels at 256×256, scaled with the size and kept odd."""
    return max(int(15 * max(image.shape[2:]) / 256) // 2 * 2 + 1, 3)


def local_max(image: Tensor) -> Tensor:
    side = window(image)
    rows = functional.max_pool2d(image, (1, side), 1, (0, side // 2))
    return functional.max_pool2d(rows, (side, 1), 1, (side // 2, 0))


def local_mean(image: Tensor, side: int) -> Tensor:
    rows = functional.avg_pool2d(image, (1, side), 1, (0, side // 2), count_include_pad=False)
    return functional.avg_pool2d(rows, (side, 1), 1, (side // 2, 0), count_include_pad=False)


def colour_where_highest(image: Tensor, score: Tensor, share: float) -> Tensor:
    """B×3×1×1 mean colour of the `share` of pixels with the highest B×1×H×W score."""
    flat = score.flatten(2)
    chosen = flat.topk(max(int(flat.shape[2] * share), 1), sorted=False).indices
    return image.flatten(2).gather(2, chosen.expand(-1, 3, -1)).mean(2)[..., None, None]


def attenuation_depth(image: Tensor) -> Tensor:
    """Relative range by the light attenuation prior, with the coefficients of Song et al. 2018."""
    return 0.53214829 + 0.51309827 * image[:, :2].amax(1, keepdim=True) - 0.91066194 * image[:, 2:]


def background_light(image: Tensor) -> Tensor:
    """B×3×1×1 colour of open water: that of the farthest hundredth of the picture."""
    return colour_where_highest(image, attenuation_depth(image), 0.01)


def prior_distance(image: Tensor, light: Tensor) -> Tensor:
    """B×1×H×W: how far each pixel is from the background light, from 0 to 1."""
    return ((light - image).abs() / torch.maximum(light, 1 - light)).amax(1, keepdim=True)


def prior_transmission(image: Tensor) -> Tensor:
    """B×1×H×W transmission by UW-AAE eq. 11."""
    return local_max(prior_distance(image, background_light(image))).clamp(0, 1)


def guided(values: Tensor, guide: Tensor) -> Tensor:
    """Smooth `values` along the edges of a B×1×H×W guide (He et al.'s guided filter)."""
    side = 2 * window(guide) + 1
    guide_mean, mean = local_mean(guide, side), local_mean(values, side)
    variance = local_mean(guide * guide, side) - guide_mean**2
    slope = (local_mean(guide * values, side) - guide_mean * mean) / (variance + 1e-3)
    return local_mean(slope, side) * guide + local_mean(mean - slope * guide_mean, side)
