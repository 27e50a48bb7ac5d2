"""Telling a camera that repeats one picture from a live one on a still scene.

A live sensor's noise changes most of the frame, most of the time. A frozen picture, once it has
been compressed, changes a little everywhere at each key frame, and hardly at all in between.
"""

from collections import deque

import cv2
import numpy as np

from uw_enhance_ros.pipeline.sampling import SAMPLE
from uw_enhance_ros.quality.picture import grown, sized_like

SECONDS = 1.0
"""For which a picture must stand."""
REFINING = 2.0
"""Seconds for which an encoder may go on refining a new picture. Later changes are a live one's."""
STEP = 0.18
"""Seconds between the frames that are compared, so that the frame rate does not matter."""
BLOCK, TILE = 8, 16
"""Samples a side: of the means that show movement, and of the parts that repeat exactly."""
REQUANTISED = 6
"""Levels. A key frame moves a block's mean by up to about 4, even when it is coarse."""
TOUCHED_UP = 10
"""Levels by which an encoder still corrects single pixels between key frames."""
REPEATED = 0.75
"""The share of tiles. Encoders touch up to a fifth of a frozen picture's, and half a live one's."""
CLOCK_ROWS = SAMPLE // 5
"""At the top and at the bottom, where a recorder's clock may run even if it is not read as text."""
CLOCK_SHARE = 0.06
"""Of the frame: the most that changing digits cover."""


class FreezeDetector:
    def __init__(self) -> None:
        self._standing: np.ndarray | None = None
        """The means of the picture's blocks when it last moved."""
        self._since = 0.0
        self.alive = 0.0
        """When the picture last moved, or showed a live sensor's noise: where a freeze starts."""
        self._overlaid: np.ndarray = np.zeros((SAMPLE, SAMPLE), np.uint8)
        self._text: tuple[np.ndarray | None, np.ndarray] = None, self._overlaid
        """The last mask of captions, as given and as used."""
        self._last = (0.0, self._overlaid)
        self._repeats: deque[tuple[float, bool]] = deque()
        self._frozen = False

    def __call__(self, levels: np.ndarray, overlaid: np.ndarray | None, time: float) -> bool:
        """`levels` is a View's sample in grey, and `overlaid` masks captions, at any size. `time`
        is in seconds, and never goes back."""
        if overlaid is not self._text[0]:
            mask = np.zeros_like(levels) if overlaid is None else sized_like(overlaid, levels)
            self._text = overlaid, grown(mask, 4)
        text, blocks = self._text[1], _means(_means(levels, 2).astype(np.float32), BLOCK)
        if self._standing is None or _moved(blocks - self._standing, self._overlaid | text):
            self._standing, self._since, self._overlaid = blocks, time, text
            self._last, self._frozen, self.alive = (time, levels), False, time
            self._repeats.clear()
        elif time - self._last[0] >= STEP:
            is_repeated = _repeated(self._last[1], levels, self._overlaid | text)
            self._repeats.append((time, is_repeated))
            self._last = time, levels
            if not (is_repeated or self._frozen) and time - self._since > REFINING:
                self.alive = time
            while self._repeats[0][0] <= time - SECONDS:
                self._repeats.popleft()
        if time - self._since >= SECONDS:
            share = np.mean([repeated for _, repeated in self._repeats])
            # Once frozen, it stays so through a key frame and the touching up that follows.
            self._frozen = bool(share > (0.25 if self._frozen else 0.5))
        return self._frozen


def _moved(change: np.ndarray, text: np.ndarray) -> bool:
    moved = np.abs(change) > REQUANTISED
    count = np.count_nonzero(moved)
    return bool(count > CLOCK_SHARE * moved.size or (count and (moved & _scene(text, BLOCK)).any()))


def _repeated(before: np.ndarray, after: np.ndarray, text: np.ndarray) -> bool:
    change, scene = _greatest(cv2.absdiff(before, after)), _scene(text, TILE)
    if not scene.any():
        return bool((change == 0).mean() >= 1 - 2 * CLOCK_SHARE)
    # Black water and clipped highlights repeat in a live picture too.
    shaded = scene & (_greatest(after) - ~_greatest(~after) > 2)
    judged = change[shaded if shaded.any() else scene]
    return bool((judged == 0).mean() >= REPEATED and change[scene].max() <= TOUCHED_UP)


def _scene(text: np.ndarray, side: int) -> np.ndarray:
    """Which squares of `side` samples no clock can be in."""
    clear = _means(text, side) == 0
    clear[: CLOCK_ROWS // side] = clear[-(CLOCK_ROWS // side) :] = False
    return clear


def _means(values: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(values, (SAMPLE // side,) * 2, interpolation=cv2.INTER_AREA)


def _greatest(values: np.ndarray) -> np.ndarray:
    """In each tile."""
    return cv2.dilate(values, np.ones((TILE, TILE), np.uint8), anchor=(0, 0))[::TILE, ::TILE]
