"""The transmission map against the simulator's truth."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from uw_enhance_ros.evaluation.fidelity import as_picture
from uw_enhance_ros.evaluation.figures import Figures, spearman
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.simulation.camera import sensor_noise
from uw_enhance_ros.simulation.scenes import random_scenes
from uw_enhance_ros.simulation.water import random_water, submerge

UNSEEN_SEED = 2**32 - 1
"""Beyond the seeds that training accepts."""


def simulated_transmission(enhance: Enhancer, count: int = 60) -> Iterator[Figures]:
    """Against the truth, and beside red ÷ blue, on generated scenes that training never draws."""
    scenes = random_scenes(np.random.default_rng(UNSEEN_SEED), count, 256)
    stacked = torch.from_numpy(np.stack([np.dstack(scene) for scene in scenes]))
    clear, ranges = stacked.permute(0, 3, 1, 2).split([3, 1], 1)
    for kind in ("blue", "green", "brown", None):
        with torch.random.fork_rng([]):
            torch.manual_seed(UNSEEN_SEED)
            wet = submerge(clear, ranges, random_water(ranges, kind, lamps=float(kind is None)))
            images = sensor_noise(wet.image, 1.5 / 255)
        for image, truth in zip(images, wet.transmission.mean(1).numpy(), strict=True):
            picture = as_picture(image)
            estimate = enhance(picture).transmission
            small = cv2.resize(picture, (16, 16), interpolation=cv2.INTER_AREA) + np.float32(1)
            ratio = cv2.resize(small[..., 2] / small[..., 0], (256, 256))
            name = f"transmission_{kind or 'lamplit'}"
            yield {
                f"{name}_error": np.abs(estimate - truth).mean(),
                f"{name}_rank": spearman(estimate[::4, ::4], truth[::4, ::4]),
                f"{name}_rank_of_red/blue": spearman(ratio[::4, ::4], truth[::4, ::4]),
            }
