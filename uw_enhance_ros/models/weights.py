"""Weights files: safetensors with the model's name, architecture and a format version."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from uw_enhance_ros import SHARE
from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models import MODELS, model_class
from uw_enhance_ros.models.base import Model

FORMAT_VERSION = 1
SHIPPED = SHARE / "models"
GENERATED = "generated"
"""The value of `weights` that names the shipped set trained on generated scenes alone."""


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    sha256: str


def load_model(name: str, folder: str = "") -> tuple[Model, WeightsFile | None]:
    """The model ready to run on the CPU, and the file it came from if it needs one."""
    path = _find(name, folder)
    if not model_class(name).learned:
        return model_class(name)().eval(), None
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        _check(path, metadata, name)
        content = path.read_bytes()
        state = safetensors.torch.load(content)
        model = model_class(name)(**json.loads(metadata["architecture"]))
        model.load_state_dict(state)
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise WeightsError(f"{path} cannot be read as weights: {error}") from None
    except RuntimeError:
        raise WeightsError(f"the tensors in {path} do not fit {name}") from None
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise WeightsError(f"{path} holds values that are not finite")
    return model.eval(), WeightsFile(path, hashlib.sha256(content).hexdigest())


def save_model(name: str, model: Model, folder: Path) -> Path:
    """Write `<name>.safetensors` in half precision, whole or not at all."""
    state = {
        key: (value.half() if value.is_floating_point() else value)
        .cpu()
        .clone(memory_format=torch.contiguous_format)
        for key, value in model.state_dict().items()
    }
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "model": name,
        "architecture": json.dumps(model.architecture),
    }
    path = folder / f"{name}.safetensors"
    partial = path.with_suffix(".partial")
    partial.write_bytes(safetensors.torch.save(state, metadata))
    return partial.replace(path)


def _find(name: str, folder: str) -> Path:
    shipped = SHIPPED / f"{name}.safetensors"
    if not folder:
        return shipped
    chosen = SHIPPED / GENERATED if folder == GENERATED else Path(folder).expanduser()
    if not chosen.is_dir():
        raise WeightsError(f"weights must be a folder, and {chosen} is not one")
    if not any((chosen / f"{model}.safetensors").exists() for model in MODELS):
        raise WeightsError(f"{chosen} holds no <model>.safetensors, such as rovnet.safetensors")
    if (chosen / shipped.name).exists():
        return chosen / shipped.name
    if folder == GENERATED and model_class(name).learned:
        # Whoever chose this set cannot accept LSUI's terms, so falling back would harm them.
        raise WeightsError(f"the {GENERATED} set has no {name}; its shipped weights saw LSUI")
    return shipped


def _check(path: Path, metadata: dict[str, str], name: str) -> None:
    if "format_version" not in metadata:
        raise WeightsError(f"{path} was not written by uw-enhance train")
    if int(metadata["format_version"]) > FORMAT_VERSION:
        raise WeightsError(
            f"{path} has format version {metadata['format_version']}, and this release reads up "
            f"to {FORMAT_VERSION}; upgrade uw_enhance_ros"
        )
    if metadata["model"] != name:
        raise WeightsError(f"{path} holds weights for {metadata['model']}, not {name}")
