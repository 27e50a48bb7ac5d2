"""Whether the gate knows when anything can be seen."""

from collections.abc import Iterator
from typing import get_args

import cv2
import numpy as np

from uw_enhance_ros.evaluation.figures import Figures
from uw_enhance_ros.evaluation.footage import Footage
from uw_enhance_ros.evaluation.murk import OPAQUE, photographs
from uw_enhance_ros.media.topics import stamp_seconds
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.causes import Cause
from uw_enhance_ros.quality.gate import UsabilityGate

SIZES = ((640, 360), (1920, 1080))
CAPTIONS = {50: "2026-03-04 05:06:07  KP 4.210  HDG 078", 690: "E 512044.8 N 6204417.3 DEPTH 86.5"}
"""A survey overlay's lines, by their row in a 1280×720 frame."""


def verdicts(enhance: Enhancer, footage: Footage) -> Iterator[Figures]:
    def usable(picture: np.ndarray) -> bool:
        return UsabilityGate()(picture, enhance(picture), 0, enhance.settings.min_visibility).usable

    def at_both_sizes(picture: np.ndarray) -> Figures:
        small, large = (usable(cv2.resize(picture, s, interpolation=cv2.INTER_AREA)) for s in SIZES)
        return {"same_verdict_at_360p_and_1080p": small == large}

    if footage.is_clip:
        yield from _in_turn(enhance, footage)
    else:
        yield from ({"usable": float(usable(case.picture()))} for case in footage.scenes)
    yield from (at_both_sizes(case.picture()) for case in footage.unsorted + footage.murky)
    for water in _water(footage):
        yield {"empty_usable": usable(water), "empty_captioned_usable": usable(_captioned(water))}
        yield at_both_sizes(water)


def _in_turn(enhance: Enhancer, footage: Footage) -> Iterator[Figures]:
    gate, least = UsabilityGate(), enhance.settings.min_visibility
    with enhance.twin() as fresh:
        for frame in footage.frames():
            stamp = stamp_seconds(frame.stamp, frame.time)
            quality = gate(
                frame.picture, fresh(frame.picture, stamp), stamp, least, frame.time / 1e9
            )
            yield {"usable": quality.usable}
            yield {cause.replace(" ", "_"): quality.problem == cause for cause in get_args(Cause)}


def _water(footage: Footage) -> Iterator[np.ndarray]:
    yield from (case.picture() for case in footage.empty)
    yield from (picture for picture, _, left in photographs(footage.turbid) if left < OPAQUE)


def _captioned(picture: np.ndarray) -> np.ndarray:
    frame = cv2.resize(picture, (1280, 720))
    for row, text in CAPTIONS.items():
        cv2.putText(frame, text, (24, row), cv2.FONT_HERSHEY_DUPLEX, 1.3, (215, 215, 215), 3)
    return frame
