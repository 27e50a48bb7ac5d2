"""The small copies of a frame that estimates are made from."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch

from uw_enhance_ros.grid.devices import one_thread
from uw_enhance_ros.grid.rendering import knees
from uw_enhance_ros.pipeline.borders import picture_area
from uw_enhance_ros.settings import Region

SAMPLE = 256
CHEQUERS = (np.indices((SAMPLE, SAMPLE)).sum(0) % 2 * 255).astype(np.uint8)
GLARE = 240
"""A pixel this bright in every channel is a lamp or a caption, and says nothing of the water."""


class View:
    """A frame's picture, without its black bars, sampled to SAMPLE×SAMPLE."""

    def __init__(self, frame: np.ndarray, ignore: Sequence[Region] = ()) -> None:
        """`frame` is H×W×3 uint8 BGR. No reference to it is kept."""
        self.shape: tuple[int, int] = frame.shape[0], frame.shape[1]
        self.area = picture_area(frame)
        # Averaging every pixel would cost more than the rest of the frame path together.
        self.sample = cv2.resize(self.area.of(frame), (SAMPLE, SAMPLE))
        self.ignored = self._mask(ignore) if ignore else None
        """SAMPLE×SAMPLE uint8, 255 inside `ignore`."""
        self.hidden: np.ndarray = cv2.inRange(self.sample, (GLARE,) * 3, (255,) * 3)
        """The same, with glare too."""
        if self.ignored is not None:
            self.hidden = cv2.bitwise_or(self.hidden, self.ignored)

    def thumbnail(self, side: int) -> np.ndarray:
        """side×side×3 float32 BGR in [0, 1], with hidden parts filled from around them."""
        small = cv2.resize(self.sample, (side, side), interpolation=cv2.INTER_AREA)
        thumbnail = small * np.float32(1 / 255)
        if not cv2.countNonZero(self.hidden):
            return thumbnail
        hidden = cv2.resize(self.hidden, (side, side), interpolation=cv2.INTER_AREA)
        weight = np.maximum(1 - hidden * np.float32(4 / 255), 0)
        if not weight.any():
            return thumbnail
        # Premultiplied colour and its weight; each term takes over where the last has nothing.
        seen = cv2.merge([*(plane * weight for plane in cv2.split(thumbnail)), weight])
        near = cv2.blur(seen, (side // 8 + 1,) * 2)
        around = cv2.add(near, tuple(1e-2 * total for total in cv2.mean(seen)))
        *colour, share = cv2.split(around)
        fill = (1 - weight) / share
        return cv2.merge([c * fill + s for c, s in zip(colour, cv2.split(seen), strict=False)])

    def knees(self) -> np.ndarray:
        """2×GRID×GRID intercepts of the roll-off."""
        levels = cv2.cvtColor(self.sample, cv2.COLOR_BGR2GRAY)
        if self.ignored is not None:  # anything may be in there, from black to white
            cv2.copyTo(CHEQUERS, self.ignored, levels)
        with one_thread():
            return knees(torch.from_numpy(levels)[None, None], 255)[0].numpy()

    def _mask(self, regions: Sequence[Region]) -> np.ndarray:
        mask = np.zeros((SAMPLE, SAMPLE), np.uint8)
        for x, y, width, height in regions:
            rows, columns = self.shape if max(x, y, width, height) <= 1 else (1, 1)
            mask[
                _span(y * rows - self.area.top, height * rows, self.area.height),
                _span(x * columns - self.area.left, width * columns, self.area.width),
            ] = 255
        return mask


def _span(start: float, length: float, size: int) -> slice:
    """The samples that any of these pixels can reach."""
    first, last = (min(max(p * SAMPLE / size, 0), SAMPLE) for p in (start - 1, start + length + 1))
    return slice(math.floor(first), math.ceil(last))
