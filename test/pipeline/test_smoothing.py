import numpy as np
import pytest
from support import difference, hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.grid.coefficients import Coefficients
from uw_enhance_ros.grid.correction import GRID
from uw_enhance_ros.grid.cpu_renderer import CpuRenderer
from uw_enhance_ros.pipeline import smoothing
from uw_enhance_ros.pipeline.estimator import Estimate
from uw_enhance_ros.pipeline.view import View


def drifted():
    return np.clip(scene().astype(int) + np.array([0, 0, 9]), 0, 255).astype(np.uint8)


def lag(frame, stamp, first_stamp=10.0, **settings):
    """How far the second frame of a stream is from the same frame as a still."""
    enhance = Enhancer(**settings)
    enhance(scene(), first_stamp)
    return difference(enhance(frame, stamp).image, enhance(frame).image).mean()


def test_smoothing_follows_the_stamps():
    lags = [lag(drifted(), 10 + seconds) for seconds in (0.03, 1, 30)]
    assert lags[0] > 1.3 * lags[1] > lags[2]
    assert lags[2] < 0.01


def test_frames_that_all_carry_one_stamp_are_still_smoothed():
    assert lag(drifted(), 0.0, first_stamp=0.0) > lag(drifted(), 10.5) > 0


@pytest.mark.parametrize(
    ("frame", "stamp", "settings"),
    [
        (drifted, 9.0, {}),
        (steel, 10.03, {}),
        (lambda: (scene() * 0.7).astype(np.uint8), 10.03, {}),
        (drifted, 10.03, {"smoothing": 0}),
    ],
    ids=["a bag loops", "a cut", "the lamps switch", "turned off"],
)
def test_history_is_dropped(frame, stamp, settings):
    assert lag(frame(), stamp, **settings) == 0


def test_an_estimate_is_reused_only_briefly_and_only_for_an_unchanged_view():
    enhance, disturbed = Enhancer(), scene()
    disturbed[40:60, 40:60] = 0
    frames = [scene()] * 8 + [disturbed] * 3
    ages = [enhance(frame, 1 + n / 30).estimate_age for n, frame in enumerate(frames)]
    assert [round(30 * age) for age in ages] == [0, 1, 2, 3, 4, 5, 0, 1, 2, 0, 1]


def test_a_still_leaves_a_streams_history_alone():
    interrupted, plain = Enhancer(), Enhancer()
    interrupted(scene(), 1.0), plain(scene(), 1.0), interrupted(steel())
    assert np.array_equal(interrupted(drifted(), 1.03).image, plain(drifted(), 1.03).image)


def test_a_result_says_where_history_was_dropped():
    enhance = Enhancer()
    frames = [(scene(), 1.0), (drifted(), 1.1), (steel(), None), (scene(), 1.2), (steel(), 1.3)]
    assert [enhance(*frame).cut for frame in frames] == [True, False, True, False, True]
    enhance.configure(model="ulap", contrast=1)
    changed = enhance(steel(), 1.31)
    assert not changed.cut
    assert np.array_equal(changed.image, enhance(steel()).image)
    assert enhance(steel(), 0.0).cut


def ghost():
    """Levels of error where a dark object stood, a third of a second after it has gone.

    The estimates are a local exposure correction, so the result does not depend on any weights.
    """
    water, smoother = hazed(steel(), 0.4), smoothing.Smoother()
    covered = water.copy()
    covered[96:144, 96:144] //= 2
    for number, frame in enumerate([covered] * 5 + [water] * 10):
        view = View(frame, stamp=number / 30)
        grid = np.zeros((12, GRID, GRID), np.float32)
        grid[[0, 5, 10]] = 0.5 / view.colours.mean(2)
        estimate = Coefficients(grid, view.knees())
        smoothed = smoother(Estimate(estimate, grid[0], view), view, 0.3, cut=False).coefficients
    images = [CpuRenderer()(water, c, view.area, 1.0, None) for c in (smoothed, estimate)]
    return difference(*images)[96:144, 96:144].mean()


def test_an_object_leaves_no_ghost(monkeypatch):
    assert ghost() < 2
    monkeypatch.setattr(smoothing, "MOVED", 1e9)
    assert ghost() > 20  # so it is the quick pace of changed cells that clears it
