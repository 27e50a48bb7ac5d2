"""Weights files: safetensors that name their model, its architecture and what it learnt from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
import torch

from uw_enhance_ros import SHARE
from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models import MODELS, model_class
from uw_enhance_ros.models.base import Model

FORMAT_VERSION = 2
SHIPPED = SHARE / "models"
GENERATED, LSUI = "generated", "lsui"
"""The shipped sets: the default, which is free to use, and the one that learnt from LSUI."""
UNRECORDED = "data that weights of format 1 do not record"
_LENGTH_BYTES = 8
"""A safetensors file starts with the length of its JSON header."""


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    sha256: str
    learnt_from: tuple[str, ...]
    companions: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The SHA-256 of an ONNX file's description and external data, by their names."""
    usage: str = ""
    """How an ONNX file is fed and run, as a clause."""

    @property
    def terms(self) -> str:
        """A restriction on their use that is known or likely; empty for none."""
        if any(LSUI in source.lower() for source in self.learnt_from):
            return "academic use only: trained on LSUI"
        if UNRECORDED in self.learnt_from:
            return "academic use only if tuned from 0.1.0's default weights, which saw LSUI"
        return ""


def load_model(name: str, folder: str = "") -> tuple[Model, WeightsFile | None]:
    """The model ready to run on the CPU, and the file it came from if it needs one."""
    path = _find(name, folder)
    if not model_class(name).learned:
        return model_class(name)().eval(), None
    try:
        content = path.read_bytes()
        state = safetensors.torch.load(content)
        architecture, learnt_from = _described(path, _header(content).get("__metadata__", {}), name)
        model = model_class(name).stored(architecture)
        model.load_state_dict(state)
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise WeightsError(f"{path} cannot be read as weights: {error}") from None
    except RuntimeError:
        raise WeightsError(f"the tensors in {path} do not fit {name}") from None
    if not all(tensor.isfinite().all() for tensor in state.values()):
        raise WeightsError(f"{path} holds values that are not finite")
    return model.eval(), WeightsFile(path, hashlib.sha256(content).hexdigest(), learnt_from)


def weights_bytes(name: str, model: Model, learnt_from: Sequence[str]) -> bytes:
    """The content of `<name>.safetensors`, in half precision; the same for the same tensors."""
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
        "learnt_from": json.dumps(list(learnt_from)),
    }
    content = safetensors.torch.save(state, metadata)
    # safetensors writes the metadata's keys in a different order each time.
    length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    header = json.dumps(_header(content), sort_keys=True, separators=(",", ":")).encode()
    return content[:_LENGTH_BYTES] + header.ljust(length) + content[_LENGTH_BYTES + length :]


def _header(content: bytes) -> dict:
    length = int.from_bytes(content[:_LENGTH_BYTES], "little")
    return json.loads(content[_LENGTH_BYTES : _LENGTH_BYTES + length])


def _find(name: str, folder: str) -> Path:
    """A model that a folder lacks comes from the free set, so nothing falls back to LSUI."""
    file = f"{name}.safetensors"
    if folder in ("", GENERATED, LSUI):
        return SHIPPED / (folder or GENERATED) / file
    try:
        chosen = Path(folder).expanduser()
        present = {path.name for path in chosen.iterdir()}
    except (OSError, RuntimeError, ValueError) as error:  # RuntimeError: ~name is no user
        cause = getattr(error, "strerror", None) or error
        raise WeightsError(
            f"weights must be {GENERATED}, {LSUI} or a folder, and {folder} is not one: {cause}"
        ) from None
    if not present & {f"{model}.safetensors" for model in MODELS}:
        raise WeightsError(f"{chosen} holds no <model>.safetensors, such as rovnet.safetensors")
    return chosen / file if file in present else SHIPPED / GENERATED / file


def _described(
    path: Path, metadata: dict[str, str], name: str
) -> tuple[dict[str, int], tuple[str, ...]]:
    """The architecture, and what it learnt from."""
    if "format_version" not in metadata:
        raise WeightsError(f"{path} was not written by uw-enhance train")
    version = int(metadata["format_version"])
    if version > FORMAT_VERSION:
        raise WeightsError(
            f"{path} has format version {version}, and this release reads up "
            f"to {FORMAT_VERSION}; upgrade uw_enhance_ros"
        )
    if metadata["model"] != name:
        raise WeightsError(f"{path} holds weights for {metadata['model']}, not {name}")
    architecture = json.loads(metadata["architecture"])
    if version == 1:
        source = "LSUI" if path.parent == SHIPPED / LSUI else UNRECORDED
        return architecture | {"generation": 1}, (source,)
    return architecture, tuple(map(str, json.loads(metadata["learnt_from"])))
