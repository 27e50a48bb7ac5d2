"""A generated flyover: along a pipeline on the seabed, through water of known range."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from uw_enhance_ros.simulation import scenes, textures
from uw_enhance_ros.simulation.water import Water, submerge

REPEAT = 3.0
"""Metres after which seabed and pipe look the same again, so that the pass can loop."""


class Flyover:
    """`frames` frames that cover REPEAT metres. The geometry is the same in all of them."""

    def __init__(self, width: int, height: int, frames: int, seed: int = 3) -> None:
        rng = np.random.default_rng(seed)
        rays = scenes.camera_rays(height, width, pitch=0.55, yaw=-0.3)
        seabed = scenes.floor(rays, 1.1, REPEAT)
        beside_pipe = (seabed.u * REPEAT + 0.6) / 0.36
        seabed = seabed._replace(shade=1 - 0.6 * np.exp(-(beside_pipe**4)))
        plate = textures.steel(rng, 1024, textures.PAINTS[2])
        self._shapes = [
            (seabed, textures.seabed(rng, 1024)),
            (scenes.pipe(rays, -0.55, 0.88, 0.25, REPEAT / 2), plate),
        ]
        self._frames, self._seed = frames, seed
        self.range = self._scene(0).range
        """H×W float32, metres."""

    def __iter__(self) -> Iterator[np.ndarray]:
        """H×W×3 uint8 BGR frames."""
        colours = torch.tensor([(0.42, 0.36, 0.62), (0.47, 0.5, 0.16), (0.85, 0.95, 0.62)])
        attenuation, veil, tint = colours[:, None, :, None, None]
        water = Water(attenuation, veil, tint, torch.ones(1, 1, 1, 1))
        ranges = torch.from_numpy(self.range)[None, None]
        # The image is linear in the scene, so two renderings give the water for every frame.
        black, white = (
            submerge(torch.full((1, 3, 1, 1), level), ranges, water).image[0].permute(1, 2, 0) * 255
            for level in (0.0, 1.0)
        )
        gain, offset = (white - black).contiguous().numpy(), black.contiguous().numpy()
        rng = np.random.default_rng(self._seed)
        noise = rng.standard_normal((2 * len(gain), *gain.shape[1:]), np.float32)
        for index in range(self._frames):
            clear = self._scene(index / self._frames).clear
            grain = noise[rng.integers(len(gain)) :][: len(gain)]
            yield cv2.convertScaleAbs(clear * gain + offset + grain)

    def _scene(self, progress: float) -> scenes.Scene:
        return scenes.compose(
            [
                (surface, scenes.paint(surface, texture, progress * repeats))
                for (surface, texture), repeats in zip(self._shapes, (1, 2), strict=True)
            ]
        )
