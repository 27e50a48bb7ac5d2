"""What every model in the registry must do."""

import cv2
import numpy as np
import pytest
from support import difference, hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.evaluation import inspection
from uw_enhance_ros.models import MODELS

AWKWARD = [np.full((40, 56, 3), level, np.uint8) for level in (0, 128, 255)]
AWKWARD += [steel()[:1, :1], steel()[:3, :201], steel()[:255, :77]]


@pytest.fixture(
    scope="module", params=[(m, r) for m in MODELS for r in ("grid", "native")], ids=str
)
def enhance(request):
    return Enhancer(model=request.param[0], render=request.param[1], native_size=96)


def test_it_changes_the_picture_the_same_way_each_time(enhance):
    first, second = enhance(scene()).image, enhance(scene()).image
    assert np.array_equal(first, second)
    assert difference(first, scene()).mean() > 3


def test_awkward_frames_give_a_picture_and_maps(enhance):
    for frame in AWKWARD:
        result = enhance(frame)
        assert (result.image.shape, result.image.dtype) == (frame.shape, np.uint8)
        assert (result.transmission.shape, result.transmission.dtype) == (
            frame.shape[:2],
            np.float32,
        )
        assert 0 <= result.transmission.min() <= result.transmission.max() <= 1


def test_black_bars_stay_black(enhance):
    assert not enhance(np.pad(scene(), ((20, 20), (0, 0), (0, 0)))).image[:20].any()


@pytest.mark.parametrize("model", MODELS)
def test_mono_stays_grey_and_gains_contrast(model):
    mono = cv2.cvtColor(cv2.cvtColor(hazed(steel(), 0.3), cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    image = Enhancer(model=model)(mono).image
    assert np.ptp(image, axis=2).max() <= 1
    assert image.std() > mono.std()


@pytest.mark.parametrize("model", MODELS)
def test_defects_on_lamplit_steel_survive(model, data):
    enhance = Enhancer(model=model)
    pictures = [cv2.imread(str(path)) for path in sorted((data / "lamplit").iterdir())[::3]]
    figures = [
        inspection.defects(enhance, p) | inspection.lost_detail(enhance, p) for p in pictures
    ]
    assert np.mean([f["hairline_kept_%"] for f in figures]) >= 99
    assert np.mean([f["rust_kept_%"] for f in figures]) >= 99
    assert max(f["lost_detail_%"] for f in figures) <= 0.05
