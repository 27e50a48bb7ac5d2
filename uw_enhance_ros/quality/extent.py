"""Where in a frame a surface can be made out: along outlines, and on texture that is not snow."""

from typing import NamedTuple

import numpy as np

from uw_enhance_ros.quality.outlines import outlines
from uw_enhance_ros.quality.persistence import Match, Persistence
from uw_enhance_ros.quality.picture import GatePicture
from uw_enhance_ros.quality.texture import SNOWY, Texture, texture

FAINTEST = 0.17
"""Levels of texture. Compressed noise in open water leaves up to about 0.12."""
TERRACE_DETAIL = 0.08
"""The texture that compression's terraces leave, for each level of their height."""
LEAST_TEXTURE = 0.06
"""The share of the frame that texture must cover; statistics this local agree by chance."""
LEAST_GRAIN = 0.3
"""The same for grain that only its staying put speaks for."""
PLAINLY_OUTLINED = 0.1
"""The share of the frame from which outlines leave no doubt for an earlier frame to settle."""
STAYS, GOES = 0.7, 0.25
"""Correlations with an earlier frame. Over a fifth of a second snow gives under 0.4."""
SHAPES, SHAPES_SHARE = 0.45, 0.3
"""Levels of coarse detail, and the share of the frame, that are more than water and a few fish."""


class Extent(NamedTuple):
    found: np.ndarray
    """Whether each cell shows a surface."""
    empty: bool
    """There is only water: not even shapes too soft to make out."""
    steady: float
    """Levels of fine detail there that an earlier frame has too, and so is not noise."""


def find_extent(picture: GatePicture, persistence: Persistence) -> Extent:
    grain, outlined = texture(picture), outlines(picture)
    match = persistence.match() if picture.share(outlined) < PLAINLY_OUTLINED else None
    found = (outlined | _textured(picture, grain, match)) & picture.seen_cells
    if not found.any():
        return Extent(found, not _glimpsed(picture, grain), 0)
    steady = 0 if match is None else (grain.fine * match.correlation)[found].mean()
    return Extent(found, False, float(steady))


def _textured(picture: GatePicture, grain: Texture, match: Match | None) -> np.ndarray:
    floor = np.maximum(TERRACE_DETAIL * picture.terraces, FAINTEST)
    found = (grain.detail > floor) & (grain.snowiness < SNOWY)
    if match is not None:
        # Time settles what a still leaves in doubt. It does not overrule a plain case, since a
        # fast turn loses any match, and snow can hang still before a hovering vehicle.
        plain = (grain.detail > 3 * floor) & (grain.snowiness < SNOWY / 2)
        found &= plain | (match.correlation > GOES)
        # Faint grain that does not move may be the sensor's, or noise that a codec holds.
        real = grain.fine > np.where(match.travel > 2, floor, 3 * floor)
        # Snow too moves as one piece while the vehicle only turns, so it must not look like snow.
        kept = found | ((match.correlation > STAYS) & real & (grain.snowiness < 1.5 * SNOWY))
        if picture.share(found) >= LEAST_TEXTURE or picture.share(kept) >= LEAST_GRAIN:
            return kept
    return found & (picture.share(found) >= LEAST_TEXTURE)


def _glimpsed(picture: GatePicture, grain: Texture) -> bool:
    """Whether there is more than water: soft shapes, or a patch of texture too small to count."""
    shapes = (grain.coarse > SHAPES) & (grain.bright < SNOWY / 2)
    water = np.percentile(grain.fine[picture.seen_cells], 25)
    patch = (grain.fine > max(3 * water, FAINTEST)) & (grain.snowiness < SNOWY / 2)
    return picture.share(shapes) >= SHAPES_SHARE or picture.share(patch) >= LEAST_TEXTURE / 2
