"""PSNR and SSIM of B×3×H×W images in [0, 1], one score a picture. Training uses them too."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

SSIM_WINDOW = 11


def as_batch(picture: np.ndarray) -> Tensor:
    """H×W×3 uint8 to 1×3×H×W in [0, 1]."""
    return torch.tensor(np.ascontiguousarray(picture)).permute(2, 0, 1)[None] / 255


def as_picture(image: Tensor) -> np.ndarray:
    """3×H×W in [0, 1] to H×W×3 uint8."""
    return image.clamp(0, 1).mul(255).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()


def squared_error(image: Tensor, reference: Tensor) -> Tensor:
    return (image - reference).square().mean((1, 2, 3))


def psnr(image: Tensor, reference: Tensor) -> Tensor:
    """Decibels, at most 100."""
    return -10 * squared_error(image, reference).clamp(min=1e-10).log10()


def ssim(image: Tensor, reference: Tensor) -> Tensor:
    """Wang et al. 2004, with a Gaussian window of σ 1.5, averaged over the channels."""
    offsets = torch.arange(SSIM_WINDOW, device=image.device) - SSIM_WINDOW // 2
    window = (-(offsets**2) / (2 * 1.5**2)).softmax(0).to(image.dtype)
    x, y = image - 0.5, reference - 0.5  # centred, to keep the variances' precision
    # The batch goes into the channels, last in memory: depthwise convolution is fast only so.
    local = torch.stack([x, y, x * x + y * y, x * y]).flatten(0, 2)[None]
    local = local.contiguous(memory_format=torch.channels_last)
    for shape in ((1, SSIM_WINDOW), (SSIM_WINDOW, 1)):
        kernel = window.view(shape).expand(local.shape[1], 1, -1, -1)
        local = functional.conv2d(local, kernel, groups=local.shape[1])
    x, y, squares, product = local.contiguous().view(4, *image.shape[:2], *local.shape[2:])
    structure = (2 * (product - x * y) + 0.03**2) / (squares - x * x - y * y + 0.03**2)
    x, y = x + 0.5, y + 0.5
    return (structure * (2 * x * y + 0.01**2) / (x * x + y * y + 0.01**2)).mean((1, 2, 3))
