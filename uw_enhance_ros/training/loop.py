"""The one training loop."""

import json
import math
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from uw_enhance_ros.errors import ModelError
from uw_enhance_ros.evaluation.fidelity import as_picture, psnr, ssim
from uw_enhance_ros.grid.correction import recoloured
from uw_enhance_ros.media.images import write_image
from uw_enhance_ros.models import model_class
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.weights import load_model
from uw_enhance_ros.training.data import Data, load_pairs
from uw_enhance_ros.training.footage import Footage
from uw_enhance_ros.training.losses import shrunk
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.recipes import RECIPES
from uw_enhance_ros.training.recipes.adapting import AdaptingRecipe
from uw_enhance_ros.training.recipes.base import Recipe
from uw_enhance_ros.training.storage import Checkpoint, save_model, sources

CHECKPOINT_SECONDS = 30
VALIDATIONS = 10
FINE_TUNING_RATE = 0.15
"""Of the recipe's learning rate."""


class Run:
    """A run kept in `folder`. Making one where a checkpoint is carries on from it."""

    def __init__(self, options: Options, folder: Path, device: torch.device) -> None:
        self.options, self.folder, self.step = options, folder, 0
        self._checkpoint = Checkpoint(options, folder)
        saved = self._checkpoint.load()

        torch.manual_seed(options.seed)
        model, inherited = self._first_model()
        self._learnt_from = list(dict.fromkeys([*inherited, *sources(options)]))
        self.footage = Footage(options.footage) if options.footage else None
        self.recipe: Recipe
        if self.footage:
            self.recipe = AdaptingRecipe(model, options, device, self.footage.thumbnails())
        else:
            self.recipe = RECIPES[options.model](model, options, device)
        recipe = self.recipe
        recipe.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        tuning = FINE_TUNING_RATE if options.fine_tune is not None else 1
        self._peak_rate = options.learning_rate or recipe.learning_rate * tuning
        self._optimisers = {
            name: optimisers
            for name, child in recipe.named_children()
            if (optimisers := recipe.optimisers(child))
        }
        if saved:
            self.step = saved["step"]
            recipe.load_state_dict(saved["recipe"])
            for name, optimisers in self._optimisers.items():
                for optimiser, state in zip(optimisers, saved["optimisers"][name], strict=True):
                    optimiser.load_state_dict(state)

        self._data = Data(options, device)
        self._simulated = recipe.simulated if options.simulated is None else options.simulated
        if options.val:
            self._validation = load_pairs(options.val, 256).to(device)
        else:  # frames that training also draws
            torch.manual_seed(options.seed)
            _, image, target, *_ = self._data.batch(0, 32, self._simulated)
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
        return save_model(self.options.model, self.recipe.model, self.folder, self._learnt_from)

    def _take_step(self) -> None:
        options = self.options
        # Seeding each step makes a resumed run the same as an unbroken one. The CPU generator
        # reads only the low 32 bits.
        torch.manual_seed((options.seed * 2_654_435_761 + self.step + 1) % 2**32)
        batch = self._data.batch(self.step, self.recipe.count(self.step), self._simulated)
        losses = self.recipe.train().losses(batch, self.step)
        self.step += 1
        progress = (self.step - 0.5) / options.steps
        rate = self._peak_rate * min(progress / 0.03, 1, (1 - progress) / 0.6)
        parameters = {name: list(self.recipe.get_submodule(name).parameters()) for name in losses}
        for name, loss in losses.items():
            loss.backward(inputs=parameters[name])
        for name in losses:
            torch.nn.utils.clip_grad_norm_(parameters[name], 0.5)
            for optimiser in self._optimisers[name]:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
                optimiser.zero_grad()

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """Score the picture that the grid gives; log it, and draw input, output and target."""
        model = self.recipe.model.eval()
        scores: list[Tensor] = []
        columns = []
        for pairs in self._validation.tensor_split(
            min(max(len(self._validation) // 16, 8), len(self._validation))
        ):
            image, target = (pairs / 255).chunk(2, 1)
            output = recoloured(image, model(shrunk(image, model.side)).grid).clamp(0, 1)
            scores.append(torch.stack([psnr(output, target), ssim(output, target)], 1))
            columns.append(np.vstack([as_picture(x[0]) for x in (image, output, target)]))
        result = dict(zip(("psnr", "ssim"), torch.cat(scores).mean(0).tolist(), strict=True))
        write_image(self.folder / f"{self.options.model}.samples.jpg", np.hstack(columns[:8]))
        with (self.folder / f"{self.options.model}.log.jsonl").open("a") as log:
            print(json.dumps({"step": self.step, **result}), file=log)
        return result

    def _first_model(self) -> tuple[Model, tuple[str, ...]]:
        """With what it has learnt from already."""
        options = self.options
        if options.fine_tune is not None:
            model, file = load_model(options.model, options.fine_tune)
            return model, file.learnt_from if file else ()
        return model_class(options.model)(**({"width": options.width} if options.width else {})), ()

    def _save(self) -> None:
        if not all(parameter.isfinite().all() for parameter in self.recipe.parameters()):
            raise ModelError(f"training diverged by step {self.step}; lower --learning-rate")
        state = {
            "step": self.step,
            "recipe": self.recipe.state_dict(),
            "optimisers": {
                name: [optimiser.state_dict() for optimiser in optimisers]
                for name, optimisers in self._optimisers.items()
            },
        }
        self._checkpoint.save(state)
        if self.step > self.options.steps // 2:  # by now every part of every model has trained
            save_model(self.options.model, self.recipe.model, self.folder, self._learnt_from)
