"""A surface's texture, told from noise and marine snow by its statistics.

A surface has about as much detail in each octave, and as much shadow as highlight. Noise halves
from each octave to the next. Snow only adds light, and its detail peaks at the particles' size.
"""

from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.quality.picture import GatePicture

WINDOW = 13
"""Cells a side over which the statistics settle to within about a third of `SNOWY`."""
NOISE_LEFT = 0.62
"""What an octave of noise leaves in the next: a half, and more once it has been compressed."""
MOST_NOISE = 1.1
"""Levels in the first octave, from a deviation of about 8 at 720p. Any more is the scene's."""
BRIGHT_WEIGHT = 20
"""Puts the excess of dark pixels, which is 3 to 8 % in snow, on the scale of its peak."""
FALL = 0.4
"""The logarithm by which snow's detail falls into the last octave; no more than this counts."""
PEAK_WEIGHT = (0.8, 2), (1, 0.25)
"""By levels of detail. Gravel and barnacles have one size too; snow that is as strong as they are
shows as separate bright spots, so there the peak need not decide."""
SNOWY = 0.85
"""Halfway between the `snowiness` of seabeds and hulls, 0 to 0.5, and of snow, 1 to 3."""


class Texture(NamedTuple):
    """Maps with one value a cell. Sizes are in levels."""

    fine: np.ndarray
    """The usual size of the second octave's detail, noise included."""
    detail: np.ndarray
    """The size of the detail that is in both middle octaves, net of noise."""
    coarse: np.ndarray
    """The usual size of the last octave's detail."""
    peak: np.ndarray
    """The logarithm of the middle octaves' detail over the outer ones'."""
    bright: np.ndarray
    """How far the detail is made of bright spots on a darker ground; negative for dark spots."""

    @property
    def snowiness(self) -> np.ndarray:
        return self.peak + self.bright


def texture(picture: GatePicture) -> Texture:
    # Means of roots, and medians of those, so that one shell, fish or streak decides nothing.
    roots = [picture.cells(np.sqrt(np.abs(octave))) for octave in picture.octaves]
    near = [cv2.blur(cv2.medianBlur(r * picture.seen_cells, 5), (3, 3)) ** 2 for r in roots]
    wide = [2 * np.log(np.maximum(picture.around(root, WINDOW), 1e-3)) for root in roots]
    ripples = picture.half - cv2.blur(picture.half, (7, 7))
    dark = (ripples <= cv2.blur(ripples, (11, 11))).astype(np.float32)
    hump = np.maximum(wide[1] + wide[2] - wide[0] - wide[3], 0)  # noise lowers it, snow or not
    fall = np.clip(wide[2] - wide[3], -FALL, FALL)
    return Texture(
        fine=near[1],
        detail=np.minimum(net_of_noise(near, 1), net_of_noise(near, 2)),
        coarse=near[3],
        peak=(hump + fall) * np.interp(near[1], *PEAK_WEIGHT),
        bright=BRIGHT_WEIGHT * (picture.around(picture.cells(dark), WINDOW) - 0.5),
    )


def net_of_noise(sizes: list[np.ndarray], octave: int) -> np.ndarray:
    """One of the octaves' sizes, less what it would be if the one before it were all noise."""
    noise = NOISE_LEFT * np.minimum(sizes[octave - 1], MOST_NOISE / 2 ** (octave - 1))
    return np.sqrt(np.maximum(sizes[octave] ** 2 - noise**2, 0))
