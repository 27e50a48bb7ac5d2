import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_enhance_ros.simulation import shapes, water
from uw_enhance_ros.simulation.draws import luma
from uw_enhance_ros.simulation.flyover import Flyover
from uw_enhance_ros.simulation.materials import Materials
from uw_enhance_ros.simulation.samples import simulate
from uw_enhance_ros.simulation.scenes import random_scene

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")  # a NaN would pass as black


@pytest.fixture(scope="module")
def materials():
    return Materials(np.random.default_rng(0), [], variety=3)


def test_shapes_are_hit_at_their_range():
    rays = shapes.camera_rays((33, 33), (0, 0, 0), focal=1, aspect=1)
    ahead, up = np.array([0, 0, 2.0]), np.array([0, 1.0, 0])
    wall, pile = shapes.plate(rays, ahead, ahead), shapes.cylinder(rays, ahead, up, 0.5)
    ball = shapes.boulder(rays, ahead, np.full((33, 33), 0.25, np.float32))
    assert [s.range[16, 16] for s in (wall, pile, ball)] == pytest.approx([2, 1.5, 1.75], abs=1e-4)
    assert np.allclose(wall.range * rays[2], 2)
    assert pile.range[16, 0] == ball.range[0, 16] == shapes.OPEN_WATER
    assert pile.normal[:, 16, 16] == pytest.approx([0, 0, -1], abs=1e-3)


def test_range_cannot_be_told_from_the_row(materials):
    rng = np.random.default_rng(0)
    nearness = np.array([1 / random_scene(rng, materials, 32).range for _ in range(400)])
    halves = nearness[:, :16].mean((1, 2)) - nearness[:, 16:].mean((1, 2))
    assert 0.42 < (halves[np.abs(halves) > 0.01] > 0).mean() < 0.58


@pytest.mark.parametrize(("kind", "channel"), [("blue", 0), ("green", 1), ("brown", 2)])
def test_each_kind_of_water_has_its_colour(kind, channel):
    rng = np.random.default_rng(0)
    assert np.mean([water.random_water(rng, kind).hue for _ in range(20)], 0).argmax() == channel


def test_daylight_follows_the_formation_model(materials):
    rng = np.random.default_rng(2)
    scene, sea = random_scene(rng, materials, 32), water.random_water(rng, lamps=0)
    wet = water.submerge(rng, scene, sea)
    solid = scene.range < shapes.OPEN_WATER
    assert solid.any()
    assert np.allclose(wet.transmission, np.exp(-sea.attenuation * scene.range) * solid, atol=1e-6)
    assert np.allclose(wet.backscatter, wet.veil * (1 - wet.transmission))


@settings(max_examples=100)
@given(st.integers(0, 2**31))
def test_every_draw_is_a_picture_and_depends_on_its_seed_alone(materials, seed):
    first, again = (simulate(np.random.default_rng(seed), materials, 64) for _ in range(2))
    assert (first.frame.shape, first.frame.dtype) == ((64, 64, 3), np.uint8)
    assert np.array_equal(first.frame, again.frame)
    for planes in first[1:]:
        assert (planes.shape, planes.dtype) == ((3, 64, 64), np.float32)
        assert -1e-4 <= planes.min() <= planes.max() <= 1 + 1e-4


def test_the_target_restores_murk_and_leaves_open_water_calm(materials):
    rng = np.random.default_rng(0)
    samples = [simulate(rng, materials, 64) for _ in range(200)]

    def gains(chosen):
        rough = [[np.abs(np.diff(luma(x))).mean() for x in (s.restored, s.clean)] for s in chosen]
        return np.divide(*np.transpose(rough))

    murk = gains(s for s in samples if 0.05 < s.transmission.mean() < 0.3)
    empty = gains(s for s in samples if not s.transmission.any())
    assert np.median(murk) > 3
    assert np.median(empty) < 1.1


def test_the_flyover_moves_and_its_water_hides_what_is_far():
    flyover = Flyover(160, 90, frames=4)
    first, second, *_ = (frame.astype(float) for frame in flyover)
    moved = np.abs(first - second).mean(2)
    assert moved[flyover.range < 1.5].mean() > 3 * moved[flyover.range > 4].mean()
