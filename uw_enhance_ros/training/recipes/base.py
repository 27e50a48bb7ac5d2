"""What the loop needs to know about a network's training."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from uw_enhance_ros.training.data import Batch
from uw_enhance_ros.training.losses import shrunk
from uw_enhance_ros.training.muon import Muon
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.perceptual import Perceptual
from uw_enhance_ros.training.steadiness import DISTURBED, disturbed, swayed


class Recipe(nn.Module):
    """Each child module has its own optimiser; `model` is the one that is kept."""

    learning_rate: ClassVar[float]
    betas: ClassVar[tuple[float, float]] = (0.9, 0.99)
    weight_decay: ClassVar[float] = 0.0
    simulated: ClassVar[float]
    """The default share of a batch under simulated water."""
    vgg_blocks: ClassVar[tuple[int, ...]] = (1, 2, 3)

    def __init__(self, model: Any, options: Options, device: torch.device) -> None:
        super().__init__()
        self.model, self.options, self._device = model, options, device
        # On the CPU, bfloat16's backward pass crashes in dilated layers of some widths, such as 24.
        features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
        self._bfloat16 = device.type == "cuda" or (
            bool(features.get("avx512_bf16")) and model.architecture["width"] % 16 == 0
        )
        self._vgg = None
        if options.perceptual:
            precision = torch.bfloat16 if self._bfloat16 else torch.float32
            self._vgg = Perceptual(options.perceptual, self.vgg_blocks, device, precision)

    def optimisers(self, module: nn.Module) -> list[torch.optim.Optimizer]:
        """Muon for the hidden layers' matrices, and AdamW for the rest."""
        hidden: list[Tensor] = []
        rest: list[Tensor] = []
        for name, weight in module.named_parameters():
            is_hidden = weight.ndim > 1 and min(weight.shape[:2]) > 3 and "head" not in name
            (hidden if is_hidden else rest).append(weight)
        optimisers = [
            hidden and Muon(hidden, self.weight_decay),
            rest and torch.optim.AdamW(rest, betas=self.betas, weight_decay=0, foreach=True),
        ]
        return [optimiser for optimiser in optimisers if not isinstance(optimiser, list)]

    def count(self, step: int) -> int:
        """How many pictures this step takes."""
        return self.options.batch

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        """The loss of each child module that is to be updated in this step."""
        raise NotImplementedError

    def autocast(self) -> torch.autocast:
        return torch.autocast(self._device.type, torch.bfloat16, self._bfloat16)

    def perceptual(self, outputs: list[Tensor], target: Tensor) -> Tensor | float:
        if self._vgg is None:
            return 0.0
        # VGG costs several times what our networks do, so the CPU takes a sample of the batch.
        some = slice(None) if self._device.type == "cuda" else slice(max(len(target) // 8, 1))
        return self._vgg([output[some] for output in outputs], target[some])


class TwoScaleRecipe(Recipe):
    """Trains mostly at the thumbnail's size, and at times at `size`, for `render: native`."""

    def count(self, step: int) -> int:
        return max(self.options.batch // 8, 2) if self._is_large(step) else self.options.batch

    def working_pair(self, batch: Batch, step: int) -> tuple[Tensor, Tensor, float]:
        """The network's input, its target, and the step's weight."""
        large = self._is_large(step)
        side = self.options.size if large else self.model.side
        # So few pictures give a noisy gradient.
        return shrunk(batch.frame, side), shrunk(batch.target, side), 0.3 if large else 1.0

    def unsteadiness(self, batch: Batch, step: int) -> Tensor | float:
        """Not in the papers. It takes a pass of its own, without dropout, on one step in three."""
        if step % 3:
            return 0.0
        frames = batch.frame[::DISTURBED]
        copies, elsewhere = disturbed(frames)
        both = shrunk(torch.cat([frames, copies]), self.model.side)
        first, second = self.model.eval()(both).grid.chunk(2)
        self.model.train()
        return 2 * (elsewhere * swayed(first - second, batch.clean[::DISTURBED])).mean()

    @staticmethod
    def _is_large(step: int) -> bool:
        return step % 8 == 6
