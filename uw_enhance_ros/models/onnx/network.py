"""A session as a function of pictures, whatever its layout, types and sizes."""

import re
import time
from contextlib import suppress
from typing import Any, NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.errors import ModelError, WeightsError
from uw_enhance_ros.models.onnx.coding import Coding
from uw_enhance_ros.models.onnx.description import LARGEST_SIDE, SMALLEST_SIDE, Description

Size = tuple[int, int]
"""Width and height."""

USUAL_SIZE = (256, 256)
"""Most published enhancers are trained at it, and it suits a U-Net of any usual depth."""
MULTIPLES = tuple(2**halvings for halvings in range(9))
"""What a side may have to be a multiple of; pix2pix, the deepest in use, halves eight times."""
TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class Answer(NamedTuple):
    picture: np.ndarray
    """H×W×3 float32 BGR, in [0, 1] where it has not overshot."""
    transmission: np.ndarray | None
    """h×w float32."""


class Network:
    """Pictures are H×W×3 float32 BGR in [0, 1]."""

    def __init__(self, session: Any, description: Description) -> None:
        self._session = session
        self._input = _only_input(session.get_inputs())
        shape = self._input.shape or [None] * 4
        self._channels_last = shape[-1] == 3 and shape[-3] != 3
        self._batch = [n if _fixed(n) else 1 for n in shape[:-3]]
        height, width = shape[-3:-1] if self._channels_last else shape[-2:]
        self.size = _working_size(width, height, description.get("size"))
        self.is_free = not _fixed(width) and not _fixed(height)
        self.least_seconds = np.inf
        """Of processor time for one picture, so far."""
        self._multiples: dict[Size, int] = {}

        self.given = Coding.described(description, "input", _is_whole(self._input))
        self._outputs = self._chosen_outputs(description)
        self.taken = Coding.described(description, "output", _is_whole(self._outputs[0]))

    def __call__(self, picture: np.ndarray) -> Answer:
        """At the working size."""
        values, transmission = self.raw(self.given.encode(resized(picture, self.size)))
        return Answer(self.taken.decode(values), transmission)

    def native(self, picture: np.ndarray) -> np.ndarray:
        """At the picture's size, with the least padding that the network needs."""
        height, width = picture.shape[:2]
        values, least = self.given.encode(picture), self._multiples.get((width, height), 1)
        for multiple in (m for m in MULTIPLES if m >= least and self.is_free):
            self._multiples[width, height] = multiple
            margins = 0, -height % multiple, 0, -width % multiple
            with suppress(ModelError):
                output, _ = self.raw(cv2.copyMakeBorder(values, *margins, cv2.BORDER_REFLECT))
                return self.taken.decode(output[:height, :width])
        return resized(self(picture).picture, (width, height))

    def raw(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """H×W×3 of the network's own numbers, in and out, and any transmission."""
        size = values.shape[1], values.shape[0]
        picture, *maps = self._run(values, self._outputs)
        planes = _planes(picture, (3,))
        if planes is None:
            raise ModelError(f"its output is {_shape(picture.shape)}, which is no colour picture")
        across, down = (
            max(a, b) / min(a, b) for a, b in zip(planes.shape[1::-1], size, strict=True)
        )
        if across != down or not across.is_integer():  # a cropped picture would be out of register
            raise ModelError(f"it gives {_shape(planes.shape[1::-1])} for {_shape(size)}")
        return resized(planes, size), _transmission(maps[0]) if maps else None

    def _run(self, values: np.ndarray, outputs: list[Any]) -> list[np.ndarray]:
        if _is_whole(self._input):
            values = values.round().clip(0, 255)
        values = values if self._channels_last else values.transpose(2, 0, 1)
        batch = np.broadcast_to(values, (*self._batch, *values.shape))
        feed = {self._input.name: np.ascontiguousarray(batch, TYPES[self._input.type])}
        start = time.process_time()
        try:
            results = self._session.run([output.name for output in outputs], feed)
        except Exception as error:  # ONNX Runtime's have no base class of their own
            raise ModelError(reason(error)) from None
        self.least_seconds = min(self.least_seconds, time.process_time() - start)
        return results

    def _chosen_outputs(self, description: Description) -> list[Any]:
        """The picture, and the transmission if one is named."""
        outputs = self._session.get_outputs()
        maps = (
            [_named(outputs, description["transmission"])] if "transmission" in description else []
        )
        if "output" in description:
            return [_named(outputs, description["output"]), *maps]
        pictures = [o for o in outputs if o.type in TYPES and o.name not in [m.name for m in maps]]
        if len(pictures) > 1:  # declared shapes may be missing, so look at real ones
            results = self._run(np.zeros((*self.size[::-1], 3), np.float32), pictures)
            pictures = [
                o for o, r in zip(pictures, results, strict=True) if _planes(r, (3,)) is not None
            ]
        if len(pictures) != 1:
            raise WeightsError(
                f"{'several' if pictures else 'none'} of its outputs could be the picture: "
                f"{_listed(outputs)}; name it with 'output: NAME' in its YAML file"
            )
        return [*pictures, *maps]


def resized(picture: np.ndarray, size: Size) -> np.ndarray:
    shrinks = size[0] * size[1] < picture.shape[0] * picture.shape[1]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def reason(error: Exception) -> str:
    """ONNX Runtime's message, without its codes and the places in its source."""
    text = re.sub(r"\[ONNXRuntimeError\] : \d+ : \w+ : |/\S+\.(?:cc|h):\d+ .*?\) ", "", str(error))
    return " ".join(text.split()).rstrip(".")


def _only_input(inputs: list[Any]) -> Any:
    if len(inputs) != 1:
        raise WeightsError(
            f"it must take one picture, and takes {_listed(inputs) or 'nothing'}; "
            "export it inside a module that works out the other inputs"
        )
    [given] = inputs
    shape = given.shape or [None] * 4
    if len(shape) not in (3, 4) or (_fixed(shape[-3]) and 3 not in (shape[-3], shape[-1])):
        raise WeightsError(f"it must take a picture of three channels, not {_listed(inputs)}")
    if given.type not in TYPES:
        raise WeightsError(f"its input must be floating point or uint8, not {given.type}")
    return given


def _working_size(width: Any, height: Any, stated: Size | None) -> Size:
    wanted = stated or USUAL_SIZE
    size = width if _fixed(width) else wanted[0], height if _fixed(height) else wanted[1]
    if stated and sorted(size) != sorted(stated):  # torch's users write the height first
        raise WeightsError(
            f"it was exported for {_shape(size)}, so size cannot be {_shape(stated)}"
        )
    if not SMALLEST_SIDE <= min(size) <= max(size) <= LARGEST_SIDE:
        limits = f"{SMALLEST_SIDE} to {LARGEST_SIDE}"
        raise WeightsError(f"it was exported for {_shape(size)}, and a side must be from {limits}")
    return size


def _named(outputs: list[Any], name: str) -> Any:
    numbered = {str(n): o for n, o in enumerate(outputs)} | {"-1": outputs[-1]}
    found = (numbered | {output.name: output for output in outputs}).get(name)
    if found is None or found.type not in TYPES:
        raise WeightsError(f"it has no picture or map called {name!r}; it gives {_listed(outputs)}")
    return found


def _planes(tensor: np.ndarray, channels: tuple[int, ...]) -> np.ndarray | None:
    """The first of a batch as H×W×C float32, if it has one of these numbers of channels."""
    if tensor.ndim not in (3, 4) or not tensor.size:
        return None
    first = tensor[0] if tensor.ndim == 4 else tensor
    first = first.transpose(1, 2, 0) if len(first) in channels else first
    if first.shape[2] not in channels or min(first.shape[:2]) <= max(channels):
        return None
    return np.ascontiguousarray(first, np.float32)


def _transmission(tensor: np.ndarray) -> np.ndarray:
    planes = _planes(np.atleast_3d(tensor), (1, 3))
    if planes is None:
        raise ModelError(f"its transmission is {_shape(tensor.shape)}, which is no map")
    return planes.mean(2) / (255 if tensor.dtype == np.uint8 else 1)


def _fixed(dimension: Any) -> bool:
    return isinstance(dimension, int) and dimension > 0


def _is_whole(port: Any) -> bool:
    return TYPES[port.type] == np.uint8


def _shape(dimensions: Any) -> str:
    return "×".join(str(n) if _fixed(n) else "?" for n in dimensions)


def _listed(ports: list[Any]) -> str:
    return ", ".join(f"{port.name} ({_shape(port.shape) or port.type})" for port in ports)
