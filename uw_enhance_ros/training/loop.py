"""The one training loop."""

import json
import math
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from uw_enhance_ros.errors import DataError, ModelError
from uw_enhance_ros.evaluation.fidelity import as_picture, psnr, ssim
from uw_enhance_ros.grid.limits import Limits
from uw_enhance_ros.media.images import write_image
from uw_enhance_ros.models import model_class
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.weights import load_model, save_model
from uw_enhance_ros.training.data import Data, load_pairs
from uw_enhance_ros.training.losses import rendered, shrunk
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.recipes import RECIPES

CHECKPOINT_SECONDS = 30
VALIDATIONS = 10
FINE_TUNING_RATE = 0.15
"""Of the recipe's learning rate."""


class Run:
    """A run kept in `folder`. Making one where a checkpoint is carries on from it."""

    def __init__(self, options: Options, folder: Path, device: torch.device) -> None:
        self.options, self.folder, self.step = options, folder, 0
        self._checkpoint = folder / f"{options.model}.checkpoint"
        self._identity = json.dumps(asdict(options), default=lambda path: str(path.resolve()))
        saved = self._saved()

        torch.manual_seed(options.seed)
        recipe = self.recipe = RECIPES[options.model](self._first_model(), options, device)
        recipe.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        tuning = FINE_TUNING_RATE if options.fine_tune is not None else 1
        self._peak_rate = options.learning_rate or recipe.learning_rate * tuning
        self._optimisers = {
            name: torch.optim.AdamW(
                parameters,
                betas=recipe.betas,
                weight_decay=recipe.weight_decay,
                foreach=True,
            )
            for name, child in recipe.named_children()
            if (parameters := list(child.parameters()))
        }
        if saved:
            self.step = saved["step"]
            recipe.load_state_dict(saved["recipe"])
            for name, optimiser in self._optimisers.items():
                optimiser.load_state_dict(saved["optimisers"][name])

        self._data = Data(options, device)
        self._simulated = recipe.simulated if options.simulated is None else options.simulated
        self._limits = Limits().to(device)
        if options.val:
            self._validation = load_pairs(options.val, 256, device)
        else:  # water that training will not draw again, though the pictures under it are seen
            torch.manual_seed(options.seed)
            image, target, *_ = self._data.batch(32, options.size, self._simulated, recipe.lamps)
            self._validation = torch.cat([image, target], 1).mul(255).round().byte()
        folder.mkdir(parents=True, exist_ok=True)

    def train(self) -> Path:
        """Run the remaining steps, and return the weights file."""
        steps, saved_at = self.options.steps, time.monotonic()
        with tqdm(total=steps, initial=self.step, desc=self.options.model, mininterval=1) as bar:
            while self.step < steps:
                self._take_step()
                bar.update()
                due = self.step % math.ceil(steps / VALIDATIONS) == 0 or self.step == steps
                if due:
                    bar.set_postfix(self.validate())
                if due or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                    self._save()
                    saved_at = time.monotonic()
        return save_model(self.options.model, self.recipe.model, self.folder)

    def _take_step(self) -> None:
        options = self.options
        # Seeding each step makes a resumed run the same as an unbroken one. The CPU generator
        # reads only the low 32 bits.
        torch.manual_seed((options.seed * 2_654_435_761 + self.step + 1) % 2**32)
        batch = self._data.batch(*self.recipe.shape(self.step), self._simulated, self.recipe.lamps)
        losses = self.recipe.train().losses(batch, self.step)
        self.step += 1
        progress = (self.step - 0.5) / options.steps
        rate = self._peak_rate * min(progress / 0.03, 1, (1 - progress) / 0.6)
        groups = {name: self._optimisers[name].param_groups[0] for name in losses}
        for name, loss in losses.items():
            loss.backward(inputs=groups[name]["params"])
        for name, group in groups.items():
            group["lr"] = rate
            torch.nn.utils.clip_grad_norm_(group["params"], 0.5)
            self._optimisers[name].step()
            self._optimisers[name].zero_grad()

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """Score the grid path at contrast 0; log it, and draw input, output and target."""
        model = self.recipe.model.eval()
        scores: list[Tensor] = []
        columns = []
        for pairs in self._validation.tensor_split(
            min(max(len(self._validation) // 16, 8), len(self._validation))
        ):
            image, target = (pairs / 255).chunk(2, 1)
            thumbnail = shrunk(image, model.side)
            grid = self._limits(model(thumbnail).grid, thumbnail, image.new_zeros(()))
            output = rendered(image, grid)
            scores.append(torch.stack([psnr(output, target), ssim(output, target)], 1))
            columns.append(np.vstack([as_picture(x[0]) for x in (image, output, target)]))
        result = dict(zip(("psnr", "ssim"), torch.cat(scores).mean(0).tolist(), strict=True))
        write_image(self.folder / f"{self.options.model}.samples.jpg", np.hstack(columns[:8]))
        with (self.folder / f"{self.options.model}.log.jsonl").open("a") as log:
            print(json.dumps({"step": self.step, **result}), file=log)
        return result

    def _first_model(self) -> Model:
        options = self.options
        if options.fine_tune is not None:
            return load_model(options.model, options.fine_tune)[0]
        return model_class(options.model)(**({"width": options.width} if options.width else {}))

    def _saved(self) -> dict | None:
        if not self._checkpoint.exists():
            if (weights := self._checkpoint.with_suffix(".safetensors")).exists():
                raise DataError(f"{weights} exists and would be lost; choose another folder")
            return None
        saved = torch.load(self._checkpoint, map_location="cpu", weights_only=True)
        if saved["identity"] != self._identity:
            raise DataError(
                f"{self.folder} holds a run with other options, {saved['identity']}; "
                "repeat them to resume it, or choose another folder"
            )
        return saved

    def _save(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.recipe.parameters()):
            raise ModelError(f"training diverged by step {self.step}; lower --learning-rate")
        state = {
            "identity": self._identity,
            "step": self.step,
            "recipe": self.recipe.state_dict(),
            "optimisers": {name: o.state_dict() for name, o in self._optimisers.items()},
        }
        partial = self._checkpoint.with_suffix(".partial")
        torch.save(state, partial)
        partial.replace(self._checkpoint)
        if self.step > self.options.steps // 2:  # by now every part of every model has trained
            save_model(self.options.model, self.recipe.model, self.folder)
