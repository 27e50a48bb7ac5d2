"""Finding burnt-in text: thin, strong, upright strokes, close together in a low row."""

import cv2
import numpy as np

STROKE_CONTRAST = 25
"""Levels by which a stroke stands out; fainter text would hardly be legible."""
TALLEST = 30
"""Pixels, for up to three lines that touch. A taller patch of strokes is a texture."""
NEARBY, PLAIN_GROUND = 10, 0.25
"""Within this many pixels above or below it, text has under this share of its own strokes. Dense
snow and gravel go on in both directions."""
LONG = 40
"""Pixels. A line this long, in the top or bottom eighth, may lie on a banner across the frame."""
RULED = 8
"""Levels between a banner, or analogue video's border, and the picture: steeper than glow."""
MARGIN_ACROSS, MARGIN_DOWN = 10, 5
"""Pixels of room for a lone letter, for tails, and for a box behind the text."""


def captions(levels: np.ndarray) -> np.ndarray:
    """A uint8 mask of the text in a gate picture's H×W float32 levels."""
    # The gaps between dark strokes are bright strokes, so this finds both.
    standing = _shaped(cv2.convertScaleAbs(levels), cv2.MORPH_TOPHAT, 1, 7)
    strokes = cv2.threshold(standing, STROKE_CONTRAST, 255, cv2.THRESH_BINARY)[1]
    words = _shaped(_shaped(strokes, cv2.MORPH_CLOSE, 1, 11), cv2.MORPH_OPEN, 3, 15)
    mask = np.zeros_like(strokes)
    for outline in cv2.findContours(words, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(outline)
        columns = strokes[:, x : x + width]
        beside = columns[max(y - NEARBY, 0) : max(y - 2, 0)], columns[y + height + 2 :][:NEARBY]
        ground = min(rows.mean() if rows.size else 0 for rows in beside)
        if height > TALLEST or ground > PLAIN_GROUND * columns[y : y + height].mean():
            continue
        top, bottom = max(y - MARGIN_DOWN, 0), y + height + MARGIN_DOWN
        mask[top:bottom, max(x - MARGIN_ACROSS, 0) : x + width + MARGIN_ACROSS] = 255
        if width > LONG and y + height < len(mask) / 8:
            mask[:bottom] = 255
        elif width > LONG and y > len(mask) * 7 / 8:
            mask[top:] = 255
    for lines, masked in ((levels, mask), (levels[::-1], mask[::-1])):
        masked[: _banner(lines)] = 255
    for lines, masked in ((levels.T, mask.T), (levels.T[::-1], mask.T[::-1])):
        masked[: _banner(lines, 32)] = 255
    return mask


def _banner(lines: np.ndarray, part: int = 8) -> int:
    """How many lines lie before a ruled edge, right across the first 1 ÷ `part` of the frame."""
    outer = lines[: len(lines) // part + 2, ::8]
    steps = outer[2:] - outer[:-2]
    ruled = np.maximum((steps > RULED).mean(1), (steps < -RULED).mean(1)) > 0.8
    return int(np.flatnonzero(ruled)[-1]) + 3 if ruled.any() else 0


def _shaped(values: np.ndarray, operation: int, height: int, width: int) -> np.ndarray:
    return cv2.morphologyEx(values, operation, np.ones((height, width), np.uint8))
