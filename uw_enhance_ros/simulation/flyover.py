"""A generated flyover: along a pipeline on the seabed, through water of known range."""

from collections.abc import Iterator

import cv2
import numpy as np

from uw_enhance_ros.simulation import shapes, textures

REPEAT = 3.0
"""Metres after which seabed and pipe look the same again, so that the pass can loop."""
ATTENUATION, VEIL, DAYLIGHT = np.array(
    [(0.42, 0.36, 0.62), (0.47, 0.5, 0.16), (0.85, 0.95, 0.62)], np.float32
)
"""Of green coastal water, in levels of blue, green and red; the first for each metre."""
PIPE = (-0.55, 0.88, 0.0)
PIPE_RADIUS, ALTITUDE = 0.25, 1.1


class Flyover:
    """`frames` frames that cover REPEAT metres. The geometry is the same in all of them."""

    def __init__(self, width: int, height: int, frames: int, seed: int = 3) -> None:
        rng = np.random.default_rng(seed)
        rays = shapes.camera_rays((width, height), (0.55, 0, -0.3), 0.8, width / height)
        seabed = shapes.plate(rays, np.array([0, ALTITUDE, 0]), np.array([0.0, 1, 0]))
        pipe = shapes.cylinder(rays, np.array(PIPE), np.array([0.0, 0, 1]), PIPE_RADIUS)
        self._on_pipe = pipe.range < seabed.range
        self.range = np.minimum(pipe.range, seabed.range)
        """H×W float32, metres."""
        x, _, z = rays * self.range
        self._paint = textures.steel(rng, 1024, textures.PAINTS[2]), pipe.u, REPEAT / 2
        self._sand = textures.seabed(rng, 1024), x, REPEAT
        self._along = z
        shadow = 1 - 0.6 * np.exp(-np.square(np.square((x + 0.6) / 0.36)))
        self._shade = np.where(self._on_pipe, (0.65 - 0.4 * pipe.normal[1]).clip(0.25), shadow)
        self._frames, self._seed = frames, seed

    def __iter__(self) -> Iterator[np.ndarray]:
        """H×W×3 uint8 BGR frames."""
        transmission = np.exp(-ATTENUATION * self.range[..., None])
        gain = 255 * DAYLIGHT * transmission * self._shade[..., None]
        veil = 255 * VEIL * (1 - transmission)
        rng = np.random.default_rng(self._seed)
        noise = rng.standard_normal((2 * len(gain), *gain.shape[1:]), np.float32)
        for index in range(self._frames):
            advance = REPEAT * index / self._frames
            paint, sand = self._seen(*self._paint, advance), self._seen(*self._sand, advance)
            clear = cv2.copyTo(paint, self._on_pipe.view(np.uint8), sand)
            grain = noise[rng.integers(len(gain)) :][: len(gain)]
            yield cv2.convertScaleAbs(clear * gain + veil + grain)

    def _seen(
        self, texture: np.ndarray, across: np.ndarray, repeat: float, advance: float
    ) -> np.ndarray:
        u, v = (c / repeat % 1 * len(texture) for c in (across, self._along + advance))
        return cv2.remap(texture, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
