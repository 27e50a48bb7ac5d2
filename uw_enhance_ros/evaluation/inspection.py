"""Measures of whether an enhancer is safe to inspect with; docs/measures.md defines them.

Each takes an enhancer and H×W×3 uint8 BGR pictures, and gives named figures for one picture.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from uw_enhance_ros.evaluation.figures import Figures, band, pearson
from uw_enhance_ros.evaluation.methods import Method
from uw_enhance_ros.quality.underwater import to_lab

HAZES = ((170, 110, 30), (90, 140, 50), (60, 100, 120))
"""Blue, green and brown water, as BGR levels."""
RUST = (35, 70, 140)
HAIRLINE_DEPTH = 8


def lost_detail(enhance: Method, picture: np.ndarray) -> Figures:
    before, after = _grey(picture), _grey(enhance(picture).image)
    lost = ((before < 245) & (after >= 250)) | ((before > 12) & (after <= 4))
    return dict.fromkeys(("lost_detail_%", "lost_detail_worst_%"), 100 * lost.mean())


def pull(enhance: Method, picture: np.ndarray) -> Figures:
    """Defined on 256×256, so other pictures are resized to that."""
    picture = cv2.resize(picture, (256, 256), interpolation=cv2.INTER_AREA)
    plain = enhance(picture).image
    lamp = picture.copy()
    lamp[8:34, 8:34] = 255
    boxed = enhance(np.pad(picture, ((32, 32), (0, 0), (0, 0)))).image[32:-32]
    return {
        "lamp_pull": float(cv2.absdiff(enhance(lamp).image, plain)[96:, 96:].mean()),
        "letterbox_pull": float(cv2.absdiff(boxed, plain).mean()),
    }


def false_colour(enhance: Method, picture: np.ndarray) -> Figures:
    lab = to_lab(enhance(cv2.cvtColor(_grey(picture), cv2.COLOR_GRAY2BGR)).image)
    return {"false_colour": np.hypot(lab[..., 1], lab[..., 2]).mean()}


def haze_recovery(enhance: Method, clear: np.ndarray) -> Figures:
    rng, truth = np.random.default_rng(0), band(clear).ravel()
    gains, correlations = [], []
    for colour in HAZES:
        hazy = 0.2 * clear + 0.8 * np.array(colour) + rng.normal(0, 1.5, clear.shape)
        hazy = hazy.round().clip(0, 255).astype(np.uint8)
        output = band(enhance(hazy).image).ravel()
        gains.append(output.std() / band(hazy).std())
        correlations.append(pearson(output, truth))
    return {"haze_gain": float(np.mean(gains)), "haze_correlation": float(np.mean(correlations))}


def defects(enhance: Method, picture: np.ndarray) -> Figures:
    """The share of faint hairlines' pixels, and of rust spots, that keep half their contrast."""
    plain, levels = enhance(picture).image, _grey(picture)
    testable = (levels >= 16) & (levels <= 235)
    height, width = levels.shape
    places = np.random.default_rng(0).random((100, 3))

    lines = np.zeros_like(levels)
    for x, y, turn in places:
        start = np.array([x * width, y * height])
        end = start + 30 * np.array([np.cos(6.3 * turn), np.sin(6.3 * turn)])
        cv2.line(lines, start.astype(int).tolist(), end.astype(int).tolist(), (HAIRLINE_DEPTH,))
    cracked = cv2.subtract(picture, cv2.cvtColor(lines, cv2.COLOR_GRAY2BGR))
    drawn = levels.astype(int) - _grey(cracked)
    kept = _grey(plain).astype(int) - _grey(enhance(cracked).image)
    hairlines = (2 * kept >= drawn)[(lines > 0) & testable]

    spots = [np.s_[int(y * height) :, int(x * width) :] for x, y, _ in places]
    rusty = picture.copy()
    for spot in spots:
        rusty[spot][:5, :5] = 0.75 * picture[spot][:5, :5] + 0.25 * np.array(RUST)
    drawn, kept = (
        np.linalg.norm(to_lab(a) - to_lab(b), axis=2)
        for a, b in ((rusty, picture), (enhance(rusty).image, plain))
    )
    rust = [
        2 * kept[spot][:5, :5].mean() >= drawn[spot][:5, :5].mean()
        for spot in spots
        if testable[spot][:5, :5].all()
    ]
    found = {"hairline_kept_%": hairlines, "rust_kept_%": np.array(rust)}
    return {name: 100 * passed.mean() for name, passed in found.items() if passed.size}


def flicker(enhance: Method, clip: Iterable[tuple[np.ndarray, float]]) -> Figures:
    """`clip` gives frames and their stamps."""

    def middle(frame: np.ndarray, share: float) -> np.ndarray:
        top, left = (round(side * (1 - share) / 2) for side in frame.shape[:2])
        return frame[top : frame.shape[0] - top, left : frame.shape[1] - left]

    patch, previous, changes = None, None, []
    for frame, stamp in clip:
        frame = frame.copy()
        patch = middle(frame, 1 / 4) if patch is None else patch
        middle(frame, 1 / 4)[:] = patch
        output = middle(enhance(frame, stamp).image, 1 / 8)
        if previous is not None:
            changes.append(cv2.absdiff(output, previous).mean())
        previous = output
    return {"flicker": float(np.mean(changes))} if changes else {}


def _grey(picture: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
