"""The compiled loop against torch, which defines what it must give."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import scene
from torch.nn import functional

from uw_enhance_ros.grid.program import recorded
from uw_enhance_ros.models.rovnet import RovNet
from uw_enhance_ros.models.weights import load_model
from uw_enhance_ros.pipeline.view import View

seeds = st.integers(0, 2**31)
sides = st.integers(1, 21)


def assert_agrees(work, *inputs, tolerance=1e-4):
    """It is recorded on other values than it is run on."""
    with torch.inference_mode():
        run = recorded(work, torch.rand_like(inputs[0]))
        for values in inputs:
            for ours, theirs in zip(run(values.numpy()), work(values), strict=True):
                np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


def thumbnails(side):
    real = torch.from_numpy(View(scene()).thumbnail(side)).permute(2, 0, 1)[None].contiguous()
    return real, real / 20 + 0.4, torch.zeros_like(real), torch.ones_like(real)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("weights", ["generated", "lsui"])
def test_the_shipped_networks_give_what_torch_gives(weights, layout):
    model = load_model("rovnet", weights)[0].to(memory_format=layout)
    assert_agrees(model, *thumbnails(model.side), tolerance=2e-3)


@pytest.mark.parametrize("width", [2, 7, 24, 50])
def test_so_does_a_network_of_any_width(width):
    torch.manual_seed(width)
    model = RovNet(width).eval().to(memory_format=torch.channels_last)
    assert_agrees(model, *thumbnails(model.side), tolerance=2e-3)


@given(seeds, sides, sides, sides, sides, st.integers(1, 4), st.integers(1, 3), st.integers(0, 2))
def test_convolutions_of_any_shape(seed, inputs, outputs, height, width, kernel, stride, padding):
    torch.manual_seed(seed)
    layer = torch.nn.Conv2d(inputs, outputs, kernel, stride, padding)
    values = torch.randn(1, inputs, height + kernel, width + kernel)
    assert_agrees(lambda x: [layer(x).relu_()], values)


@given(seeds, sides, sides, sides)
def test_broadcasts_reductions_and_products_of_any_shape(seed, planes, height, width):
    torch.manual_seed(seed)

    def work(x):
        return [
            (x - x.mean((2, 3), keepdim=True)) / (x.abs().amax(1, keepdim=True) + 1).sqrt(),
            torch.cat([x[..., ::2].softmax(1), 2 - x.sigmoid().log()], 3).sum(2),
            x @ x.transpose(2, 3).clamp(-0.5, 1),
            functional.interpolate(x.transpose(2, 3) @ x, scale_factor=2.0, mode="bilinear"),
        ]

    assert_agrees(work, torch.randn(1, planes, height, width))


def test_a_value_that_is_not_a_number_is_not_hidden():
    run = recorded(lambda x: [x.relu().clamp(0, 1).sigmoid()], torch.ones(20))
    assert np.isnan(run(np.full(20, np.nan, np.float32))[0]).all()


@pytest.mark.parametrize(
    ("name", "work"),
    [
        ("cumsum", lambda x: [x.cumsum(0)]),
        ("__bool__", lambda x: [x if x[0] else 2 * x]),
        ("__setitem__", lambda x: [x, x.__setitem__(0, 1)]),
        ("add_", lambda x: [torch.ones(4).add_(x)]),
    ],
)
def test_what_it_cannot_repeat_is_refused_by_name(name, work):
    with pytest.raises(NotImplementedError, match=name):
        recorded(work, torch.ones(4))


def test_threads_get_their_own_answers():
    run = recorded(lambda x: [x @ x], torch.ones(64, 64))
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(run, (np.full((64, 64), n, np.float32) for n in range(200)))
    assert all((answer == 64 * n * n).all() for n, (answer,) in enumerate(answers))


def test_it_does_not_keep_the_tensors_that_it_was_recorded_from():
    def megabyte_program():
        weights = np.ones(250_000, np.float32)
        tensor = torch.from_numpy(weights)
        return recorded(lambda x: [x * tensor], torch.ones(1)), weakref.ref(weights)

    run, weights = megabyte_program()
    gc.collect()
    assert weights() is None
    assert run(np.full(1, 2, np.float32))[0].sum() == 500_000
