"""Water and light over a scene, mixed in linear light. Pictures are 3×S×S float32 BGR.

light at the camera = albedo · lighting · t + veil · (1 − t),   t = exp(−attenuation · range)
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation.draws import (
    GAMMA,
    blurred,
    chance,
    clouds,
    colour,
    coordinates,
    jitter,
    log_uniform,
    luma,
    smoothed,
)
from uw_enhance_ros.simulation.scenes import Scene
from uw_enhance_ros.simulation.shapes import OPEN_WATER

KINDS = {
    # The colour of open water as a display shows it, then attenuation relative to its mean.
    "ocean": ((0.7, 0.36, 0.08), (0.5, 0.7, 1.8)),
    "blue": ((0.68, 0.5, 0.2), (0.6, 0.7, 1.7)),
    "teal": ((0.58, 0.6, 0.12), (0.7, 0.65, 1.65)),
    "green": ((0.26, 0.56, 0.22), (1.1, 0.65, 1.25)),
    "olive": ((0.32, 0.44, 0.41), (1.2, 0.85, 0.95)),
    "brown": ((0.3, 0.42, 0.48), (1.25, 0.9, 0.85)),
    "grey": ((0.52, 0.49, 0.46), (0.98, 0.98, 1.04)),
    "milky": ((0.48, 0.48, 0.5), (1.02, 1.0, 0.98)),
}
LAMPS = ((1, 1, 1), (1.25, 1, 0.85), (0.6, 0.95, 1.15), (0.7, 1.1, 0.85), (1.6, 0.95, 0.85))
"""Neutral, cold, halogen, greenish and violet, as a camera balanced for daylight sees them."""
PURE = colour((0.02, 0.14, 1))
"""Absorption by water alone, over about three metres."""


class Water(NamedTuple):
    hue: np.ndarray
    """3×1×1 colour of open water by day, at unit luminance."""
    attenuation: np.ndarray
    """3×1×1, for each unit of the scene's range."""
    daylight: np.ndarray
    """3×1×1 colour of the light that has come down to the scene, at unit luminance."""
    lamps: float
    """Their share of the light on the nearest surfaces."""


class Submerged(NamedTuple):
    direct: np.ndarray
    """The scene's own light at the camera."""
    veil: np.ndarray
    """What open water would show in each direction."""
    backscatter: np.ndarray
    """The part of that which lies before the scene."""
    transmission: np.ndarray
    shaded: np.ndarray
    """The scene in air, under even white light."""
    lighting: np.ndarray
    """S×S strength of the light on it; about 1 where it is well lit."""
    beams: np.ndarray
    """S×S strength of the light on particles before the camera."""


def random_water(rng: Generator, kind: str | None = None, lamps: float = 0.42) -> Water:
    """From clear to the limit of the signal; lamp-lit with probability `lamps`."""
    table = np.array([KINDS[name] for name in ([kind] if kind else [*KINDS, "ocean", "teal"])])
    first, second = table[rng.integers(len(table), size=2)]
    shown, spectrum = first + rng.uniform(0, 0.75) ** 2 * (second - first)
    hue = _unit(colour((shown + rng.normal(0, 0.025, 3)).clip(0.03) ** GAMMA))
    lit = chance(rng, lamps)
    depth = 0.05 + 3.4 * rng.random() ** (2.8 if lit else 1.9)  # lamps are used close up
    # Silt scatters every colour alike, so the murkier the water the flatter its spectrum.
    selective = min(rng.uniform(0.3, 1.5), 1.6 / depth)
    spectrum = (1 + selective * (colour(spectrum) - 1)) * jitter(rng, 0.02)
    # Near the surface daylight is white; deep down it has the water's own colour.
    filtered = rng.uniform(0.5, 1) if chance(rng, 0.65) else rng.uniform(0, 0.5) ** 2
    share = (1.0 if chance(rng, 0.5) else rng.uniform(0.6, 1)) if lit else 0.0
    # Water itself absorbs red, however clear it is, which is why clear water is blue.
    blueness = float(np.clip(np.log(hue[0, 0, 0] / hue[2, 0, 0]) / 1.5, 0, 1))
    absorbed = PURE * (blueness * rng.uniform(0, 0.4 if lit else 1) * math.exp(-depth / 2))
    return Water(hue, spectrum * depth + absorbed, _unit(hue**filtered * jitter(rng, 0.04)), share)


def air(rng: Generator) -> Water:
    """On deck or in a dry dock."""
    white = colour((1, 1, 1))
    return Water(white, white * rng.uniform(0, 0.04), white, 0.0)


def submerge(rng: Generator, scene: Scene, water: Water) -> Submerged:
    side, solid = len(scene.range), scene.range < OPEN_WATER
    transmission = np.exp(-np.minimum(water.attenuation * scene.range, 30)) * solid
    sky = rng.uniform(0.1, 0.9)
    shade = (1 - water.lamps) * (1 + sky * scene.upward) / (1 + sky / 2)
    if chance(rng, 0.3):  # or whatever is dark would be taken to be far
        shadows = (rng.uniform(1, 4) * (clouds(rng, side, 4, 2) - 0.3)).clip(0, 1)
        shade = shade * (1 - rng.uniform(0.5, 0.95) * shadows)
    shade = shade + water.lamps * (0.1 + scene.facing) ** rng.uniform(0.3, 1.2)
    shaded = scene.albedo * shade
    # Silt is about as bright as the bottom that it came from.
    typical = float(luma(shaded)[solid].mean()) if solid.any() else 0.15
    brightness = math.sqrt(typical * 0.17) * log_uniform(rng, 0.4, 1.9)

    x, y = coordinates(side)
    uneven = rng.normal(0, 0.12) * x + rng.normal(0, 0.12) * y
    uneven = uneven + log_uniform(rng, 0.005, 0.12) * clouds(rng, side, 3, 2)
    towards_sky = rng.uniform(0, 1.3) ** 2 * (scene.elevation - float(scene.elevation.mean()))
    drift = 1 + colour(rng.normal(0, 0.03, 3)) * clouds(rng, side, int(rng.integers(2, 4)))
    veil = water.hue * drift * (brightness * np.exp(uneven + towards_sky))
    if chance(rng, 0.12):  # the sun, or the surface, is in view
        glare = _beams(rng, side) ** rng.uniform(2, 6) * (brightness * rng.uniform(1, 8))
        veil += water.hue ** rng.uniform(0, 0.7) * glare
    light = water.daylight * np.exp(uneven)
    if chance(rng, 0.3):  # light from a gap or from other lamps, which scattering turns blue
        pool = _beams(rng, side)
        pool = (pool - float(pool.mean())) * rng.uniform(0.3, 1.6)
        fading = np.exp(
            pool * (1 + colour((-0.3, 0, 0.1)) * rng.uniform(-0.3, 1.5)) * jitter(rng, 0.06)
        )
        veil, light = veil * fading, light * np.exp(pool * rng.uniform(0.3, 1.5))
    backscatter, beams = veil * (1 - transmission), np.ones_like(uneven)
    if water.lamps:
        beams = _beams(rng, side)
        lamplight, glow = _lamplight(rng, scene, water, beams)
        glow *= brightness
        day = 1 - water.lamps
        light = day * light + water.lamps * lamplight
        # The beams are strongest by the vehicle, so their glow lies closer than the day's veil.
        backscatter = day * backscatter + glow * (1 - transmission ** rng.uniform(1, 2))
        veil = day * veil + glow
        if chance(rng, 0.3):  # the vehicle is in a hull's shade, and the water beyond is in the sun
            sunlit = np.exp(rng.uniform(0.1, 0.7) * clouds(rng, side, 3) + towards_sky)
            beyond = water.hue * sunlit * (brightness * log_uniform(rng, 0.15, 1.5))
            backscatter += beyond * (scene.range / 4 - 0.7).clip(0, 1) * (1 - transmission)
            veil += beyond * (scene.range / 4 - 0.7).clip(0, 1)
        highlights = scene.gloss * scene.facing ** rng.uniform(8, 50)
        shaded = shaded + highlights * (0.5 * luma(scene.albedo) + 0.05)

    direct = shaded * light * transmission
    depth = float(water.attenuation.mean())
    scattered = rng.uniform(0, 0.7) * (1 - math.exp(-depth / 1.5))
    direct += scattered * (blurred(direct, rng.uniform(0.6, 2) * side / 128) - direct)
    # What is scattered more widely gives the veil a blush of the scene's own colours.
    blush = np.stack([smoothed(plane, 0.12) for plane in shaded * light * solid])
    direct += blush * (rng.uniform(0, 0.6) * transmission**0.6 * (1 - transmission))
    return Submerged(direct, veil, backscatter, transmission, shaded, luma(light), beams)


def _lamplight(
    rng: Generator, scene: Scene, water: Water, beams: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The lamps' light on the scene, and their glow in open water."""
    tint = _unit(colour(LAMPS[rng.integers(len(LAMPS))]) * jitter(rng, 0.06))
    near = float(np.quantile(scene.range[::4, ::4], 0.15).clip(0.5, 2))
    fall_off = (near / scene.range).clip(0, 1.5) ** rng.uniform(0.7, 2)
    # On its way out the light is filtered as well.
    relative = water.attenuation - water.attenuation.min()
    filtered = np.exp(-rng.uniform(0.3, 1) * relative * np.minimum(scene.range, 4))
    tint = tint * water.hue ** (rng.uniform(0, 0.7) ** 2)
    light = tint * filtered * (beams * fall_off)
    level = cv2.resize(luma(light), (16, 16), interpolation=cv2.INTER_AREA)
    light /= max(float(np.quantile(level, 0.85)), 0.03)
    murk = min(float(water.attenuation.mean()), 1)
    hue = tint * water.hue ** rng.uniform(0.1, 0.9)
    if chance(rng, 0.45):  # fine silt scatters blue, most of all at the beam's edge
        blue, scattered = colour((1.7, 1, 0.9)), rng.uniform(0, 1.2)
        hue = hue * blue ** (rng.uniform(0.5, 3) * (1.05 - beams) + scattered / 2)
        light *= _unit(blue ** -rng.uniform(0, scattered))  # and so leaves the surfaces yellow
    glow = _unit(hue) * beams ** rng.uniform(0.3, 1) * (murk * log_uniform(rng, 0.2, 2.2))
    if chance(rng, 0.4):  # wisps of silt, and the lamps' reflections in the dome
        glow *= np.exp(log_uniform(rng, 0.01, 0.07) * clouds(rng, len(beams), 6, 3))
    return light, glow


def _beams(rng: Generator, side: int) -> np.ndarray:
    """The pattern of one or two lamps, 1 at its brightest."""
    x, y = coordinates(side)
    pattern = np.full((side, side), log_uniform(rng, 0.003, 0.15), np.float32)
    for _ in range(rng.integers(1, 3)):
        across, down = (log_uniform(rng, 0.55, 1.8) * rng.uniform(0.8, 1.25) for _ in "xy")
        away = ((x - rng.normal(0, 0.45)) / across) ** 2 + ((y - rng.normal(0, 0.5)) / down) ** 2
        pattern += (1 + away) ** -rng.uniform(1.5, 4)
    return pattern / pattern.max()


def _unit(light: np.ndarray) -> np.ndarray:
    return light / luma(light)
