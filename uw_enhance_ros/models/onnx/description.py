"""The YAML file that describes an unusual network, as people type it."""

import difflib
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import yaml

from uw_enhance_ros.errors import WeightsError

Description = dict[str, Any]
"""What the file states, checked, under the names in KEYS."""

SIDES = ("input", "output")
SMALLEST_SIDE, LARGEST_SIDE = 16, 4096
"""Of a working size: a pixel to each cell of the grid, and the most that `native_size` allows."""
MOST_BYTES = 100_000
"""A description is a few lines."""
SYNONYMS = {
    "deviation": "std",
    "channel_order": "channels",
    "working_size": "size",
    "input_size": "size",
    "picture": "output",
    "output_name": "output",
}
_NUMBER = r"(?<![\d])-?(?:\d+(?:\.\d+)?|(?<![.\d])\.\d+)(?:e[-+]?\d+)?"
"""A dash after a digit is not a sign, as in 0-255, and two dots are not a point, as in 0..1."""


def _numbers(text: str) -> list[float]:
    text = text.lower().replace("−", "-").replace("–", "-")
    numbers = [float(number) for number in re.findall(_NUMBER, text)]
    between = re.sub(_NUMBER, " ", text)
    if not re.fullmatch(r"(to|[-+\s.,x×*()\[\]])*", between) or not math.isfinite(sum(numbers)):
        raise ValueError
    return numbers


def _range(text: str) -> tuple[float, float]:
    numbers = _numbers(text)
    low, high = [0.0, *numbers] if len(numbers) == 1 else numbers
    if low >= high:
        raise ValueError
    return low, high


def _per_channel(text: str) -> tuple[float, float, float]:
    numbers = _numbers(text)
    first, second, third = numbers * 3 if len(numbers) == 1 else numbers
    return first, second, third


def _deviations(text: str) -> tuple[float, float, float]:
    if min(deviations := _per_channel(text)) <= 0:
        raise ValueError
    return deviations


def _channels(text: str) -> str:
    if (order := re.sub(r"\W", "", text.lower())) not in ("rgb", "bgr"):
        raise ValueError
    return order


def _size(text: str) -> tuple[int, int]:
    numbers = _numbers(text)
    width, height = numbers * 2 if len(numbers) == 1 else numbers
    if not all(n.is_integer() and SMALLEST_SIDE <= n <= LARGEST_SIDE for n in numbers):
        raise ValueError
    return int(width), int(height)


_OF_A_SIDE: dict[str, tuple[Callable[[str], Any], str]] = {
    "range": (_range, "the values of black and white, such as [-1, 1] or [0, 255]"),
    "mean": (_per_channel, "one number or three"),
    "std": (_deviations, "one number or three, over 0"),
    "channels": (_channels, "rgb or bgr"),
}
KEYS = {
    **_OF_A_SIDE,
    **{f"{side}_{key}": kind for side in SIDES for key, kind in _OF_A_SIDE.items()},
    "size": (_size, f"a side, or [width, height], from {SMALLEST_SIDE} to {LARGEST_SIDE}"),
    "output": (str, "an output's name or number"),
    "transmission": (str, "an output's name or number"),
}
"""How each is read, and what it takes."""


def read_description(name: str, content: bytes) -> Description:
    if len(content) > MOST_BYTES:
        raise WeightsError(f"{name} is over the limit of {MOST_BYTES // 1000} kB")
    try:
        # Nodes, not values: nothing is constructed, and a key that is given twice is still there.
        tree = yaml.compose(content, yaml.SafeLoader)
    except yaml.reader.ReaderError:
        raise WeightsError(f"{name} is not UTF-8 text; save it as UTF-8") from None
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "in ").split())
        raise WeightsError(f"{name} is not valid YAML: {cause}") from None
    if tree is None or tree.value == "":
        return {}
    if not isinstance(tree, yaml.MappingNode):
        raise WeightsError(f"{name} must hold lines like 'range: [-1, 1]', with the space")
    description: Description = {}
    for key, text in _entries(tree, ""):
        if key not in KEYS:
            close = difflib.get_close_matches(key, KEYS, n=1)
            hint = f"did you mean {close[0]!r}?" if close else "the keys are " + ", ".join(KEYS)
            raise WeightsError(f"{name} has an unknown key {key!r}; {hint}")
        if key in description:
            raise WeightsError(f"{name} gives {key} twice")
        parse, valid = KEYS[key]
        try:
            description[key] = parse(text)
        except ValueError:
            raise WeightsError(f"{key} in {name} must be {valid}, not {text!r}") from None
    return description


def _entries(tree: yaml.MappingNode, prefix: str) -> Iterator[tuple[str, str]]:
    """Keys under `input:` or `output:` get that as a prefix, and `bgr: true` becomes `channels`."""
    for key_node, node in tree.value:
        key = re.sub(r"[-\s]+", "_", _text(key_node).lower())
        if key in SIDES and not prefix and isinstance(node, yaml.MappingNode):
            yield from _entries(node, f"{key}_")
        elif not node.tag.endswith(":null"):
            key, text = prefix + SYNONYMS.get(key, key), _text(node)
            if key.endswith("bgr"):
                is_bgr = yaml.SafeLoader.bool_values.get(text.lower())
                key = key.replace("bgr", "channels")
                text = text if is_bgr is None else "bgr" if is_bgr else "rgb"
            yield SYNONYMS.get(key, key), text


def _text(node: yaml.Node) -> str:
    parts = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return ", ".join(part.value if isinstance(part, yaml.ScalarNode) else "..." for part in parts)
