"""What an ROV's camera and recorder do to the light. Pictures are 3×S×S float32 BGR."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from uw_enhance_ros.simulation.draws import (
    GAMMA,
    chance,
    clouds,
    coordinates,
    jitter,
    log_uniform,
    luma,
)


class Camera(NamedTuple):
    gain: np.ndarray
    """Exposure, white balance and vignetting; it broadcasts to the picture."""
    saturation: float
    black: float
    """The light that is shown as 0: cameras crush their shadows, and with them a weak red.
    Below 0 it is flare, or video's raised black."""
    shoulder: float
    """How far highlights are rolled off before they clip; 0 is not at all."""
    gamma: float
    """The exponent of the camera's own tone curve, beyond a display's."""

    def __call__(self, light: np.ndarray) -> np.ndarray:
        """Levels in [0, 1]."""
        light = light * self.gain
        light = self.saturation * light - ((self.saturation - 1) * luma(light) + self.black)
        light = light.clip(0)
        return displayed(light / (1 + self.shoulder * light)) ** self.gamma


def displayed(light: np.ndarray) -> np.ndarray:
    """A power law with a short linear toe, as sRGB has."""
    toe = 0.0015
    low, high = toe ** (1 / GAMMA), (1 + toe) ** (1 / GAMMA)
    return (((light.clip(0, 1) + toe) ** (1 / GAMMA) - low) / (high - low)).clip(0)


def random_camera(rng: Generator, light: np.ndarray, level: float, faithful: bool) -> Camera:
    """Exposed so that `light` comes out at about this mean level."""
    small = light[:, ::4, ::4]
    balance = jitter(rng, 0.01 if faithful else 0.035)
    if not faithful and chance(rng, 0.3):  # automatic white balance, which gets part of the way
        means = small.mean((1, 2), keepdims=True) + 1e-6
        balance *= (luma(means) / means).clip(0.4, 3) ** rng.uniform(0, 0.8)
    grey = luma(small * balance) + 1e-7
    exposure = (level / float((grey ** (1 / GAMMA)).mean())) ** GAMMA
    shoulder, gamma = 0.0, 1.0
    if chance(rng, 0.4):
        shoulder, gamma = rng.uniform(0, 0.7), log_uniform(rng, 1 if faithful else 0.8, 1.25)
        exposure /= 1 - shoulder * level**GAMMA
    darkest, brightest = map(float, np.quantile(grey, (0.02, 0.95)))
    exposure = min(exposure, rng.uniform(0.7, 1.6) / (1 - shoulder) / brightest)
    x, y = coordinates(light.shape[1])
    vignette = 1 / (1 + rng.uniform(0, 0.7) ** 2 * (x * x + y * y))
    plain = faithful or chance(rng, 0.55)
    saturation, black = (1.0, 0.0) if plain else (rng.uniform(0.95, 1.25), rng.uniform(0, 0.006))
    if not faithful and chance(rng, 0.3):
        black = -log_uniform(rng, 0.0005, 0.008)
    elif darkest < brightest / 4 and chance(rng, 0.8 if faithful else 0.3):  # automatic levels
        black = rng.uniform(0.2, 0.8) * darkest * exposure
    # A lens and its port shade colours unevenly, which a gain of 20 makes plain.
    shading = 1 + (jitter(rng, 0.025) - 1) * (x * x + y * y - 0.7)
    return Camera(balance * exposure * vignette * shading, saturation, black, shoulder, gamma)


def recorded(rng: Generator, levels: np.ndarray) -> np.ndarray:
    """S×S×3 uint8, with the noise, compression and captions that survive shrinking to S."""
    side = levels.shape[1]
    grain: np.ndarray = log_uniform(rng, 0.1, 1.3) * rng.standard_normal((side, side), np.float32)
    grain = cv2.GaussianBlur(grain, (0, 0), rng.uniform(0.3, 0.7))
    if chance(rng, 0.2):  # an analogue link, or a sensor at full gain, most of all in the dark
        hiss = cv2.blur(
            rng.standard_normal((side, side), np.float32), rng.integers(1, 4, 2).tolist()
        )
        grain += log_uniform(rng, 1, 5) * hiss * (1.1 - luma(levels)) ** rng.uniform(0, 3)
    blotches = log_uniform(rng, 0.05, 0.6) * np.stack([clouds(rng, side, 24) for _ in "bgr"])
    picture = cv2.merge(list((255 * levels + grain + blotches + 0.5).clip(0, 255).astype(np.uint8)))
    if chance(rng, 0.12):
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 98))]
        picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_COLOR)
    elif chance(rng, 0.4):  # video keeps fewer levels, which bands smooth water
        steps = cv2.convertScaleAbs(cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb), alpha=0.875)
        picture = cv2.cvtColor(cv2.convertScaleAbs(steps, alpha=1 / 0.875), cv2.COLOR_YCrCb2BGR)
    if chance(rng, 0.25):
        picture = captioned(rng, picture)
    if chance(rng, 0.08):  # a sliver of border, too thin to be taken for a bar
        np.rot90(picture, int(rng.integers(4)))[: rng.integers(1, 3)] //= 4
    return picture


def captioned(rng: Generator, picture: np.ndarray) -> np.ndarray:
    side = len(picture)
    ink = np.zeros((4 * side, 4 * side), np.uint8)
    size = rng.uniform(0.35, 0.9) * side / 128
    for _ in range(rng.integers(1, 5)):
        text = "".join(rng.choice(list("0123456789:. HDKPT"), rng.integers(5, 30)))
        place = rng.choice([0.02, rng.random()]), rng.choice([0.06, 0.97, 0.9, 0.83, rng.random()])
        origin = [int(4 * side * share) for share in place]
        cv2.putText(ink, text, origin, cv2.FONT_HERSHEY_SIMPLEX, size, (255,), 2)
    cover = cv2.resize(ink, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)
    tone = np.full_like(picture, rng.integers(200, 256))
    return cv2.blendLinear(tone, picture, cover, 1 - cover)
