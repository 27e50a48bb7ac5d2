"""How much of a frame shows a surface, and how clearly, from the camera's frames alone."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from uw_enhance_ros.quality.extent import Extent, find_extent
from uw_enhance_ros.quality.persistence import Persistence
from uw_enhance_ros.quality.picture import GatePicture
from uw_enhance_ros.quality.sharpness import Edges, edges
from uw_enhance_ros.quality.texture import net_of_noise

SEARCH_SECONDS = 0.09
"""Between searches for the surface, which moves less than a few cells in this time."""
VOTE_SECONDS = 0.5
"""Searches this recent decide whether anything is in view, so that a passing streak does not."""
HALF_VISIBLE = 0.55
"""Levels of detail at a visibility of 0.5. That puts 0.25 at 0.18 levels, which a gain of 20 lifts
to the 4 or so that the eye needs."""
BLURRED = 0.25
"""The sharpness left by a blur whose deviation is about 0.7 % of the frame's width."""
FORMLESS = 0.15
"""The sharpness of shapes with no edge at all, such as billows of silt."""
STRONG = 0.8
"""A slope, in levels a pixel. Fainter edges are seen through enough water to soften them."""
VEILED = 0.4
"""The darkest parts' level over the brightest's, from which water must be lifting the blacks."""


class Surface(NamedTuple):
    in_view: float = math.nan
    """The share of the frame where a surface can be made out."""
    visibility: float = math.nan
    """0 to 1: the strength of the detail there."""
    sharpness: float = math.nan
    blurred: bool = False
    empty: bool = False
    """There is only water: not even shapes too soft to make out."""


class SurfaceFinder:
    """Judges one unbroken run of pictures of one size."""

    def __init__(self) -> None:
        self._persistence = Persistence()
        self._searches: deque[tuple[float, Extent]] = deque()

    def __call__(self, picture: GatePicture, time: float) -> Surface:
        (found, empty, steady), strongest = self._extent(picture, time), edges(picture)
        found = found & picture.seen_cells
        if not found.any():
            # Slight blur is enough to take a texture away, where an outline would survive it.
            blurred = not empty and _blurred(picture, strongest, 1.5 * BLURRED)
            return Surface(0.0, 0.0, strongest.sharpness, blurred, empty)
        visibility = _visibility(picture, found, steady, strongest)
        blurred = _blurred(picture, strongest, BLURRED)
        return Surface(picture.share(found), visibility, strongest.sharpness, blurred)

    def _extent(self, picture: GatePicture, time: float) -> Extent:
        """The latest search's, unless most recent ones differ on whether there is any."""
        searches = self._searches
        if not searches or time - searches[-1][0] >= SEARCH_SECONDS:
            self._persistence.add(picture, time)
            searches.append((time, find_extent(picture, self._persistence)))
            while searches[0][0] < time - VOTE_SECONDS:
                searches.popleft()
        latest = searches[-1][1]
        others = [extent for _, extent in searches if extent.found.any() != latest.found.any()]
        return others[-1] if 2 * len(others) > len(searches) else latest


def _visibility(picture: GatePicture, found: np.ndarray, steady: float, strongest: Edges) -> float:
    if math.isnan(strongest.sharpness):  # flat
        return 0.0
    sizes = [picture.cells(np.abs(octave))[found].mean() for octave in picture.octaves[:3]]
    detail = max(float(net_of_noise(sizes, 1)), float(net_of_noise(sizes, 2)), steady)
    # Silt has shapes of its own, but no edges.
    detail *= np.interp(strongest.sharpness, (FORMLESS / 1.5, FORMLESS * 1.5), (0, 1))
    return float(detail / (detail + HALF_VISIBLE))


def _blurred(picture: GatePicture, strongest: Edges, least_sharpness: float) -> bool:
    """Whether the picture is soft, and the water is not to blame."""
    if strongest.sharpness < FORMLESS:
        darkest, brightest = np.percentile(picture.cells(picture.half)[picture.seen_cells], (2, 98))
        return bool(darkest < VEILED * brightest)
    return strongest.sharpness < least_sharpness and strongest.slope > STRONG
