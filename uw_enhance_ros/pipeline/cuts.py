"""The one signal on which everything that keeps history starts over."""

import cv2
import numpy as np

from uw_enhance_ros.pipeline.exposure import DARK
from uw_enhance_ros.pipeline.view import View

NEW_SCENE = 0.09
"""The cells' mean change of colour, of 1, beyond which two frames are different scenes. A moving
vehicle stays well under it, since a cell is wider than a frame's motion."""
NEW_LIGHT = 1.3
"""The factor in any channel's mean by which lamps switch. Exposure takes smaller steps."""


def is_cut(previous: View | None, view: View) -> bool:
    """Whether `view` has nothing to do with the frame before it."""
    if previous is None or view.stamp < previous.stamp:
        return True
    before, after = previous.colours + DARK, view.colours + DARK
    light = np.divide(cv2.mean(after)[:3], cv2.mean(before)[:3], dtype=np.float32)
    if max(light.max(), 1 / light.min()) > NEW_LIGHT:
        return True
    return cv2.norm(before * light, after, cv2.NORM_L1) > NEW_SCENE * after.size
