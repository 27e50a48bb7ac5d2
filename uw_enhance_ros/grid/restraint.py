"""Holding high gains to where they show something."""

from typing import NamedTuple

import cv2
import numpy as np

from uw_enhance_ros.grid.area import halved
from uw_enhance_ros.grid.correction import GRID, TO_YUV

HEADROOM, LEAST_GAIN = 0.8, 1.8
"""The level that a bright subject is kept under, as long as that leaves this much gain. Past the
shoulder it would have none."""
BRIGHT, BRIGHTENING_UNDONE = 0.7, 0.8
"""A cell that is lifted past this level loses most of that lift, which would only flatten it."""
BLOTCH, BLOTCH_GAIN = (1 / 255, 3 / 255), 2.5
"""Video keeps colour in steps of a level or two, which this gain leaves under notice."""
MOST_NOISE, NOISY_GAIN = 1 / 255, 3.0
"""Gain stops where noise would come out at this size, but not under this gain."""
MOST_MIXED = 1.0
"""Levels of luminance for each level of colour."""
ROUNDING = 0.15 / 255
"""What whole levels leave between a thumbnail's pixels. No contrast under this is real."""
_APART = np.subtract.outer(*[np.arange(GRID, dtype=np.float32)] * 2)
BROAD = 4.0
"""Cells. What changes more slowly than this is the water's and the lamps', not a thing's."""
BROADLY = np.exp(-np.square(_APART / BROAD) / 2)
"""On both sides of a grid's plane, it blurs by that much."""
BROADLY /= BROADLY.sum(1, keepdims=True)
_TO_YUV = TO_YUV.numpy()


class Fine(NamedTuple):
    """What a thumbnail is too small to show, for each cell. By default there is none."""

    toe: np.ndarray | float = -1.0
    """The intercept of that knee, which the darkest speck sets."""
    grain: np.ndarray | float = 0.0
    """The mean size of the finest detail, of 1."""


def worthwhile(
    row: np.ndarray, thumbnail: np.ndarray, colours: np.ndarray, fine: Fine
) -> np.ndarray:
    """A GRID×GRID×4 luminance row, with less gain on noise and beside a bright subject.

    `colours` is the thumbnail's mean in each cell.
    """
    side = len(thumbnail) // GRID
    levels, middle = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (thumbnail, colours))
    brightest = cv2.dilate(levels, np.ones((2 * side, 2 * side), np.uint8))
    above = brightest[side // 2 :: side, side // 2 :: side] - middle + 1e-3
    linear = np.einsum("yxc,yxc->yx", row[..., :3], colours)
    slope, mean = np.maximum(row[..., 0] + row[..., 1] + row[..., 2], 1), linear + row[..., 3]

    mean -= BRIGHTENING_UNDONE * np.maximum(mean - np.maximum(middle, BRIGHT), 0)
    # Near anything dark the toe stops the picture from being darkened, which would leave patches.
    mean += BROADLY @ np.maximum(middle + fine.toe - mean, 0) @ BROADLY.T
    for_subject = np.maximum((HEADROOM - mean) / above, LEAST_GAIN)
    most = np.minimum(for_subject, _for_noise(levels, fine))
    share = np.minimum(most / slope, 1)
    row = row * share[..., None]
    row[..., 3] = mean - linear * share
    return row


def _for_noise(levels: np.ndarray, fine: Fine) -> np.ndarray:
    """The most gain. A surface has as much detail in a coarse octave as in the finest, so what the
    finest has beyond that is noise."""
    levels = cv2.resize(levels, (2 * GRID, 2 * GRID), interpolation=cv2.INTER_AREA)
    coarse = cv2.blur(halved(cv2.absdiff(levels, cv2.blur(levels, (3, 3)))), (3, 3))
    noise = np.sqrt(np.maximum(np.square(fine.grain) - np.square(coarse), 1e-12))
    return 1 / cv2.blur(np.minimum(noise / MOST_NOISE, 1 / NOISY_GAIN), (3, 3))


def unmixed(row: np.ndarray, mean: np.ndarray, thumbnail: np.ndarray) -> np.ndarray:
    """The 4×cells luminance row, drawing little on colour, whose blocks it would otherwise show.

    As far as colour follows luminance in the frame, the contrast that it gave comes from the slope.
    """
    steps = (thumbnail[2:] - thumbnail[:-2]).reshape(-1, 3)
    own, *shared = _TO_YUV @ (steps.T @ (steps @ _TO_YUV[0]))
    excess = row[1:3] - row[1:3].clip(-MOST_MIXED, MOST_MIXED)
    change = np.vstack([np.dot(shared, excess) / (own + len(steps) * ROUNDING**2), -excess])
    return row + np.vstack([change, -(change * mean).sum(0)])


def colour_gain(rows: np.ndarray) -> np.ndarray:
    """Each cell's gain on colour differences, from the colour rows with or without offsets."""
    return np.sqrt(np.square(rows[:, 1:3]).sum((0, 1)) / 2 + 1e-6)


def muted(rows: np.ndarray, mean: np.ndarray, most: float) -> np.ndarray:
    """The 2×4×cells colour rows with their gain held down, within cells and between them.

    It reaches `most` only near a thing whose colour stands out from what compression leaves.
    """
    gain, colour = colour_gain(rows), cv2.merge(list(mean[1:].reshape(2, GRID, GRID)))
    # Not by cv2.magnitude, which would make an output's bytes differ from run to run.
    own = np.linalg.norm(colour - cv2.blur(colour, (3, 3)), axis=2)
    nearby = cv2.blur(cv2.dilate(own, np.ones((3, 3), np.uint8)), (3, 3)).ravel()
    share = np.minimum(np.interp(nearby, BLOTCH, (BLOTCH_GAIN, most)).astype(np.float32) / gain, 1)
    output = (rows[:, :3] * mean).sum(1) + rows[:, 3]
    muted = rows * share
    muted[:, 3] += (1 - share) * (output @ gain / gain.sum())[:, None]
    return muted
