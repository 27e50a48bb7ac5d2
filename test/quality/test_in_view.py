from typing import get_args

import cv2
import numpy as np
import pytest
from gate_scenes import captioned, filmed, frames_and_plates, pipe, seabed, snow, water

from uw_enhance_ros import Enhancer
from uw_enhance_ros.quality.causes import ADVICE, Cause
from uw_enhance_ros.quality.gate import UsabilityGate

SEEDS = range(4)


@pytest.fixture(scope="module")
def enhance():
    return Enhancer(model="ulap", strength=0)


def still(enhance, frame, threshold=0.25):
    return UsabilityGate()(frame, enhance(frame), 0, threshold)


def video(enhance, frames, rate):
    gate, enhance = UsabilityGate(), enhance.twin()
    return [gate(f, enhance(f, i / rate), i / rate, 0.25).problem for i, f in enumerate(frames)]


def as_users_have_it(frame, rng):
    """At any size, either way up, and perhaps captioned."""
    frame = cv2.flip(frame, int(rng.integers(-1, 2)))
    if rng.random() < 0.7:
        frame = captioned(frame, banner=rng.random() < 0.5)
    return cv2.resize(frame, None, fx=(k := rng.choice([0.75, 1, 2, 3])), fy=k)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("particles", [0, 150, 3000, 9000])
def test_water_alone_is_nothing_in_view(enhance, particles, seed):
    rng = np.random.default_rng(seed)
    scene = water(rng.uniform(30, 150, 3), rng.random()) + snow(particles, seed)
    frame = filmed(scene, rng.uniform(0.5, 4), seed, int(rng.integers(60, 95)))
    quality = still(enhance, as_users_have_it(frame, rng))
    assert (quality.problem, quality.in_view, quality.visibility) == ("nothing in view", 0, 0)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scene", [seabed, frames_and_plates, lambda _: pipe(water())])
def test_a_surface_is_usable_through_sparse_snow(enhance, scene, seed):
    rng = np.random.default_rng(seed)
    frame = filmed(scene(seed) + snow(80, seed), rng.uniform(0.5, 3), seed, 85)
    assert still(enhance, as_users_have_it(frame, rng)).problem is None


def test_in_view_is_the_share_of_the_frame_with_a_surface(enhance):
    shares = []
    for rows in (90, 180, 360):
        scene = np.full_like(seabed(), (90, 110, 110))
        scene[-rows:] = seabed()[-rows:]
        shares.append(still(enhance, filmed(scene)).in_view)
    assert shares == pytest.approx([0.25, 0.5, 1], abs=0.15)


def test_scores_do_not_depend_on_resolution(enhance):
    large = filmed(cv2.resize(pipe(water()), (1920, 1080)), 3)
    small = cv2.resize(large, (640, 360), interpolation=cv2.INTER_AREA)
    first, second = (still(enhance, frame) for frame in (large, small))
    assert first.visibility == pytest.approx(second.visibility, abs=0.03)
    assert first.in_view == pytest.approx(second.in_view, abs=0.03)


@pytest.mark.parametrize("quality", [25, 40])
def test_the_terraces_of_heavy_compression_are_no_surface(enhance, quality):
    assert not still(enhance, filmed(water(), 0.5, quality=quality)).usable
    assert still(enhance, filmed(pipe(water(), 25), 0.5, quality=quality)).usable


@pytest.mark.parametrize("border", [np.s_[:6], np.s_[-30:], np.s_[:, -12:]])
def test_a_dim_border_is_no_surface(enhance, border):
    scene = water()
    scene[border] /= 2
    assert still(enhance, filmed(scene)).problem == "nothing in view"


def test_a_few_fish_are_no_surface(enhance):
    shadows = np.zeros((360, 640))
    for place in ((90, 80), (300, 200), (520, 100), (450, 300)):
        cv2.ellipse(shadows, place, (28, 8), 15, 0, 360, 30, -1)
    scene = water() - cv2.GaussianBlur(shadows, (0, 0), 1.5)[..., None]
    assert still(enhance, filmed(scene)).problem == "nothing in view"


@pytest.mark.parametrize("contrast", [-30, 30])
def test_a_net_is_a_surface(enhance, contrast):
    y, x = np.mgrid[:360, :640]
    mesh = ((x + y) % 40 < 3) | ((x - y) % 40 < 3)
    assert still(enhance, filmed(water() + contrast * mesh[..., None])).in_view > 0.8


def test_gravel_of_one_size_is_not_snow(enhance):
    stones = cv2.resize(np.random.default_rng(0).normal(0, 25, (45, 80)), (640, 360))
    assert still(enhance, filmed(water() + stones[..., None])).in_view > 0.5


def test_a_dark_frame_is_black_only_with_nothing_in_it(enhance):
    assert still(enhance, filmed(frames_and_plates() / 14, 0.7)).problem is None
    assert still(enhance, filmed(water() / 14, 0.7)).problem == "black"


@pytest.mark.parametrize("seed", SEEDS)
def test_defocus_and_movement_are_blur_and_haze_is_not(enhance, seed):
    scene = frames_and_plates(seed)
    for soft in (cv2.GaussianBlur(scene, (0, 0), 7), cv2.blur(scene, (41, 1))):
        assert still(enhance, filmed(soft)).problem == "blurred"
    clear, hazy = (still(enhance, filmed(t * scene + (1 - t) * water(), 1)) for t in (1, 0.1))
    assert hazy.usable
    assert hazy.sharpness == pytest.approx(clear.sharpness, rel=0.2)


def test_min_visibility_sets_how_faint_a_surface_may_be(enhance):
    faint = filmed(pipe(water(), 6))
    assert still(enhance, faint).problem is None
    assert still(enhance, faint, 0.6).problem == "poor visibility"
    assert still(enhance, filmed(water()), 0).problem is None


@pytest.mark.parametrize("rate", [5, 30])
def test_fine_grain_is_a_surface_once_it_has_stayed_put(enhance, rate):
    # In one frame this is noise; only its moving as one piece says otherwise.
    grain = np.random.default_rng(9).normal(0, 8, (360, 900, 1))
    times = np.arange(rate) / rate
    scenes = [water() + grain[:, round(150 * t) :][:, :640] for t in times]
    problems = video(enhance, [filmed(s, 1, i) for i, s in enumerate(scenes)], rate)
    assert (problems[0], set(problems[rate * 3 // 5 :])) == ("nothing in view", {None})


@pytest.mark.parametrize("rate", [5, 30])
def test_faint_blotches_are_no_surface_once_they_have_not_stayed_put(enhance, rate):
    problems = video(enhance, [filmed(seabed(i, 3), 1, i) for i in range(rate)], rate)
    assert (problems[0], set(problems[rate * 3 // 5 :])) == (None, {"nothing in view"})


@pytest.mark.parametrize("rate", [5, 15])
def test_drifting_snow_is_never_usable_and_a_passing_seabed_always_is(enhance, rate):
    times, ground = np.arange(rate) / rate, seabed(contrast=2, width=960)
    drifting = [filmed(water() + snow(1500, 0, t), seed=i) for i, t in enumerate(times)]
    passing = [filmed(ground[:, round(300 * t) :][:, :640], seed=i) for i, t in enumerate(times)]
    assert set(video(enhance, drifting, rate)) == {"nothing in view"}
    assert set(video(enhance, passing, rate)) == {None}


def test_one_long_streak_changes_nothing_and_a_cut_changes_it_at_once(enhance):
    frames = [filmed(water(), seed=i) for i in range(6)]
    frames[4] = filmed(pipe(water(), 6))
    assert video(enhance, [*frames, filmed(frames_and_plates())], 10) == [
        *["nothing in view"] * 6,
        None,
    ]


@pytest.mark.parametrize("seed", range(12))
def test_frames_of_any_shape_in_any_order_get_a_verdict(enhance, seed):
    rng, gate = np.random.default_rng(seed), UsabilityGate()
    size = (640, 360)
    for stamp in rng.choice([0, 0.2, 0.2, 0.4, 0.6], 6).cumsum() - rng.random(6) / 4:
        if rng.random() < 0.5:
            size = np.exp(rng.uniform(0, 7, 2)).astype(int).tolist()
        frame = cv2.resize(filmed([seabed(), water(glow=0)][seed % 2], seed % 3), size)
        quality = gate(frame, enhance(frame, float(stamp)), stamp, 0.25)
        assert not (quality.in_view < 0 or quality.in_view > 1 or quality.visibility > 1)
        assert np.isnan(quality.in_view) == np.isnan(quality.visibility)


def test_every_cause_has_advice_of_its_own():
    assert tuple(ADVICE) == get_args(Cause)
    assert len(set(ADVICE.values())) == len(ADVICE)


def test_scores_stand_briefly_while_the_picture_is_alike_and_one_blurred_frame_is_caught(enhance):
    gate, enhance = UsabilityGate(), enhance.twin()
    scenes = [frames_and_plates()] * 10
    scenes[8] = cv2.blur(scenes[8], (41, 1))
    frames = [filmed(scene, seed=i) for i, scene in enumerate(scenes)]
    found = [gate(f, enhance(f, i / 30), i / 30, 0.25) for i, f in enumerate(frames)]
    assert [quality.problem for quality in found] == [None] * 8 + ["blurred", None]
    assert len({quality.visibility for quality in found[:6]}) == 1
    assert found[6].visibility != found[5].visibility
