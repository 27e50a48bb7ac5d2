import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import difference, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.grid.area import Area, resized
from uw_enhance_ros.pipeline.sampling import CELL, GLARE, SAMPLE, sampled


@given(st.integers(0, 2**31), st.integers(1, 700), st.integers(1, 700), st.integers(0, 5))
def test_the_sample_is_bilinear_and_its_sums_leave_out_what_is_hidden(seed, height, width, bar):
    rng = np.random.default_rng(seed)
    frame = rng.integers(225, 256, size=(height + bar, width + 2 * bar, 3), dtype=np.uint8)
    area = Area(bar, height + bar, bar, width + bar)
    ignored = (255 * (rng.random((SAMPLE, SAMPLE)) < 0.2)).astype(np.uint8)
    sample, sums = sampled(frame, area, ignored)
    assert difference(sample, resized(area.of(frame), (SAMPLE, SAMPLE))).max() <= 2
    seen = (sample.min(2) < GLARE) & (ignored == 0)
    counted = np.dstack([sample, np.ones_like(ignored)]) * seen[..., None]
    assert np.array_equal(sums, counted.reshape(-1, CELL, len(sums), CELL, 4).sum((1, 3)))


def test_bars_that_go_are_noticed_soon_and_at_once_at_a_cut():
    barred = scene()
    barred[:4] = 0

    def tops(frames):
        enhance = Enhancer(model="ulap")
        return [enhance(frame, n / 30).view.area.top for n, frame in enumerate(frames)]

    assert tops([barred, *[scene()] * 6])[::6] == [4, 0]
    assert tops([barred, steel()]) == [4, 0]


def test_a_frame_can_be_enhanced_in_place():
    enhance, frame = Enhancer(), cv2.resize(scene(), (645, 483))
    expected = enhance(frame).image
    assert np.array_equal(enhance(frame, out=frame).image, expected)
