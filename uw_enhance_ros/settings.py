"""Every setting, declared once for the node, the command line and the `Enhancer`."""

import difflib
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol, TypeVar

from uw_enhance_ros.errors import SettingError
from uw_enhance_ros.models import MODELS, is_onnx

Region = tuple[float, float, float, float]
"""x, y, width, height: fractions of the frame if none is over 1, else pixels."""


class Kind(Protocol):
    """The values a setting takes. `parse` raises ValueError or TypeError for any other."""

    @property
    def valid(self) -> str: ...

    def parse(self, value: Any) -> Any: ...


@dataclass(frozen=True)
class Number:
    low: float
    high: float
    whole: bool = False

    @property
    def valid(self) -> str:
        return f"a {'whole ' * self.whole}number from {self.low:g} to {self.high:g}"

    def parse(self, value: Any) -> float:
        number = float(value)
        if isinstance(value, bool) or not self.low <= number <= self.high:
            raise ValueError
        if self.whole and not number.is_integer():
            raise ValueError
        return int(number) if self.whole else number


@dataclass(frozen=True)
class Choice:
    options: tuple[str, ...]

    @property
    def valid(self) -> str:
        return "one of " + ", ".join(self.options)

    def parse(self, value: Any) -> str:
        name = str(value).strip().lower().replace("-", "_")
        if name not in self.options:
            raise ValueError
        return name


@dataclass(frozen=True)
class ModelChoice:
    names: tuple[str, ...] = tuple(MODELS)

    @property
    def valid(self) -> str:
        return f"{Choice(self.names).valid}, or the path of an .onnx file"

    def parse(self, value: Any) -> str:
        text = os.fsdecode(value).strip()
        return text if is_onnx(text) else Choice(self.names).parse(text)


class BitDepth:
    valid = "0, auto, or a whole number from 8 to 16"

    def parse(self, value: Any) -> int:
        if str(value).strip().lower() in ("auto", "0", "0.0"):
            return 0
        return int(Number(8, 16, whole=True).parse(value))


class Flag:
    valid = "true or false"

    def parse(self, value: Any) -> bool:
        return Choice(("true", "false", "1", "0")).parse(value) in ("true", "1")


class Device:
    valid = "one of auto, cpu, cuda, cuda:N"

    def parse(self, value: Any) -> str:
        name = str(value).strip().lower()
        if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9]\d?))?", name):
            raise ValueError
        return name


class Folder:
    valid = "a set's name or a folder's path"

    def parse(self, value: Any) -> str:
        return "" if value is None else os.fsdecode(value)


class Regions:
    valid = "rectangles as 'x,y,width,height; ...', in pixels or in fractions of the frame"

    def parse(self, value: Any) -> tuple[Region, ...]:
        flat = self._numbers(value)
        if len(flat) % 4 or not all(math.isfinite(n) and n >= 0 for n in flat):
            raise ValueError
        regions = tuple(zip(flat[0::4], flat[1::4], flat[2::4], flat[3::4], strict=True))
        if any(width == 0 or height == 0 for _, _, width, height in regions):
            raise ValueError
        return regions

    def _numbers(self, value: Any) -> list[float]:
        if isinstance(value, str):
            return [float(word) for word in re.findall(r"[^\s,;\[\]()]+", value)]
        if isinstance(value, Iterable):
            return [number for part in value for number in self._numbers(part)]
        return [] if value is None else [float(value)]


def _setting(default: Any, kind: Kind, description: str) -> Any:
    return field(default=default, metadata={"kind": kind, "description": description})


@dataclass(frozen=True)
class Setting:
    """One setting's declaration."""

    name: str
    default: Any
    kind: Kind
    description: str

    def parse(self, value: Any) -> Any:
        try:
            return self.kind.parse(value)
        except (ValueError, TypeError, OverflowError):
            raise SettingError(f"{self.name} must be {self.kind.valid}, not {value!r}") from None


Group = TypeVar("Group", bound="SettingGroup")


@dataclass(frozen=True)
class SettingGroup:
    """An immutable set of checked values."""

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {f.name: Setting(f.name, f.default, **f.metadata) for f in fields(cls)}

    def changed(self: Group, changes: Mapping[str, Any]) -> Group:
        """A copy with these values, as users type them; SettingError names a bad one."""
        declared = self.declared()
        for name in changes.keys() - declared.keys():
            raise SettingError(unknown_setting(name, declared))
        return replace(self, **{n: declared[n].parse(value) for n, value in changes.items()})


def unknown_setting(name: str, known: Iterable[str]) -> str:
    """The sentence for a misspelt setting."""
    close = difflib.get_close_matches(name, list(known), n=1)
    hint = f"did you mean {close[0]!r}?" if close else "the settings are " + ", ".join(known)
    return f"there is no setting {name!r}; {hint}"


@dataclass(frozen=True)
class Settings(SettingGroup):
    """What decides the picture and its scores."""

    model: str = _setting("rovnet", ModelChoice(), "the enhancement model; see `uw-enhance models`")
    weights: str = _setting(
        "",
        Folder(),
        "generated (the default, also when empty) is the shipped set that is free to use, lsui the "
        "set for academic use only; anything else is a folder of <model>.safetensors files",
    )
    device: str = _setting(
        "auto",
        Device(),
        "where to run; auto takes CUDA when it is there, and moves to the CPU if the GPU fails",
    )
    render: str = _setting(
        "grid",
        Choice(("grid", "native")),
        "grid recolours the camera's own pixels; native gives the method's own pixels: slower, "
        "softer, and not for inspection",
    )
    native_size: int = _setting(
        512, Number(32, 4096, whole=True), "the longest side at which native rendering works"
    )
    strength: float = _setting(
        1.0,
        Number(0, 1),
        "how much of the correction to apply; 0 passes the frame through bit for bit",
    )
    contrast: float = _setting(
        0.25, Number(0, 1), "from the model's own gentle look to a full stretch"
    )
    smoothing: float = _setting(
        0.3, Number(0, 60), "time constant in seconds; 0 turns smoothing off"
    )
    ignore_regions: tuple[Region, ...] = _setting(
        (),
        Regions(),
        "parts of the frame left out of estimates and scores, such as overlay text or the "
        "vehicle's own arm: '0,0,400,60; 0.4,0.8,0.2,0.2'",
    )
    min_visibility: float = _setting(
        0.25, Number(0, 1), "a frame with less visibility is not usable"
    )


@dataclass(frozen=True)
class NodeSettings(SettingGroup):
    """How the node moves messages."""

    image_transport: str = _setting(
        "raw",
        Choice(("raw", "compressed", "foxglove", "ffmpeg")),
        "raw reads the image topic, and the others <image topic>/<their name>; foxglove and ffmpeg "
        "carry H.264 or H.265, and need their message packages",
    )
    bit_depth: int = _setting(
        0, BitDepth(), "significant bits of 16-bit input; 0 or auto finds them from the data"
    )
    input_reliability: str = _setting(
        "auto",
        Choice(("auto", "reliable", "best_effort")),
        "QoS towards the camera; auto follows what its publishers offer",
    )
    output_reliability: str = _setting(
        "reliable", Choice(("reliable", "best_effort")), "QoS of the outputs; fixed at start"
    )
    jpeg_quality: int = _setting(90, Number(1, 100, whole=True), "the quality of JPEG outputs")
    jpeg_mbit: float = _setting(
        0.0,
        Number(0, 1e4),
        "lower ~/image/compressed's quality to fit these Mbit/s; 0 for no limit",
    )
    video_mbit: float = _setting(
        8.0,
        Number(0.1, 200),
        "the most Mbit/s of H.264 output; through reliable DDS, give it half of a thin link",
    )
    map_scale: float = _setting(
        1.0, Number(0.01, 1), "size of the transmission and RMT maps, relative to the frame"
    )
    restamp: bool = _setting(
        False, Flag(), "stamp outputs with the arrival time, for cameras that stamp 0"
    )


DECLARED = Settings.declared() | NodeSettings.declared()


def as_parameter(value: Any) -> Any:
    """A setting's value as a ROS parameter, which cannot be a nested or an empty list."""
    if isinstance(value, tuple):
        return "; ".join(
            ",".join(str(number).removesuffix(".0") for number in region) for region in value
        )
    return value
