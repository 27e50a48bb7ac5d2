"""Pictures to compare by eye."""

from collections.abc import Mapping

import cv2
import numpy as np

from uw_enhance_ros.evaluation.footage import Case, spread
from uw_enhance_ros.evaluation.methods import Method
from uw_enhance_ros.media.images import read_image
from uw_enhance_ros.quality.preview import labelled

ROWS, WIDTH = 12, 320


def comparison_sheet(methods: Mapping[str, Method], cases: list[Case]) -> np.ndarray:
    """A row for each of some evenly spaced pictures, and a column for each method."""
    rows = []
    with_references = all(case.reference for case in cases)
    for case in spread(cases, ROWS):
        picture = case.picture()
        panels = {name: enhance(picture).image for name, enhance in methods.items()}
        if with_references and case.reference:
            panels["reference"] = read_image(case.reference)
        size = WIDTH, min(max(WIDTH * len(picture) // picture.shape[1], 32), 2 * WIDTH)
        small = {n: cv2.resize(p, size, interpolation=cv2.INTER_AREA) for n, p in panels.items()}
        rows.append(np.hstack([labelled(panel, name) for name, panel in small.items()]))
    return np.vstack(rows)
