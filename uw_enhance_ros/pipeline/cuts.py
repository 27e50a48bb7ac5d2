"""The one signal on which everything that keeps history starts over."""

import cv2

from uw_enhance_ros.pipeline.view import View

NEW_SCENE = 0.09
"""The cells' mean change of colour, of 1, beyond which two frames are different scenes. A moving
vehicle stays well under it, since a cell is wider than a frame's motion."""
NEW_LIGHT = 0.05
"""The same for the whole frame moving one way, as when the lamps switch. It is lower because
motion brightens some cells and darkens others, and so cancels."""


def is_cut(previous: View | None, view: View) -> bool:
    """Whether `view` has nothing to do with the frame before it."""
    if previous is None or view.stamp < previous.stamp:
        return True
    change = view.colours - previous.colours
    shift = max(map(abs, cv2.mean(change)))
    return shift > NEW_LIGHT or cv2.norm(change, cv2.NORM_L1) > NEW_SCENE * change.size
