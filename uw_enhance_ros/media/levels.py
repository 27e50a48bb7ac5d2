"""From 16-bit words to 8-bit levels, when nothing says how many of the bits are used."""

import cv2
import numpy as np

DEPTHS = (10, 12, 14, 16)
"""The significant bits that cameras put in a 16-bit word."""
SAMPLES = 4096
"""Words of a frame that are searched for a common factor; noise ends the search in a few."""
VARIETY = 16
"""Different values that a frame needs before their common factor is more than chance."""
LEFT_ALIGNED = 16
"""The step between values when 12 bits or fewer fill the top of the word."""
GLIDE = 1.05
"""The most that a new finding dims one frame: two more bits take a second at 30 Hz."""


class Levels:
    """Scales one camera's words. What a frame has shown of their depth is kept for all later ones,
    so a dark stretch stays dark. `bit_depth`, unless 0, overrides what the data shows.
    """

    def __init__(self, bit_depth: int = 0) -> None:
        self.bit_depth = bit_depth
        self._peak = 0
        self._step = 0  # the factor common to all values; 0 until a frame has had enough variety
        self._white = 0.0
        self._mean = 0.0

    def __call__(self, words: np.ndarray) -> np.ndarray:
        """H×W or H×W×C uint16, to uint8 of the same shape."""
        white = 2**self.bit_depth - 1 if self.bit_depth else self._follow(words)
        return cv2.convertScaleAbs(words, alpha=255 / white).reshape(words.shape)

    @property
    def undecided(self) -> bool:
        """Whether it has seen words, and a brighter frame could still show more bits."""
        return bool(self._mean) and not self._peak >> 14

    def restart(self) -> None:
        """Keep what is known of the depth, and take the next frame as the first to be shown."""
        self._white = 0.0

    def _follow(self, words: np.ndarray) -> float:
        """The value that is white in this frame."""
        if self._white == 2**16 - 1 and not self.undecided:
            return self._white
        colours = words[..., :3] if words.ndim == 3 else words  # alpha may fill the word
        self._peak = max(self._peak, _peak(colours))
        sample = colours.flat[:: colours.size // SAMPLES | 1]
        values = np.unique(sample[sample <= self._peak])
        if len(values) >= VARIETY:
            self._step = int(np.gcd.reduce(values, initial=self._step))
        white, mean = 2.0 ** self._depth() - 1, float(np.median(sample)) + 1
        if self._white:
            # A stream that began dark was shown too bright. Where the scene itself brightens,
            # that hides the correction; the rest is spread over the frames that follow.
            white = min(white, self._white * GLIDE * max(mean / self._mean, 1))
        self._white, self._mean = white, mean
        return white

    def _depth(self) -> int:
        eight_bits = 255 * min(self._step, 257)  # no camera has fewer levels than that
        if self._step >= LEFT_ALIGNED and self._peak > eight_bits:
            return 16
        return next(depth for depth in DEPTHS if max(self._peak, eight_bits) < 2**depth)


def _peak(words: np.ndarray) -> int:
    """The highest value that the sensor gave, rather than a stuck pixel or an embedded counter."""
    highest = int(words.max())
    # A hot pixel or a glint saturates at the sensor's own white, which tells its depth exactly.
    if len(words) < 3 or highest in (2**depth - 1 for depth in DEPTHS[:-1]):
        return highest
    return int(np.minimum(words[2:], words[:-2]).max())  # two rows on, a mosaic's colour repeats


def float_levels(values: np.ndarray) -> np.ndarray:
    """Floats from 0 to 1, or on the scale of the integers that they were made from, to uint8."""
    values = np.nan_to_num(values.astype(np.float32), posinf=0).clip(0, 2**16 - 1)
    # Highlights overshoot white in a float picture, so it is the bulk that tells the scale.
    bulk = np.percentile(values.flat[:: values.size // SAMPLES | 1], 90)
    if bulk > 2 * 255:
        return Levels()(values.round().astype(np.uint16))
    return cv2.convertScaleAbs(values, alpha=255 if bulk <= 2 else 1).reshape(values.shape)
