"""Pictures for people."""

import cv2
import numpy as np

from uw_enhance_ros.pipeline.result import Result

PANEL = 640
"""The longest side of each of the preview's three panels."""


def shrink(picture: np.ndarray, longest: int) -> np.ndarray:
    """At most `longest` pixels a side."""
    scale = min(longest / max(picture.shape[:2]), 1)
    return cv2.resize(picture, [max(round(side * scale), 1) for side in picture.shape[1::-1]])


def preview(frame: np.ndarray, result: Result) -> np.ndarray:
    """Raw, enhanced and transmission (yellow is clear, purple is veiled), side by side."""
    raw, enhanced = shrink(frame, PANEL), shrink(result.image, PANEL)
    transmission = result.draw_map(np.empty(raw.shape[:2], np.float32))
    coloured = cv2.applyColorMap(cv2.convertScaleAbs(transmission, alpha=255), cv2.COLORMAP_VIRIDIS)
    return cv2.hconcat([raw, enhanced, coloured])


def labelled(picture: np.ndarray, text: str) -> np.ndarray:
    """A copy with a caption in its corner."""
    picture = picture.copy()
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    picture[: height + 12, : width + 12] //= 3
    white = (255, 255, 255)
    return cv2.putText(
        picture, text, (6, height + 4), cv2.FONT_HERSHEY_SIMPLEX, 0.55, white, 1, cv2.LINE_AA
    )
