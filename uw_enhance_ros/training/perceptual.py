"""The perceptual loss of both papers, on VGG-19 or VGG-16."""

import re
from collections.abc import Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from uw_enhance_ros.errors import WeightsError

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Perceptual:
    """Compares the second convolution of chosen blocks (1 to 5). No Module, so never saved."""

    def __init__(
        self, source: str, blocks: Sequence[int], device: torch.device, precision: torch.dtype
    ) -> None:
        """`source` is a hub name, or a file with torchvision's or timm's `features.N` keys."""
        state, self._precision = _read(source), precision
        indices = sorted(
            int(match[1])
            for key, value in state.items()
            if (match := re.fullmatch(r"features\.(\d+)\.weight", key)) and value.ndim == 4
        )
        self._parts = nn.ModuleList()
        layers: list[nn.Module] = []
        block, depth = 1, 0
        for previous, index in zip([-2, *indices], indices, strict=False):
            if index - previous == 3:  # a pooling layer follows the ReLU
                layers.append(nn.MaxPool2d(2))
                block, depth = block + 1, 0
            weight, bias = (state[f"features.{index}.{name}"] for name in ("weight", "bias"))
            layer = nn.Conv2d(weight.shape[1], weight.shape[0], 3, padding=1)
            layer.load_state_dict({"weight": weight, "bias": bias})
            layers += [layer, nn.ReLU()]
            depth += 1
            if depth == 2 and block in blocks:
                self._parts.append(nn.Sequential(*layers))
                layers = []
        if len(self._parts) != len(blocks):
            raise WeightsError(f"{source} is not VGG-16 or VGG-19 without batch normalisation")
        self._parts.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._parts.requires_grad_(False).to(self._precision)
        statistics = torch.tensor([IMAGENET_MEAN, IMAGENET_DEVIATION], device=device)
        self._mean, self._deviation = statistics[..., None, None]

    def __call__(self, outputs: Sequence[Tensor], target: Tensor) -> Tensor:
        """Mean absolute difference of features, summed over the blocks and the BGR `outputs`."""
        ours, theirs = (
            ((x.flip(1) - self._mean) / self._deviation).contiguous(
                memory_format=torch.channels_last
            )
            for x in (torch.cat(list(outputs)), target)
        )
        ours, theirs = ours.to(self._precision), theirs.to(self._precision)
        loss = target.new_zeros(())
        for part in self._parts:
            ours, theirs = part(ours), part(theirs)
            difference = ours.unflatten(0, (len(outputs), -1)) - theirs
            loss = loss + len(outputs) * difference.float().abs().mean()
        return loss


def _read(source: str) -> dict[str, Tensor]:
    path = Path(source).expanduser()
    try:
        if path.suffix not in (".safetensors", ".pth", ".pt"):
            from huggingface_hub import hf_hub_download

            path = Path(hf_hub_download(source, "model.safetensors"))
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        return torch.load(path, map_location="cpu", weights_only=True)
    except ImportError:
        raise WeightsError(f"to download {source}, run: pip install huggingface_hub") from None
    except Exception as error:
        raise WeightsError(f"cannot load the VGG weights {source}: {error}") from None
