"""What a run keeps in its folder: the weights, and a checkpoint to resume from."""

import io
import json
import pickle
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.media.atomic import write_whole
from uw_enhance_ros.media.images import list_images, list_pairs
from uw_enhance_ros.models.base import Model
from uw_enhance_ros.models.weights import weights_bytes
from uw_enhance_ros.training.options import Options


def save_model(name: str, model: Model, folder: Path, learnt_from: Sequence[str] = ()) -> Path:
    path = folder / f"{name}.safetensors"
    write_whole(path, weights_bytes(name, model, learnt_from))
    return path


def sources(options: Options) -> list[str]:
    """What a run learns from, by the last two parts of each path, for the weights to record."""

    def short(path: Path) -> str:
        return "/".join(path.resolve().parts[-2:])

    named = ["the simulator", *(f"pictures in {short(path)}" for path in options.clean)]
    named += [f"footage {short(path)}" for path in options.footage]
    named += [f"pairs in {short(options.pairs)}"] if options.pairs else []
    return named + ([f"the network {Path(options.perceptual).name}"] if options.perceptual else [])


class Checkpoint:
    """It resumes only the run that wrote it: the same options, on the same pictures."""

    def __init__(self, options: Options, folder: Path) -> None:
        self._path = folder / f"{options.model}.checkpoint"
        self._options = json.dumps(asdict(options), default=lambda path: str(path.resolve()))
        files = [file for folder in options.clean for file in list_images(folder)]
        files += (
            [file for pair in list_pairs(options.pairs) for file in pair] if options.pairs else []
        )
        self._pictures = zlib.crc32(ascii([(f.name, f.stat().st_size) for f in files]).encode())

    def load(self) -> dict[str, Any] | None:
        folder, weights = self._path.parent, self._path.with_suffix(".safetensors")
        if not self._path.exists():
            if weights.exists():
                raise DataError(f"{weights} exists and would be lost; choose another folder")
            return None
        try:
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
            options, pictures = saved["options"], saved["pictures"]
        except (RuntimeError, OSError, EOFError, KeyError, pickle.UnpicklingError):
            raise DataError(
                f"{self._path} is cut off or from another release, so the run cannot resume; "
                "choose another folder"
            ) from None
        if options != self._options:
            raise DataError(
                f"{folder} holds a run with other options, {options}; "
                "repeat them to resume it, or choose another folder"
            )
        if pictures != self._pictures:
            raise DataError(
                f"the pictures have changed since the run in {folder}; to learn from them, "
                f"choose another folder, with --fine-tune {folder} to build on that run"
            )
        return saved

    def save(self, state: dict[str, Any]) -> None:
        content = io.BytesIO()
        torch.save(state | {"options": self._options, "pictures": self._pictures}, content)
        write_whole(self._path, content.getvalue())
