import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from uw_enhance_ros.simulation import camera, water
from uw_enhance_ros.simulation.scenes import random_scenes


@pytest.fixture(scope="module")
def scenes():
    generated = random_scenes(np.random.default_rng(0), 300, 32)
    return (
        torch.from_numpy(np.stack([np.dstack(s) for s in generated]))
        .permute(0, 3, 1, 2)
        .split([3, 1], 1)
    )


def test_range_cannot_be_told_from_the_row(scenes):
    nearness = 1 / scenes[1]
    top_is_nearer = nearness[:, :, :16].mean((1, 2, 3)) > nearness[:, :, 16:].mean((1, 2, 3))
    assert 0.4 < top_is_nearer.float().mean() < 0.6


def test_water_follows_the_formation_model():
    attenuation, veil = torch.tensor([[0.1, 0.2, 0.6], [0.6, 0.5, 0.1]])[:, None, :, None, None]
    one = torch.ones(1, 1, 1, 1)
    wet = water.submerge(
        torch.full((1, 3, 1, 1), 0.8), 2 * one, water.Water(attenuation, veil, one, one)
    )
    transmission = torch.exp(-2 * attenuation)
    assert torch.allclose(wet.transmission, transmission)
    assert torch.allclose(wet.image, 0.8 * transmission + veil * (1 - transmission))


@pytest.mark.parametrize(("kind", "channel"), [("blue", 0), ("green", 1), ("brown", 2)])
def test_each_kind_of_water_has_its_colour(scenes, kind, channel):
    torch.manual_seed(0)
    assert water.random_water(scenes[1], kind).veil.mean((0, 2, 3)).argmax() == channel


@given(st.integers(0, 2**31))
def test_every_draw_is_a_picture(scenes, seed):
    torch.manual_seed(seed)
    clear, ranges = (part[seed % 280 :][:16] for part in scenes)
    wet = water.submerge(clear, ranges, water.random_water(ranges))
    for image in (*wet, camera.film(wet.image)):
        assert 0 <= image.min() <= image.max() <= 1
