"""The baseline as a model."""

import numpy as np

from uw_enhance_ros.models.base import OpenCVModel
from uw_enhance_ros.models.baseline import baseline


class CLAHE(OpenCVModel):
    summary = "classical: grey world, then CLAHE on lightness (the baseline)"
    side = 128  # on fewer pixels a tile, the clip limit rounds to something else

    def translate(self, picture: np.ndarray) -> np.ndarray:
        return baseline((picture * 255).round().astype(np.uint8)) / np.float32(255)
