"""Trying a network when it loads: is its output a picture of its input, and if not, why not?

An enhancer may do nearly anything to tone and colour, so only the marks of a mismatch count. Where
a strong effect could leave the same mark, it must be on every picture to count.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models.onnx.coding import LEVELS, SIGNED, USUAL, Coding
from uw_enhance_ros.models.onnx.description import Description
from uw_enhance_ros.models.onnx.network import Network, Size, resized

WATERS = ((0.60, 0.42, 0.08), (0.32, 0.50, 0.12))
"""Blue and green, in BGR."""
SIDE = 64
"""Pictures are compared at this size, where a network's own grain has averaged out."""
OVERSHOOT, MOST_OUTSIDE = 0.15, 0.1
"""An output with no clamp strays this far beyond black or white in under this share of values."""
LEAST_LIKENESS = 0.5
"""The correlation of detail. Enhancers reach 0.7 or more, and an unrelated picture about 0."""
DARKEST_WHITE, LIGHTEST_BLACK = 0.25, 0.4
"""0 to 1 read as −1 to 1 puts black at 0.5; read as 0 to 255, it puts white at 0.004."""
LEAST_SPAN = 0.3
"""From black to white. 0 to 1 read as deviations from a mean leaves under a quarter."""
MOST_CLIPPED = 0.45
"""The share of values at black or white. The pictures are mid-grey on average, so one that is cut
in the middle of its range loses over half."""
SLIGHT_CAST, CLEAR_CAST = 0.02, 0.08
"""Of blue over red, as a share of all three; the hazy pictures have 0.2. Our networks leave 0.08
to 0.2 more of it in the wrong order, and grey world the same within 0.01."""
MUCH_NEARER, UNSEEN_ERROR = 0.7, 0.01
"""Another input range counts if it leaves under this share of the error, by over two levels."""
DRIVES = (3, 6)
"""Times a picture's contrast: enough to reach the ends, and two, since a gain could meet one."""
NEAR_END = 0.1
"""The share of the range within which a tanh so driven comes of its ends."""
NO_RANGE = "no usual range puts that right: check that it is an enhancer, exported with its weights"

Pictures = Sequence[np.ndarray]
"""A clear scene, the same dim and faint, then in each of WATERS; H×W×3 float32 BGR."""


class _Doubt(NamedTuple):
    """A likely mismatch with which the output is still a picture."""

    sign: str
    keys: set[str]
    """Those of a description that overrule it."""
    likely: str
    """The lines that would put it right."""
    used: str
    """Those that say that it is right as it is."""
    is_strong: bool = True


def try_network(network: Network, description: Description, yaml_name: str) -> list[str]:
    """Raises WeightsError with the likely cause. Returns any doubts, as sentences."""
    pictures = trial_pictures(network.size)
    answers = [network(picture) for picture in pictures]
    outputs = [answer.picture for answer in answers]
    where = f"in {yaml_name}"
    if fault := _fault(pictures, outputs):
        lines = _likely_ranges(network, pictures)
        advice = f"try {lines} {where}, and no other range, mean or std"
        cause = f"its range is probably another: {advice}" if lines else NO_RANGE
        raise WeightsError(f"given {network.given} and read as {network.taken}, {fault}; {cause}")
    if _swaps_channels(pictures[0], outputs[0]):
        order = network.taken.swapped().channels
        raise WeightsError(
            "its output has red and blue exchanged; its channel order is probably another: "
            f"try 'input_channels: {network.given.channels}', 'output_channels: {order}' {where}"
        )
    for transmission in (a.transmission for a in answers if a.transmission is not None):
        if not -OVERSHOOT <= transmission.min() <= transmission.max() <= 1 + OVERSHOOT:
            raise WeightsError(f"its transmission runs {_span([transmission])}, not from 0 to 1")

    doubts = filter(
        None,
        [
            _input_doubt(network, pictures[0], outputs[0]),
            _output_doubt(network, pictures[0]),
            _order_doubt(network, pictures, outputs),
        ],
    )
    return [_overruled(doubt, description, where) for doubt in doubts]


def trial_pictures(size: Size) -> list[np.ndarray]:
    """Shaded, mottled patches of colour from black to white, like no flip or turn of themselves."""
    rng, side = np.random.default_rng(0), 4 * SIDE

    def noise(cells: int, channels: int = 1, interpolation: int = cv2.INTER_CUBIC) -> np.ndarray:
        values = rng.uniform(-1, 1, (cells, cells, channels)).astype(np.float32)
        return np.atleast_3d(cv2.resize(values, (side, side), interpolation=interpolation))

    level = 0.45 + 0.3 * noise(9, 1, cv2.INTER_NEAREST) + 0.15 * noise(4) + 0.08 * noise(24)
    clear = (level * (1 + 0.3 * noise(7, 3, cv2.INTER_NEAREST)) + 0.03 * noise(96)).clip(0, 1)
    nearness = np.linspace(0.35, 0.75, side, dtype=np.float32)[:, None, None]
    transmission = nearness ** np.array([1, 1, 2], np.float32)  # red fades twice as fast
    hazy = [clear * transmission + np.array(w, np.float32) * (1 - transmission) for w in WATERS]
    return [resized(picture, size) for picture in (clear, 0.25 + 0.2 * clear, *hazy)]


def _fault(pictures: Pictures, outputs: Pictures) -> str | None:
    """Why the outputs are no pictures of the inputs."""
    if not all(np.isfinite(output).all() for output in outputs):
        return "its output is not finite"
    if min(np.mean(np.abs(output - 0.5) > 0.5 + OVERSHOOT) for output in outputs) > MOST_OUTSIDE:
        return f"its output runs {_span(outputs)} times white"
    shown = [output.clip(0, 1) for output in outputs]
    blacks, whites = np.percentile(np.mean(shown, 3), (1, 99), (1, 2))
    if whites.max() < DARKEST_WHITE:
        return "its output is nearly black"
    if min(np.mean(np.abs(picture - 0.5) > 0.49) for picture in shown) > MOST_CLIPPED:
        return "much of its output is pure black or white"
    if max(map(_likeness, pictures, shown)) < LEAST_LIKENESS:
        return "its output is not a picture of its input"
    if blacks.min() > LIGHTEST_BLACK or (whites - blacks).max() < LEAST_SPAN:
        return "its output is washed out"
    return None


def _likely_ranges(network: Network, pictures: Pictures) -> str | None:
    """The lines for the usual codings that come nearest the clear scene; in a tie, alike ones."""
    passing: list[tuple[float, Coding, Coding]] = []
    for given in (c._replace(channels=network.given.channels) for c in USUAL):
        raw = [network.raw(given.encode(picture))[0] for picture in pictures]
        for taken in (c._replace(channels=network.taken.channels) for c in USUAL):
            outputs = [taken.decode(values) for values in raw]
            if not _fault(pictures, outputs):
                error = _error(outputs[0], pictures[0]) + _error(np.array(outputs), pictures[0])
                passing.append((error + UNSEEN_ERROR * (given[:3] != taken[:3]), given, taken))
    if not passing:
        return None
    _, given, taken = min(passing)
    return f"{given.lines('input')}, {taken.lines('output')}"


def _overruled(doubt: _Doubt, description: Description, where: str) -> str:
    """The warning, if the doubt is weak or the description states the value; else a refusal."""
    sentence = f"{doubt.sign}, so it probably needs {doubt.likely} {where}"
    if doubt.is_strong and doubt.keys.isdisjoint(description):
        raise WeightsError(f"{sentence}; if not, say {doubt.used} there")
    return sentence


def _input_doubt(network: Network, clear: np.ndarray, output: np.ndarray) -> _Doubt | None:
    """One that expects values around 0 takes 0 to 1 for a pale, hazy scene, and half clears it."""
    if not network.given.is_unit:
        return None
    error, coding = min(
        (_error(network.taken.decode(network.raw(c.encode(clear))[0]), clear), c)
        for c in (c._replace(channels=network.given.channels) for c in USUAL[1:])
    )
    if error < MUCH_NEARER * _error(output, clear) - UNSEEN_ERROR:
        sign = f"it keeps a clear picture far better given {coding}"
        return _Doubt(
            sign, {"range", "input_range"}, coding.lines("input"), Coding().lines("input")
        )
    return None


def _output_doubt(network: Network, clear: np.ndarray) -> _Doubt | None:
    """A tanh or a clamp holds the output at its true range's ends, however hard it is driven."""
    for coding in (Coding(SIGNED), Coding(LEVELS)) if network.taken.is_unit else ():
        driven = (coding.encode(0.5 + drive * (clear - 0.5)) for drive in DRIVES)
        shown = (coding.decode(network.raw(values)[0]) for values in driven)
        if all(0 <= s.min() < NEAR_END and 1 - NEAR_END < s.max() <= 1 for s in shown):
            low, high = coding.range
            sign = f"its output is held between {low:g} and {high:g}"
            likely = f"'range: [{low:g}, {high:g}]'"
            return _Doubt(sign, {"range", "output_range"}, likely, "'range: [0, 1]'")
    return None


def _order_doubt(network: Network, pictures: Pictures, outputs: Pictures) -> _Doubt | None:
    """Water takes red away, so an enhancer that has red and blue confused leaves more of a cast."""
    hazy = pictures[-len(WATERS) :]
    exchanged = _cast([network(picture[..., ::-1]).picture[..., ::-1] for picture in hazy])
    better = min(_cast(outputs[-len(WATERS) :]), _cast(hazy)) - exchanged
    if better < SLIGHT_CAST:
        return None
    sign = "it removes more of the water's cast when red and blue are exchanged"
    likely, used = (f"'channels: {c.channels}'" for c in (network.given.swapped(), network.given))
    return _Doubt(sign, {"channels", "input_channels"}, likely, used, is_strong=better > CLEAR_CAST)


def _error(output: np.ndarray, clear: np.ndarray) -> float:
    return float(np.abs(np.nan_to_num(output).clip(0, 1) - clear).mean())


def _cast(pictures: Pictures) -> float:
    blue, green, red = np.clip(pictures, 0, 1).mean((0, 1, 2), np.float64)
    return float((blue - red) / (blue + green + red))


def _swaps_channels(picture: np.ndarray, output: np.ndarray) -> bool:
    """Whether red's detail comes out in blue and blue's in red, more than each in its own."""
    matrix = np.linalg.lstsq(_detail(picture), _detail(output.clip(0, 1)), rcond=None)[0]
    kept, crossed = matrix[0, 0] + matrix[2, 2], matrix[0, 2] + matrix[2, 0]
    return bool(crossed > 2 * abs(kept))


def _likeness(picture: np.ndarray, output: np.ndarray) -> float:
    given, made = (_detail(image).mean(1) for image in (picture, output))
    return float(given @ made / (np.linalg.norm(given) * np.linalg.norm(made) + 1e-3))


def _detail(picture: np.ndarray) -> np.ndarray:
    """N×3, without the shading that an enhancer may take out."""
    small = resized(picture, (SIDE, SIDE))
    return (small - cv2.GaussianBlur(small, (0, 0), SIDE / 16)).reshape(-1, 3)


def _span(arrays: Pictures) -> str:
    return f"from {np.min(arrays):.3g} to {np.max(arrays):.3g}"
