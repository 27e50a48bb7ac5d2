"""Whether colours are true: steel stays neutral, paint keeps its colour, no channel burns out."""

import cv2
import numpy as np

from uw_enhance_ros.evaluation.figures import Figures
from uw_enhance_ros.evaluation.methods import Method
from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.quality.underwater import to_lab

PATCHES = (48, 32)
"""Across and down: colour is judged on patches, which noise does not reach."""
NEUTRAL, NO_CAST = 8, 10
"""Lab chroma: of a neutral patch, and of the median patch in a frame with no cast to remove."""
WATERS = (
    {"transmission": (0.42, 0.36, 0.10), "veil": (0.30, 0.16, 0.015)},
    {"transmission": (0.20, 0.30, 0.14), "veil": (0.07, 0.20, 0.05)},
    {"transmission": (0.13, 0.19, 0.21), "veil": (0.08, 0.14, 0.17)},
)
"""Blue, green and brown, as BGR in linear light. They owe nothing to the training simulator."""
GAMMA = 2.2


def colour_error(picture: np.ndarray, truth: np.ndarray) -> float:
    """The mean distance in Lab's a and b."""
    return float(np.abs(_patch_colours(picture) - _patch_colours(truth)).mean())


def invented_colour(enhance: Method, picture: np.ndarray) -> Figures:
    output = enhance(picture).image
    burnt = (output.max(2) == 255) & (picture.max(2) < 245)
    figures = {"burnt_out_worst_%": 100 * burnt.mean()}
    before, after = np.abs(_patch_colours(picture)), np.abs(_patch_colours(output))
    if np.median(before) < NO_CAST and (before < NEUTRAL).any():
        figures["neutral_chroma_worst"] = np.percentile(after[before < NEUTRAL], 99)
    return figures


def paint(enhance: Method, in_air: np.ndarray, number: int) -> Figures:
    return {
        "in_air_colour_moved": colour_error(enhance(in_air).image, in_air),
        "submerged_colour_error": colour_error(enhance(as_wall(in_air, number)).image, in_air),
    }


def as_wall(in_air: np.ndarray, number: int) -> np.ndarray:
    """The picture as a flat wall under water, with noise and JPEG. `number` chooses the water."""
    water = WATERS[number % len(WATERS)]
    veil = np.array(water["veil"])
    light = veil + ((in_air / 255) ** GAMMA - veil) * water["transmission"]
    levels = np.random.default_rng(number).normal(255 * light ** (1 / GAMMA), 1.5)
    jpeg = encode_jpeg(levels.round().clip(0, 255).astype(np.uint8), 90)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _patch_colours(picture: np.ndarray) -> np.ndarray:
    """a + ib of each patch."""
    lab = to_lab(cv2.resize(picture, PATCHES, interpolation=cv2.INTER_AREA))
    return lab[..., 1] + 1j * lab[..., 2]
