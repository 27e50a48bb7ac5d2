"""Generated surfaces: seabed, reef and steel. Each is S×S×3 float32 BGR in [0, 1], and tiles."""

import cv2
import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation.draws import chance, log_uniform

SAND, SILT, ROCK = (0.52, 0.62, 0.68), (0.42, 0.46, 0.48), (0.36, 0.39, 0.42)
RUST, ZINC = (0.13, 0.27, 0.52), (0.74, 0.74, 0.72)
GROWTH = ((0.18, 0.36, 0.33), (0.2, 0.33, 0.42), (0.68, 0.74, 0.77), (0.3, 0.3, 0.5))
PAINTS = (
    (0.5, 0.5, 0.5),
    (0.35, 0.35, 0.35),
    (0.72, 0.72, 0.72),
    (0.2, 0.2, 0.2),
    (0.22, 0.25, 0.55),  # antifouling red
    (0.3, 0.48, 0.6),  # bronze
    (0.2, 0.62, 0.75),  # subsea yellow
)


def fractal(rng: Generator, side: int, slope: float) -> np.ndarray:
    """side×side noise of unit deviation whose amplitude falls as frequency to the `slope`."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) * side
    spectrum = np.fft.rfft2(rng.standard_normal((side, side))) / (frequency + 2) ** slope
    noise = np.fft.irfft2(spectrum, (side, side))
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)


def seabed(rng: Generator, side: int) -> np.ndarray:
    """Sand or silt, with ripples, stones and shells."""
    surface = _mottled(rng, side, (SAND, SILT, ROCK)[rng.integers(3)], rng.uniform(0.06, 0.25))
    phase = np.linspace(0, 2 * np.pi * rng.integers(8, 30), side, endpoint=False, dtype=np.float32)
    surface *= 1 + rng.uniform(0, 0.14) * np.sin(phase + 2.5 * fractal(rng, side, 2.6))[..., None]
    _scatter(rng, surface, (ROCK, ROCK, SAND, *GROWTH), int(rng.uniform(10, 400)), 0.02)
    return surface.clip(0, 1)


def reef(rng: Generator, side: int) -> np.ndarray:
    """Rock under overlapping growth of all sizes, with dark gaps."""
    surface = _mottled(rng, side, ROCK, 0.3)
    bright = [tuple(rng.uniform(0.15, 0.85, 3)) for _ in range(2)]
    _scatter(rng, surface, (ROCK, SAND, SILT, *GROWTH, *bright), 700, 0.09)
    surface *= np.exp(rng.uniform(0.15, 0.45) * fractal(rng, side, 1.2))[..., None]
    return surface.clip(0, 1)


def steel(rng: Generator, side: int, paint: tuple[float, ...] | None = None) -> np.ndarray:
    """Painted plate with welds, anodes, rust, growth and cracks."""
    paint = paint or PAINTS[rng.integers(len(PAINTS))]
    surface = _mottled(rng, side, paint, rng.uniform(0.03, 0.16))
    weld = _weld(rng, surface)
    for colour in (RUST, *(GROWTH[i] for i in rng.integers(len(GROWTH), size=2))):
        cover = (3 * (fractal(rng, side, 1.3) - rng.uniform(0.4, 2.6))).clip(0, 1)[..., None]
        surface += cover * (_mottled(rng, side, colour, 0.3) - surface)
    for x, y in rng.integers(side * 4 // 5, size=(rng.integers(3), 2)):
        surface[y + weld : y + side // 16 + 2 * weld, x + weld : x + side // 6 + weld] *= 0.4
        surface[y : y + side // 16, x : x + side // 6] = np.multiply(ZINC, rng.uniform(0.8, 1.2))
    for _ in range(rng.integers(3)):
        steps = rng.normal(rng.normal(0, 1, 2), 1, (12, 2)) * side / 120
        crack = (rng.uniform(0, side, 2) + steps.cumsum(0)).astype(np.int32)
        cv2.polylines(surface, [crack], False, tuple(0.4 * c for c in paint), max(side // 500, 1))
    _scatter(rng, surface, GROWTH, int(rng.uniform(0, 13) ** 2), 0.008)
    return surface.clip(0, 1)


def marked(rng: Generator, side: int) -> np.ndarray:
    """Fresh paint, a liner or tiles: smooth, but for lines, lettering and a few marks."""
    pale = rng.uniform(0.55, 0.85) * np.exp(rng.normal(0, 0.04, 3))
    paint = tuple(pale) if chance(rng, 0.6) else PAINTS[rng.integers(len(PAINTS))]
    surface = _mottled(rng, side, paint, log_uniform(rng, 0.003, 0.04))
    ink = rng.uniform(0.05, 0.45) if paint[1] > 0.45 else rng.uniform(0.6, 0.9)
    for lines in (surface, surface.swapaxes(0, 1)):
        gap, width = (
            round(side / log_uniform(rng, 1, 10)),
            round(side * log_uniform(rng, 0.005, 0.03)),
        )
        lines[(np.arange(side) + rng.integers(gap)) % gap < width] = ink * rng.uniform(0.8, 1.2)
    for place in rng.integers(side, size=(rng.integers(5), 2)).tolist():
        text, size = str(rng.integers(99)), rng.uniform(0.3, 1) * side / 256
        letters = np.zeros((side, side), np.uint8)
        cv2.putText(letters, text, place, cv2.FONT_HERSHEY_DUPLEX, size, (255,), 2)
        surface[letters > 127] = ink * np.exp(rng.normal(0, 0.5, 3))
    return surface.clip(0, 1)


def plated(rng: Generator, surface: np.ndarray) -> np.ndarray:
    """As a hull: with seams, streaks that have run down it, slime, and the shade of its curve."""
    side = len(surface)

    def streaks(along: int, across: int) -> np.ndarray:
        noise = rng.standard_normal((along, across), np.float32)
        return cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)[..., None]

    runs = streaks(5, 60) * streaks(4, 6).clip(0) + streaks(20, 128) / 2
    surface = surface * np.exp(log_uniform(rng, 0.01, 0.12) * runs)
    chalk = (rng.uniform(0, 0.25) * (streaks(4, 4) + runs / 2 - 0.3)).clip(0, 0.7)
    surface += chalk * (np.float32(rng.uniform(0.3, 0.75)) - surface)
    surface *= np.exp(rng.uniform(0, 0.3) * streaks(int(rng.integers(2, 6)), 2))
    _weld(rng, surface)
    if chance(rng, 0.3):  # black paint at the waterline, or the shadow of a bilge keel
        edge = np.linspace(0, 1, side, dtype=np.float32) - rng.uniform(0.5, 0.8)
        surface *= (
            1 - rng.uniform(0.4, 0.85) * (edge * log_uniform(rng, 3, 100)).clip(0, 1)[:, None, None]
        )
    return surface if chance(rng, 0.5) else surface.swapaxes(0, 1).copy()


def _weld(rng: Generator, surface: np.ndarray) -> int:
    """Adds seams, and returns their width."""
    side = len(surface)
    weld = max(side // 100, 1)
    for axis in rng.integers(2, size=rng.integers(1, 4)):
        seam = surface.swapaxes(0, axis)[rng.integers(side - 2 * weld) :]
        seam[:weld] *= 1.25
        seam[weld : 2 * weld] *= 0.6
    return weld


def _mottled(rng: Generator, side: int, colour: tuple[float, ...], depth: float) -> np.ndarray:
    base = np.multiply(colour, np.exp(rng.normal(0, 0.04, 3) + rng.normal(0, 0.1)))
    shade = np.exp(depth * fractal(rng, side, rng.uniform(0.7, 1.4)))
    return shade[..., None] * base.astype(np.float32)


def _scatter(
    rng: Generator,
    surface: np.ndarray,
    colours: tuple[tuple[float, ...], ...],
    count: int,
    largest: float,
) -> None:
    """Ellipses with shadows, mostly small; `largest` is a share of the side."""
    side = len(surface)
    radii = np.sort(side * largest / (1 + 9 * rng.random(count) ** 0.6))[::-1]
    fills = np.array(colours)[rng.integers(len(colours), size=count)]
    fills *= np.exp(rng.normal(0, 0.25, (count, 1)))
    for radius, fill, (x, y, turn) in zip(radii, fills, rng.random((count, 3)), strict=True):
        axes = int(radius), int(radius * (0.5 + turn / 2))
        for shift, colour in ((radius / 3, fill / 4), (0, fill)):
            centre = int(x * side + shift), int(y * side + shift)
            cv2.ellipse(surface, centre, axes, 1e3 * turn, 0, 360, colour.tolist(), -1)
    surface *= 1 + 0.06 * fractal(rng, side, 0.6)[..., None]
