"""What the loop needs to know about a network's training."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from uw_enhance_ros.training.data import Batch
from uw_enhance_ros.training.losses import shrunk
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.perceptual import Perceptual


class Recipe(nn.Module):
    """Each child module has its own optimiser; `model` is the one that is kept."""

    learning_rate: ClassVar[float]
    betas: ClassVar[tuple[float, float]] = (0.9, 0.99)
    weight_decay: ClassVar[float] = 0.0
    simulated: ClassVar[float]
    """The default share of a batch under simulated water."""
    lamps: ClassVar[float] = 0.35
    vgg_blocks: ClassVar[tuple[int, ...]] = (1, 2, 3)

    def __init__(self, model: Any, options: Options, device: torch.device) -> None:
        super().__init__()
        self.model, self.options, self._device = model, options, device
        self._vgg = None
        if options.perceptual:
            self._vgg = Perceptual(options.perceptual, self.vgg_blocks, device)

    def losses(self, batch: Batch, step: int) -> dict[str, Tensor]:
        """The loss of each child module that is to be updated in this step."""
        raise NotImplementedError

    def autocast(self) -> torch.autocast:
        """bfloat16 on a GPU. On the CPU its backward pass crashes for some dilated layers."""
        return torch.autocast(self._device.type, torch.bfloat16, self._device.type == "cuda")

    def perceptual(self, outputs: list[Tensor], target: Tensor) -> Tensor | float:
        if self._vgg is None:
            return 0.0
        with self.autocast():
            return self._vgg(outputs, target)

    def working_pair(self, batch: Batch, step: int) -> tuple[Tensor, Tensor]:
        """Mostly the thumbnail's size; at times the batch's own, for `render: native`."""
        if step % 4 == 3:
            return batch.image, batch.target
        return shrunk(batch.image, self.model.side), shrunk(batch.target, self.model.side)
