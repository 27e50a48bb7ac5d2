"""What the `Enhancer` returns."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from uw_enhance_ros.grid.area import Area
from uw_enhance_ros.pipeline.edges import sharpened
from uw_enhance_ros.pipeline.view import View


@dataclass(frozen=True, eq=False)
class Result:
    image: np.ndarray
    """H×W×3 uint8 BGR, the caller's to keep."""
    model: str
    transmission_source: str
    """'model', or 'prior' for a model that has no transmission of its own."""
    estimate_age: float
    """Seconds between the frame that the model saw and this one."""
    cut: bool
    """Whether the frame has nothing to do with the one before, so that history should be dropped:
    a first frame, a still, another scene, lamps that switched, or a stamp that went back."""
    view: View
    small_transmission: np.ndarray

    @cached_property
    def transmission(self) -> np.ndarray:
        """H×W float32 in [0, 1]; 1 is clear, and black bars are 0."""
        return self.draw_map(np.empty(self.view.shape, np.float32))

    @cached_property
    def rmt(self) -> np.ndarray:
        """The reverse medium transmission, 1 − transmission."""
        return self.draw_map(np.empty(self.view.shape, np.float32), reverse=True)

    @cached_property
    def _map(self) -> np.ndarray:
        return sharpened(self.small_transmission, self.view)

    def map_shape(self, scale: float) -> tuple[int, int]:
        height, width = (max(round(side * scale), 1) for side in self.view.shape)
        return height, width

    def draw_map(self, out: np.ndarray, reverse: bool = False) -> np.ndarray:
        """Fill a float32 array of any size with the transmission, or with the RMT."""
        down, across = (new / old for new, old in zip(out.shape, self.view.shape, strict=True))
        top, bottom, left, right = self.view.area
        area = Area(int(top * down), 0, int(left * across), 0)
        area = area._replace(
            bottom=max(round(bottom * down), area.top + 1),
            right=max(round(right * across), area.left + 1),
        )
        area.copy_outside(np.broadcast_to(np.float32(reverse), out.shape), out)
        cv2.resize(
            1 - self._map if reverse else self._map, (area.width, area.height), dst=area.of(out)
        )
        return out
