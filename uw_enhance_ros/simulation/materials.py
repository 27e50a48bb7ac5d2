"""What scenes are made of: photographed and generated ground, paint and clutter."""

from collections.abc import Sequence
from typing import Literal, get_args

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from uw_enhance_ros.simulation import textures
from uw_enhance_ros.simulation.draws import chance, clouds, log_uniform

Kind = Literal["ground", "paint", "hull", "clutter"]

SIDE = 256
LEVELS = 6
"""Of each material's pyramid; the last is 8×8, a far surface's mean colour."""
ANTIFOULING = (
    (0.2, 0.24, 0.62),
    (0.3, 0.34, 0.72),
    (0.17, 0.22, 0.48),
    (0.4, 0.42, 0.7),
    (0.2, 0.33, 0.62),
    (0.25, 0.3, 0.66),
    (0.33, 0.33, 0.66),
    (0.26, 0.36, 0.68),
)
"""Red, fresh to chalky."""
RED_HULLS = 0.75
COATINGS = (
    (0.45, 0.3, 0.18),  # antifouling blue
    (0.3, 0.3, 0.3),
    (0.55, 0.55, 0.55),
    (0.75, 0.76, 0.76),
    (0.42, 0.54, 0.6),  # dull bronze
    *textures.PAINTS,
)
GROUNDS = (
    (0.53, 0.6, 0.63),
    (0.44, 0.47, 0.48),
    (0.38, 0.4, 0.41),
    (0.5, 0.5, 0.5),
    (0.48, 0.51, 0.5),
)
OWN_WATER = 1.2
"""A photograph with this much more blue than red, or green and blue both, has water of its own."""


class Material:
    """A SIDE×SIDE×3 picture in [0, 1], kept as a pyramid so that far surfaces do not alias."""

    def __init__(self, picture: np.ndarray) -> None:
        self._atlas = np.zeros((SIDE, 2 * SIDE, 4), np.uint8)
        level = cv2.convertScaleAbs(picture.clip(0, 1), alpha=255)
        for _ in range(LEVELS):
            side = len(level)
            self._atlas[:side, 2 * (SIDE - side) :][:, :side, :3] = level
            level = cv2.resize(level, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    def at(self, u: np.ndarray, v: np.ndarray, footprint: np.ndarray) -> np.ndarray:
        """H×W×4 uint8, BGR first. Units are widths of the picture, which is mirrored to tile."""
        level = np.floor(np.log2(footprint * SIDE + 1e-6) + 0.1).clip(0, LEVELS - 1)
        side = SIDE * np.exp2(-level)
        x, y = (np.abs(c - 2 * np.round(c / 2)) * (side - 1) for c in (u, v))
        return cv2.remap(self._atlas, x + 2 * (SIDE - side), y, cv2.INTER_LINEAR)


class Materials:
    def __init__(
        self, rng: Generator, albums: Sequence[Sequence[np.ndarray]], variety: int
    ) -> None:
        """Each album of H×W×3 uint8 BGR photographs is drawn on equally; there may be none."""
        self._albums = [kept for album in albums if (kept := [p for p in album if _is_dry(p)])]
        self._albums = self._albums or [list(album) for album in albums]
        makers = {kind: getattr(self, f"_{kind}") for kind in get_args(Kind)}
        self._made = {
            kind: [Material(make(rng)) for _ in range(variety)] for kind, make in makers.items()
        }

    def pick(self, rng: Generator, kind: Kind) -> Material:
        return self._made[kind][rng.integers(len(self._made[kind]))]

    def _photograph(self, rng: Generator, smallest: float = 0.3) -> np.ndarray:
        if not self._albums:
            return (textures.reef, textures.seabed)[rng.integers(2)](rng, SIDE)
        album = self._albums[rng.integers(len(self._albums))]
        picture = album[rng.integers(len(album))]
        side = max(round(min(picture.shape[:2]) * rng.uniform(smallest, 1)), 1)
        top, left = (rng.integers(length - side + 1) for length in picture.shape[:2])
        crop = np.rot90(picture[top : top + side, left : left + side], int(rng.integers(4)))
        return cv2.resize(crop, (SIDE, SIDE), interpolation=cv2.INTER_AREA) / np.float32(255)

    def _grain(self, rng: Generator, depth: float) -> np.ndarray:
        """A photograph's pattern of light and dark alone, as factors near 1."""
        levels = np.log(self._photograph(rng).mean(2) + 0.05)
        levels -= cv2.blur(levels, (41, 41))
        return np.exp(depth * np.tanh(levels / (2 * levels.std() + 1e-3)) * 2)[..., None]

    def _ground(self, rng: Generator) -> np.ndarray:
        base = np.array(GROUNDS[rng.integers(len(GROUNDS))], np.float32)
        draw = rng.random()
        if draw < 0.15:
            return _towards(textures.seabed(rng, SIDE), base, 0.7) * self._grain(rng, 0.08)
        if draw < 0.3:
            return _towards(textures.reef(rng, SIDE), base, 0.9) * self._grain(rng, 0.25)
        if draw < 0.48:  # mud and fine sand
            relief = np.exp(log_uniform(rng, 0.02, 0.1) * textures.fractal(rng, SIDE, 1.1))
            return base * relief[..., None] * self._grain(rng, log_uniform(rng, 0.02, 0.1))
        surface = _towards(self._photograph(rng), base, rng.uniform(0.8, 1))
        if chance(rng, 0.5):  # gravel, shells and growth
            surface *= self._grain(rng, rng.uniform(0.1, 0.35))
        if chance(rng, 0.6):  # rocks and growth have dark hollows between them
            hollows = (rng.uniform(0.5, 1.5) + textures.fractal(rng, SIDE, 1.25)) / 1.5
            surface *= 1 - rng.uniform(0.3, 0.85) * (1 - hollows.clip(0, 1.2))[..., None]
        return surface

    def _paint(self, rng: Generator) -> np.ndarray:
        if chance(rng, 0.1):
            return textures.marked(rng, SIDE) * self._grain(rng, log_uniform(rng, 0.002, 0.03))
        return self._coated(rng, ANTIFOULING if chance(rng, 0.25) else COATINGS)

    def _hull(self, rng: Generator) -> np.ndarray:
        surface = self._coated(rng, ANTIFOULING if chance(rng, RED_HULLS) else COATINGS)
        return textures.plated(rng, surface)

    def _coated(self, rng: Generator, paints: Sequence[tuple[float, ...]]) -> np.ndarray:
        coating = np.multiply(rng.choice(paints), np.exp(rng.normal(0, 0.07, 3)))
        if chance(rng, 0.3):  # weathered all over
            photograph = self._photograph(rng)
            surface = _towards(photograph ** rng.uniform(0.3, 0.8), coating, 1)
        elif chance(rng, 0.3):
            surface = textures.steel(rng, SIDE, tuple(coating))
        else:
            fading = np.exp(log_uniform(rng, 0.02, 0.15) * clouds(rng, SIDE, 4, 4))
            surface = coating.astype(np.float32) * fading[..., None]
        surface *= self._grain(rng, log_uniform(rng, 0.015, 0.18))
        for _ in range(rng.integers(5)):  # primer, old coats, rust and growth show through
            under = (*COATINGS, *[(0.6, 0.62, 0.64)] * 6, textures.RUST, *textures.GROWTH)
            patch = _towards(self._photograph(rng), under[rng.integers(len(under))], 1)
            cover = textures.fractal(rng, SIDE, rng.uniform(1.1, 1.8)) - rng.uniform(0.6, 2.2)
            surface += (log_uniform(rng, 1, 10) * cover).clip(0, 1)[..., None] * (patch - surface)
        return surface

    def _clutter(self, rng: Generator) -> np.ndarray:
        """Anything at all, so that colourful things are not taken for a fault of the water."""
        surface = self._photograph(rng, 0.6) if chance(rng, 0.65) else self._ground(rng)
        surface *= self._grain(rng, rng.uniform(0, 0.25))
        surface = _towards(surface, (0.44, 0.45, 0.455), rng.uniform(0.8, 1))
        heap = rng.uniform(0.3, 0.7, 2) * SIDE
        for _ in range(rng.choice([0, 6, 12, 20])):
            hues = 360 if chance(rng, 0.45) else 60  # equipment and life are mostly red to yellow
            hsv = np.array([[rng.uniform((0, 0.3, 0.3), (hues, 0.95, 0.95))]], np.float32)
            thing = cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR) * self._grain(rng, 0.25)
            corners = rng.normal(heap, SIDE / 4) + rng.normal(
                0, SIDE * rng.uniform(0.03, 0.08), (7, 2)
            )
            mask = np.zeros((SIDE, SIDE), np.uint8)
            cv2.fillConvexPoly(mask, cv2.convexHull(corners.astype(np.int32)), (1,))
            surface *= 1 - 0.7 * cv2.blur(np.roll(mask, 3, 0).astype(np.float32), (7, 7))[..., None]
            surface = cv2.copyTo(thing, mask, surface)
        return surface


def _towards(picture: np.ndarray, mean: ArrayLike, share: float) -> np.ndarray:
    """With its mean colour moved this share of the way to `mean`."""
    factors = (np.asarray(mean) / (np.array(cv2.mean(picture)[:3]) + 0.01)) ** share
    return picture * factors.astype(np.float32)


def _is_dry(photograph: np.ndarray) -> bool:
    blue, green, red, _ = cv2.mean(photograph)
    return blue < OWN_WATER * red and min(blue * OWN_WATER, green) < OWN_WATER * red
