"""Trying a network when it loads: is its output a picture of its input, and if not, why not?

An enhancer may do nearly anything to tone and colour, so only the marks of a mismatch count. Where
a strong effect could leave the same mark, it must be on every picture to count.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models.onnx.coding import LEVELS, SIGNED, UNIT, USUAL, Coding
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
MOST_CLIPPED = 0.45
"""The share of values at black or white. The pictures are mid-grey on average, so one that is cut
in the middle of its range loses over half."""
LEAST_CAST_CHANGE = 0.02
"""Five levels between red and blue: a smaller change says nothing of what a network is for."""
BEYOND = 4
"""Times the contrast of a picture that drives an output to the ends of its range."""
NEAR_END = 0.1
"""The share of the range within which a tanh so driven comes of its ends."""

Pictures = Sequence[np.ndarray]
"""A clear scene, then the same in each of WATERS; H×W×3 float32 BGR."""


def try_network(network: Network, description: Description, yaml_name: str) -> list[str]:
    """Raises WeightsError with the likely cause. Returns doubts that the description overrules."""
    pictures = trial_pictures(network.size)
    answers = [network(picture) for picture in pictures]
    outputs = [answer.picture for answer in answers]
    where = f"in {yaml_name}"
    if fault := _fault(pictures, outputs):
        lines = _likely_ranges(network, pictures)
        cause = f"its range is probably another: try {lines} {where}" if lines else _NO_RANGE
        raise WeightsError(f"given {network.given} and read as {network.taken}, {fault}; {cause}")
    if _swaps_channels(pictures[0], outputs[0]):
        order = network.taken.swapped().channels
        raise WeightsError(
            "its output has red and blue exchanged; its channel order is probably another: "
            f"try 'input_channels: {network.given.channels}' and 'output_channels: {order}' {where}"
        )
    for transmission in (a.transmission for a in answers if a.transmission is not None):
        if not -OVERSHOOT <= transmission.min() <= transmission.max() <= 1 + OVERSHOOT:
            raise WeightsError(f"its transmission runs {_span([transmission])}, not from 0 to 1")

    doubts = []
    for key, used, doubt, likely in _doubts(network, pictures, outputs):
        sentence = f"{doubt}, so it probably needs '{key}: {likely}' {where}"
        if not any(stated.endswith(key) for stated in description):
            raise WeightsError(f"{sentence}; if it is right as it is, say '{key}: {used}' there")
        doubts.append(sentence)
    return doubts


_NO_RANGE = "no usual range puts that right: was it exported with its weights, and in eval mode?"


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
    return [resized(picture, size) for picture in (clear, *hazy)]


def _fault(pictures: Pictures, outputs: Pictures) -> str | None:
    """Why the outputs are no pictures of the inputs."""
    if not all(np.isfinite(output).all() for output in outputs):
        return "its output is not finite"
    if min(np.mean(np.abs(output - 0.5) > 0.5 + OVERSHOOT) for output in outputs) > MOST_OUTSIDE:
        return f"its output runs {_span(outputs)} times white"
    shown = [output.clip(0, 1) for output in outputs]
    likeness = max(map(_likeness, pictures, shown))
    if max(np.percentile(picture, 99) for picture in shown) < DARKEST_WHITE:
        return "its output is nearly black"
    if min(np.mean(np.abs(picture - 0.5) > 0.49) for picture in shown) > MOST_CLIPPED:
        return "much of its output is pure black or white"
    if likeness < LEAST_LIKENESS:
        return "its output is not a picture of its input"
    if min(np.percentile(picture, 1) for picture in shown) > LIGHTEST_BLACK:
        return "its output is washed out"
    return None


def _likely_ranges(network: Network, pictures: Pictures) -> str | None:
    """The lines for the usual codings with which it passes and changes the pictures least."""
    passing: list[tuple[float, int, Coding, Coding]] = []
    for given in (c._replace(channels=network.given.channels) for c in USUAL):
        raw = [network.raw(given.encode(picture))[0] for picture in pictures]
        for taken in (c._replace(channels=network.taken.channels) for c in USUAL):
            outputs = [taken.decode(values) for values in raw]
            if not _fault(pictures, outputs):
                change = float(np.abs(np.subtract(outputs, pictures)).mean())
                passing.append((round(change, 2), len(passing), given, taken))
    if not passing:
        return None
    *_, given, taken = min(passing)
    return " and ".join(f"'{line}'" for line in given.lines("input") + taken.lines("output"))


def _doubts(
    network: Network, pictures: Pictures, outputs: Pictures
) -> Iterator[tuple[str, object, str, object]]:
    """Mismatches that still give a picture: the key, its value, the sign, and the likely value."""
    if network.taken.range == UNIT and (ends := _ends(network, pictures[0])):
        low, high = ends
        yield "range", "[0, 1]", f"its output ends at {low:g} and {high:g}", f"[{low:g}, {high:g}]"
    if _cast_change(pictures, outputs) > LEAST_CAST_CHANGE:
        swapped = [network(picture[..., ::-1]).picture[..., ::-1] for picture in pictures]
        if _cast_change(pictures, swapped) < -LEAST_CAST_CHANGE:
            doubt = "it deepens the water's cast, and lessens it with red and blue exchanged"
            yield "channels", network.given.channels, doubt, network.given.swapped().channels


def _ends(network: Network, clear: np.ndarray) -> tuple[float, float] | None:
    """Another range at whose ends a tanh or a clamp holds the output, however hard it is driven."""
    for coding in (Coding(SIGNED), Coding(LEVELS)):
        values = network.raw(coding.encode(0.5 + BEYOND * (clear - 0.5)))[0]
        shown = coding.decode(values)
        if 0 <= shown.min() < NEAR_END and 1 - NEAR_END < shown.max() <= 1:
            return coding.range
    return None


def _cast_change(pictures: Pictures, outputs: Pictures) -> float:
    """How much further blue is above red under water than it was, at the same brightness."""

    def cast(picture: np.ndarray) -> float:
        blue, green, red = cv2.mean(picture.clip(0, 1))[:3]
        return (blue - red) / (blue + green + red)

    return float(
        np.mean([cast(o) - cast(p) for p, o in zip(pictures[1:], outputs[1:], strict=True)])
    )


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
