import math

import cv2
import numpy as np
import pytest
from support import hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.quality.gate import UsabilityGate
from uw_enhance_ros.settings import Settings
from uw_enhance_ros.simulation.textures import fractal


@pytest.fixture(scope="module")
def enhance():
    return Enhancer(model="ulap")


def judge(enhance, frame, gate=None, stamp=0.0, threshold=Settings.min_visibility):
    return (gate or UsabilityGate())(frame, enhance(frame), stamp, threshold)


def plain_hull():
    hull = (
        np.full((512, 512, 3), (60, 70, 150.0))
        + 2 * fractal(np.random.default_rng(0), 512, 1)[..., None]
    )
    hull[:, 300:304] -= 15
    return hull


@pytest.mark.parametrize("colour", [(160, 110, 30), (70, 130, 50), (60, 100, 120)])
def test_visibility_falls_steadily_with_turbidity(enhance, colour):
    scores = [
        judge(enhance, hazed(steel(512), t, colour)).visibility
        for t in (1, 0.6, 0.35, 0.2, 0.1, 0.02)
    ]
    assert all(np.diff(scores) < -0.02)


def test_a_silt_plume_trips_it_and_a_plain_hull_does_not(enhance):
    rng = np.random.default_rng(1)
    billows = 15 * cv2.resize(rng.normal(size=(12, 12)), (512, 512), interpolation=cv2.INTER_CUBIC)
    plume = hazed(plain_hull() + billows[..., None] / 0.08, 0.08, noise=2)
    for x, y in rng.integers(512, size=(150, 2)).tolist():
        cv2.circle(plume, (x, y), 1, (200, 200, 200), -1)
    assert judge(enhance, hazed(plain_hull(), 0.95, noise=2)).problem is None
    assert judge(enhance, plume).problem == "poor visibility"


def test_usable_has_hysteresis(enhance):
    gate, seen = UsabilityGate(), judge(enhance, scene()).visibility
    problems = [
        judge(enhance, scene(), gate, threshold=seen * k).problem for k in (0.95, 1.05, 0.95, 0.8)
    ]
    assert problems == [None, "poor visibility", "poor visibility", None]


def test_black_blown_out_and_frozen_video_is_not_usable(enhance):
    assert judge(enhance, np.zeros_like(scene())).problem == "black"
    assert judge(enhance, np.full_like(scene(), 255)).problem == "blown out"
    gate = UsabilityGate()
    assert [judge(enhance, scene(), gate, stamp).problem for stamp in (0, 0.5, 1.2)] == [
        None,
        None,
        "frozen",
    ]


def test_visibility_is_the_same_whichever_model_runs(enhance):
    assert judge(enhance, scene()).visibility == judge(Enhancer(model="rovnet"), scene()).visibility


def test_ignored_regions_are_left_out_of_the_scores():
    enhance, captioned = Enhancer(ignore_regions=[(0, 0, 1, 0.25)]), scene()
    captioned[:32, ::2] = (0, 255, 255)
    plain, other = (judge(enhance, frame) for frame in (scene(), captioned))
    assert plain == other


def test_undefined_scores_are_nan(enhance):
    dot = scene()[:1, :1]
    scores = judge(enhance, dot)
    assert math.isnan(scores.visibility)
    assert scores.as_text()["sharpness"] == "nan"
