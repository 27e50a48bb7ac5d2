import cv2
import pytest
from support import steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.models.baseline import baseline


@pytest.mark.parametrize("seed", range(3))
def test_a_dark_frame_comes_out_as_bright_as_the_baseline_makes_it(seed):
    frame = cv2.resize(steel(128, seed) // 2, (1024, 1024))
    ours = Enhancer(model="clahe", contrast=0)(frame).image
    # Not exactly, since a thumbnail has less texture.
    assert ours.mean() == pytest.approx(baseline(frame).mean(), abs=8)
