"""Whether a node can steer by the transmission map, and whether it is transmission, not paint."""

from collections.abc import Iterator

import numpy as np

from uw_enhance_ros.evaluation.colour import as_wall
from uw_enhance_ros.evaluation.figures import Figures, ratio, spearman
from uw_enhance_ros.evaluation.footage import Case, Footage, read_ranges
from uw_enhance_ros.evaluation.murk import photographs
from uw_enhance_ros.evaluation.points import Points
from uw_enhance_ros.media.images import read_image
from uw_enhance_ros.pipeline.enhancer import Enhancer

STRUCTURE = 0.15
"""The transmission from which a pixel is taken for structure, and not for open water."""


def maps(enhance: Enhancer, footage: Footage) -> Iterator[Figures]:
    for case in footage.unsorted:  # with no truth, only what the map claims
        yield {"structure_share": (enhance(case.picture()).transmission >= STRUCTURE).mean()}
    for points in footage.points:
        yield _at_points(enhance, points)
    for case in footage.empty:
        yield {"empty_t_worst": enhance(case.picture()).transmission.mean()}
    for picture, _, left in photographs(footage.turbid):
        yield {"murk_t_error": abs(enhance(picture).transmission.mean() - left)}
    for number, case in enumerate(footage.drydock):
        wall = enhance(as_wall(case.picture(), number)).transmission
        yield {"wall_t_spread": ratio(wall.std(), wall.mean())}


def range_agreement(enhance: Enhancer, case: Case) -> Figures:
    """Upside down too, since the top of a frame is usually the farthest."""
    picture = case.picture()
    ranges = read_ranges(case, picture)
    if not (known := ranges > 0).any():
        return {}
    both = enhance(picture).transmission, enhance(picture[::-1]).transmission[::-1]
    return {"range_agreement": -float(np.mean([spearman(t[known], ranges[known]) for t in both]))}


def _at_points(enhance: Enhancer, points: Points) -> Figures:
    transmission = enhance(read_image(points.picture)).transmission
    size = np.array(transmission.shape[::-1])

    def at(places: np.ndarray) -> np.ndarray:
        columns, rows = np.minimum((places * size).astype(int), size - 1).T
        return transmission[rows, columns]

    water, structure = at(points.water), at(points.structure)
    # The two kinds count equally, so that chance is 0.5 however many points each has.
    right = [kind.mean() for kind in (water < STRUCTURE, structure >= STRUCTURE) if kind.size]
    figures = {"water_or_structure": float(np.mean(right))} if right else {}
    return figures | ({"open_water_t": float(water.mean())} if water.size else {})
