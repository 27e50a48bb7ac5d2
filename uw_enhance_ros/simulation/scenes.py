"""Generated scenes with known range: a floor or hull, pipes and boulders, ray-cast."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation import textures

OPEN_WATER = 60.0
"""The range, in metres, of a ray that meets nothing."""


class Scene(NamedTuple):
    clear: np.ndarray
    """H×W×3 float32 BGR in [0, 1], as it would look in air."""
    range: np.ndarray
    """H×W float32, metres."""


class Surface(NamedTuple):
    """Where each pixel's ray meets a shape. x is right, y towards the floor, z ahead."""

    range: np.ndarray
    u: np.ndarray
    v: np.ndarray
    """Texture coordinates, in repeats of the texture."""
    shade: np.ndarray


def camera_rays(
    height: int, width: int, pitch: float, roll: float = 0, yaw: float = 0, focal: float = 0.8
) -> np.ndarray:
    """3×H×W unit vectors. `pitch` is radians towards the floor; `focal` is in widths."""
    x, y = np.meshgrid(np.arange(width) - width / 2 + 0.5, np.arange(height) - height / 2 + 0.5)
    rays = np.stack([x, y, np.full_like(x, focal * width)])
    rays /= np.linalg.norm(rays, axis=0)
    for turn in ((0.0, 0.0, roll), (-pitch, 0.0, 0.0), (0.0, yaw, 0.0)):
        rays = np.tensordot(cv2.Rodrigues(np.array(turn, float))[0], rays, 1)
    return rays.astype(np.float32)


def floor(rays: np.ndarray, distance: float, repeat: float) -> Surface:
    """A plane, whose texture repeats every `repeat` metres."""
    ranges = np.minimum(distance / np.maximum(rays[1], 1e-3), OPEN_WATER)
    return Surface(
        ranges, rays[0] * ranges / repeat, rays[2] * ranges / repeat, np.ones_like(ranges)
    )


def pipe(rays: np.ndarray, x: float, y: float, radius: float, repeat: float) -> Surface:
    """A cylinder along z through (x, y)."""
    ranges = _first_hit(rays[:2], np.array([x, y], np.float32), radius)
    across, up = (rays[0] * ranges - x) / radius, (y - rays[1] * ranges) / radius
    around = np.arctan2(across, up) * radius / repeat
    return Surface(ranges, around, rays[2] * ranges / repeat, (0.65 + 0.4 * up).clip(0.25, 1.05))


def boulder(rays: np.ndarray, centre: np.ndarray, radius: np.ndarray, repeat: float) -> Surface:
    """A sphere whose H×W `radius` may differ from ray to ray, which roughens it."""
    ranges = _first_hit(rays, centre, radius)
    x, y, z = rays * ranges - centre[:, None, None]
    shade = (0.75 - 0.4 * y / radius).clip(0.25, 1.15)
    return Surface(ranges, (x + y / 2) / repeat, (z - y) / repeat, shade)


def paint(surface: Surface, texture: np.ndarray, advance: float = 0) -> np.ndarray:
    """The surface's colours, with the texture moved `advance` repeats towards the camera."""
    u, v = (
        (c - np.floor(c)).astype(np.float32) * len(texture)
        for c in (surface.u, surface.v + advance)
    )
    colours = cv2.remap(texture, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return colours * surface.shade[..., None]


def compose(parts: Sequence[tuple[Surface, np.ndarray]]) -> Scene:
    """The nearest of these (surface, colours) in each pixel."""
    clear, ranges = parts[0][1], parts[0][0].range
    for surface, colours in parts[1:]:
        clear = np.where((surface.range < ranges)[..., None], colours, clear)
        ranges = np.minimum(ranges, surface.range)
    return Scene(clear.clip(0, 1).astype(np.float32), ranges.astype(np.float32))


def random_scenes(rng: Generator, count: int, side: int) -> list[Scene]:
    """Square scenes. The camera's roll is uniform, so the image row says nothing of range."""
    variety = min(count // 20 + 2, 100)
    sands, reefs, steels = (
        [make(rng, 256) for _ in range(variety)]
        for make in (textures.seabed, textures.reef, textures.steel)
    )
    bumps = [textures.fractal(rng, side, 2.2) for _ in range(variety)]

    def pick(*pools: list[np.ndarray]) -> np.ndarray:
        return pools[rng.integers(len(pools))][rng.integers(variety)]

    def scene() -> Scene:
        pitch = rng.choice([rng.uniform(0.05, 0.7), rng.uniform(0.5, np.pi / 2)])
        roll, yaw = rng.uniform(0, 2 * np.pi, 2)
        rays = camera_rays(side, side, pitch, roll, yaw, rng.uniform(0.6, 1.3))
        ahead = rays[:, side // 2, side // 2] / max(np.sin(pitch), 0.3)
        ground = floor(rays, 1.0, rng.uniform(1.5, 5))
        if rng.random() < 0.1:  # mid-water, with only what floats in it
            ground = ground._replace(range=np.full_like(ground.range, OPEN_WATER))
        shapes = [(ground, pick(sands, reefs, steels))]
        for _ in range(rng.choice([0, 1, 2], p=[0.5, 0.4, 0.1])):
            radius = rng.uniform(0.05, 0.3)
            tube = pipe(rays, ahead[0] + rng.normal(0, 0.4), 1 - radius, radius, rng.uniform(1, 3))
            shapes.append((tube, pick(steels, steels, sands)))
        for _ in range(rng.choice([0, 1, 3, 6])):
            column, row = rng.integers(side, size=2)
            ranges = min(ground.range[row, column], rng.uniform(2, 8)) * rng.uniform(0.5, 1)
            size = ranges * rng.uniform(0.05, 0.3) * np.exp(0.2 * pick(bumps))
            rock = boulder(rays, rays[:, row, column] * np.float32(ranges), size, rng.uniform(1, 3))
            shapes.append((rock, pick(reefs, reefs, steels)))
        clear, ranges = compose([(s, paint(s, texture, rng.random())) for s, texture in shapes])
        light = np.exp(rng.uniform(0, 0.25) * pick(bumps))[..., None]
        clear = cv2.GaussianBlur(clear * light, (0, 0), 0.5)
        # Exposed as a camera would: a black hull comes out dark grey.
        clear *= (0.45 / clear.mean()) ** 0.6
        return Scene(clear.clip(0, 1), np.minimum(ranges * np.exp(0.06 * pick(bumps)), OPEN_WATER))

    return [scene() for _ in range(count)]


def _first_hit(rays: np.ndarray, centre: np.ndarray, radius: float | np.ndarray) -> np.ndarray:
    """Range to a circle or sphere, by the number of axes given."""
    a, b = np.square(rays).sum(0) + 1e-9, np.tensordot(centre, rays, 1)
    discriminant = b * b - a * (centre @ centre - radius * radius)
    ranges = (b - np.sqrt(np.maximum(discriminant, 0))) / a
    hit = (discriminant > 0) & (ranges > 0.05)
    return np.where(hit, np.minimum(ranges, OPEN_WATER), OPEN_WATER).astype(np.float32)
