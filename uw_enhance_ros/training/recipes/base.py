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
    lamps: ClassVar[float] = 0.42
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
        """bfloat16 where the hardware has it.

        On the CPU its backward pass crashes in dilated layers of some widths, such as 24.
        """
        fast = self._device.type == "cuda" or (
            bool(getattr(torch.cpu, "get_capabilities", dict)().get("avx512_bf16"))
            and self.model.architecture["width"] % 16 == 0
        )
        return torch.autocast(self._device.type, torch.bfloat16, fast)

    def perceptual(self, outputs: list[Tensor], target: Tensor) -> Tensor | float:
        if self._vgg is None:
            return 0.0
        # VGG costs several times what our networks do, so the CPU takes a sample of the batch.
        some = slice(None) if self._device.type == "cuda" else slice(max(len(target) // 8, 1))
        with self.autocast():
            return self._vgg([output[some] for output in outputs], target[some])

    def working_pair(self, batch: Batch, step: int) -> tuple[Tensor, Tensor]:
        """Mostly the thumbnail's size; at times the batch's own, for `render: native`."""
        if step % 4 == 3:
            return batch.image, batch.target
        return shrunk(batch.image, self.model.side), shrunk(batch.target, self.model.side)
