"""The transmission map against the simulator's truth."""

from collections.abc import Iterator

import cv2
import numpy as np

from uw_enhance_ros.evaluation.figures import Figures, spearman
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.simulation.materials import Materials
from uw_enhance_ros.simulation.samples import simulate
from uw_enhance_ros.simulation.water import random_water

UNSEEN_SEED = 2**32 - 1
"""Beyond the seeds that training accepts."""
SIDE = 256
FLAT = 0.05
"""A true map with less deviation than this has no order worth finding."""


def simulated_transmission(enhance: Enhancer, count: int = 60) -> Iterator[Figures]:
    """Against the truth, and beside red ÷ blue, on generated scenes that training never draws."""
    rng = np.random.default_rng(UNSEEN_SEED)
    materials = Materials(rng, [], variety=12)
    for kind in ("blue", "green", "brown", None):
        name = f"transmission_{kind or 'lamplit'}"
        for _ in range(count):
            sample = simulate(rng, materials, SIDE, random_water(rng, kind, float(kind is None)))
            truth, estimate = sample.transmission.mean(0), enhance(sample.frame).transmission
            yield {f"{name}_error": np.abs(estimate - truth).mean()}
            if truth.std() > FLAT:
                small = cv2.resize(sample.frame, (16, 16), interpolation=cv2.INTER_AREA) + 1.0
                ratio = cv2.resize(small[..., 2] / small[..., 0], (SIDE, SIDE))
                yield {
                    f"{name}_rank": spearman(estimate[::4, ::4], truth[::4, ::4]),
                    f"{name}_rank_of_red/blue": spearman(ratio[::4, ::4], truth[::4, ::4]),
                }
