import numpy as np
import pytest
from support import difference, hazed, scene, steel

from uw_enhance_ros import Enhancer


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
    frames = [scene()] * 5 + [disturbed]
    ages = [enhance(frame, 1 + n / 32).estimate_age for n, frame in enumerate(frames)]
    assert [32 * age for age in ages] == [0, 1, 2, 0, 1, 0]


def test_a_still_leaves_a_streams_history_alone():
    interrupted, plain = Enhancer(), Enhancer()
    interrupted(scene(), 1.0), plain(scene(), 1.0), interrupted(steel())
    assert np.array_equal(interrupted(drifted(), 1.03).image, plain(drifted(), 1.03).image)


def test_a_moving_object_leaves_no_ghost():
    water, enhance = hazed(steel(), 0.4), Enhancer()
    for number, left in enumerate([20] * 30 + list(range(20, 200, 12))):
        frame = water.copy()
        frame[100:150, left : left + 50] = (20, 30, 30)
        moving = enhance(frame, number / 30).image
    error = (moving.astype(float) - enhance(frame).image).mean(2)
    wake, beside = (
        error[105:145, 25:130].mean(),
        error[[*range(30, 70), *range(180, 220)], 25:130].mean(),
    )
    assert abs(wake - beside) < 6  # the object is over 100 levels darker than the steel
