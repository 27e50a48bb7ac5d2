"""The registry. Adding a model is one file in this folder and one line here."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from uw_enhance_ros.models.base import Model

__all__ = ["MODELS", "is_onnx", "model_class"]

# Classes are named, not imported, so that listing the models does not load torch.
MODELS = {
    "rovnet": "RovNet",
    "dlrnet": "DLRNet",
    "uw_aae": "UWAAE",
    "udcp": "UDCP",
    "ulap": "ULAP",
    "fusion": "Fusion",
    "clahe": "CLAHE",
}


def is_onnx(model: str) -> bool:
    """Whether a value of the `model` setting is the path of an ONNX file, and not a name."""
    return model.lower().endswith(".onnx")


def model_class(name: str) -> "type[Model]":
    return getattr(import_module(f"{__name__}.{name}"), MODELS[name])
