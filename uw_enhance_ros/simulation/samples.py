"""One simulated frame with its truth: scene, water, particles and camera put together."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation import particles
from uw_enhance_ros.simulation.camera import random_camera, recorded
from uw_enhance_ros.simulation.draws import (
    blurred,
    chance,
    clouds,
    colour,
    jitter,
    log_uniform,
    luma,
)
from uw_enhance_ros.simulation.materials import Materials
from uw_enhance_ros.simulation.restoration import lit_transmission, restored
from uw_enhance_ros.simulation.scenes import random_scene
from uw_enhance_ros.simulation.shapes import OPEN_WATER
from uw_enhance_ros.simulation.water import Submerged, Water, air, random_water, submerge

IN_AIR = 0.22
"""The share of the scenes with no open water in view that are dry, and so need no correction."""


class Sample(NamedTuple):
    frame: np.ndarray
    """S×S×3 uint8 BGR, as the camera gives it."""
    clean: np.ndarray
    """3×S×S in [0, 1]: the same without particles, noise or captions."""
    restored: np.ndarray
    transmission: np.ndarray


def simulate(rng: Generator, materials: Materials, side: int, water: Water | None = None) -> Sample:
    """In `water`, or in any."""
    scene = random_scene(rng, materials, side)
    enclosed = scene.range.max() < 3
    dry = water is None and enclosed and chance(rng, IN_AIR)
    water = air(rng) if dry else water or random_water(rng)
    wet = submerge(rng, scene, water)
    light = wet.direct + wet.backscatter
    softness = (rng.uniform(0.25, 0.5) if chance(rng, 0.85) else rng.uniform(0.5, 1.3)) * side / 128
    light = blurred(light, softness)

    empty = bool((scene.range == OPEN_WATER).all())
    level = rng.uniform(0.33, 0.6) if dry or chance(rng, 0.65) else log_uniform(rng, 0.08, 0.42)
    if chance(rng, 0.1):  # sunlit sand, a pool, or lamps close up
        level = rng.uniform(0.58, 0.78)
    if water.lamps:  # no camera exposes for black water
        dark = float(luma(light).mean()) ** 0.45 * rng.uniform(1, 2.5)
        level = min(level, dark) if not empty or chance(rng, 0.6) else level
    camera = random_camera(rng, light, level, faithful=dry)
    clean = camera(light)
    seen = clean
    if not dry and chance(rng, 0.85 if empty else 0.7 if water.lamps else 0.25):
        seen = camera(_with_particles(rng, light, wet, scene.range, bool(water.lamps)))
    target = clean if dry else blurred(restored(wet, water, clean, camera(wet.veil)), softness)
    return Sample(recorded(rng, seen), clean, target, lit_transmission(wet))


def _with_particles(
    rng: Generator, light: np.ndarray, wet: Submerged, ranges: np.ndarray, lamps: bool
) -> np.ndarray:
    side, depth = len(ranges), 1 - np.exp(-ranges / 3)  # the share that lies before the scene
    if chance(rng, 0.15 if lamps else 0.45):
        flanks = colour((1, 1, 1)) * float(luma(light).mean()) * rng.uniform(0, 0.5)
        return light + (flanks - light) * (particles.shadows(rng, side) * depth)
    glow = wet.veil * log_uniform(rng, 0.03, 1)
    if lamps and chance(rng, 0.7):  # or the glow is brighter than the particles in it
        brightest = float(np.quantile(luma(light[:, ::4, ::4]), 0.9))
        tint = colour((0.75, 1, 1.1)) ** rng.uniform(-0.5, 1.5) * jitter(rng, 0.05)
        glow = glow + tint * wet.beams * brightest * log_uniform(rng, 0.03, 2)
    if lamps and chance(rng, 0.4):
        light = light + glow * particles.dirt(rng, side)
    swarm = np.exp(rng.uniform(0, 0.9) * clouds(rng, side, 3))
    return light + glow * (particles.snow(rng, side) * depth * swarm)
