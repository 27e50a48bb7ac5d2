"""A real site's open water, put in the place of the simulator's own."""

import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation.draws import GAMMA, blurred, colour, jitter, luma
from uw_enhance_ros.simulation.water import Water

GLOW_SIGMA = 4.0
"""Pixels. What is smoother is the water's glow; the rest is particles, noise and compression."""


class Patch:
    """A square of a thumbnail that shows only water."""

    def __init__(self, levels: np.ndarray) -> None:
        """`levels` is 3×P×P float32 BGR in [0, 1]."""
        self._colour = colour(np.median(levels, (1, 2)))
        self.level = float(luma(self._colour).mean())
        self._grain = levels - blurred(levels, GLOW_SIGMA)
        self._grain -= colour(np.median(self._grain, (1, 2)))

    def water(self, rng: Generator, like: Water) -> Water:
        """`like`, in this water's colour."""
        hue = (self._colour + 0.03) ** GAMMA * jitter(rng, 0.05)
        hue /= luma(hue)
        daylight = hue ** rng.uniform(0.3, 1)
        spectrum = (hue / hue.max()) ** -rng.uniform(0.1, 0.35)  # what is lost is missing from it
        attenuation = like.attenuation.mean() * spectrum / spectrum.mean()
        return Water(hue, attenuation, daylight / luma(daylight), like.lamps)

    def grain(self, rng: Generator, side: int) -> np.ndarray:
        """3×side×side levels to add, pieced together from turned copies."""
        count = side // self._grain.shape[1] + 2
        pieces = [
            [np.rot90(self._grain, int(rng.integers(4)), (1, 2)) for _ in range(count)]
            for _ in range(count)
        ]
        top, left = rng.integers(self._grain.shape[1], size=2)
        return np.block(pieces)[:, top : top + side, left : left + side] * rng.uniform(0.7, 1.4)
