"""Small networks of our own, exported as people export theirs, with the effect of `expected`."""

import warnings

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import uw_enhance_ros.models.onnx.session  # noqa: F401 (telemetry off, before any exporter starts)

GAIN, OFFSET = (1.7, 1.25, 1.1), (0.02, -0.12, -0.1)
"""Of red, green and blue."""
MEAN, STD = (torch.tensor(v)[:, None, None] for v in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))


def expected(frame):
    """For uint8 BGR."""
    levels = frame * np.array(GAIN[::-1]) + 255 * np.array(OFFSET[::-1])
    return levels.round().clip(0, 255).astype(np.uint8)


def same(values):
    return values


class Net(nn.Module):
    """`before` takes its input to RGB in 0 to 1, channels first, and `after` goes on from there."""

    def __init__(self, before=same, after=same, halvings=0, offset=OFFSET):
        super().__init__()
        self.before, self.after, self.halvings = before, after, halvings
        self.colour = nn.Conv2d(3, 3, 11, padding=5)  # large enough to be stored as external data
        with torch.no_grad():
            self.colour.weight.zero_()[:, :, 5, 5] = torch.diag(torch.tensor(GAIN))
            self.colour.bias[:] = torch.tensor(offset)

    def forward(self, given):
        picture = self.before(given)
        if self.halvings:  # a skip connection, which needs sides that halve evenly
            coarse = functional.avg_pool2d(picture, 2**self.halvings)
            coarse = functional.interpolate(coarse, scale_factor=2**self.halvings)
            picture = picture + 1e-6 * torch.cat([picture, coarse], 1)[:, 3:]
        return self.after(self.colour(picture))


def export(
    path, net=None, shape=(1, 3, 48, 64), dtype=torch.float32, free=(), yaml=None, **options
):
    """With the older exporter, which is the quicker; `free` lists the input's free axes."""
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            (net or Net()).eval(),
            (torch.zeros(shape, dtype=dtype),),
            str(path),
            input_names=["image"],
            dynamic_axes={"image": {axis: f"n{axis}" for axis in free}},
            dynamo=False,
            **options,
        )
    if yaml is not None:
        path.with_suffix(".yaml").write_text(yaml, "utf-8")
    return path


def signed(values):
    return 2 * values - 1


def unsigned(values):
    return values / 2 + 0.5


def tanh(picture):
    return torch.tanh(torch.log(picture.clamp(1e-4, 1 - 1e-4) / (1 - picture).clamp(1e-4, 1)) / 2)


def normalised(picture):
    return (picture - MEAN) / STD


def unnormalised(values):
    return values * STD + MEAN


def flipped(picture):
    return picture.flip(1)


def from_last(values):
    return values.permute(0, 3, 1, 2)


def to_last(picture):
    return picture.permute(0, 2, 3, 1)


def levels(picture):
    return (255 * picture).clamp(0, 255)


def with_map(picture):
    return picture.mean(1, keepdim=True)[..., ::2, ::2] * 0 + 0.625, picture
