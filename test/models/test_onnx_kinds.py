"""The kinds of network that people export, right and wrong, through the server's own methods."""

import re
import warnings

import numpy as np
import onnx_files as nets
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from onnx_files import Net, expected, export
from support import difference, steel
from torch.nn import functional

from uw_enhance_ros.errors import WeightsError
from uw_enhance_ros.models.onnx.server import Server
from uw_enhance_ros.models.onnx.session import providers
from uw_enhance_ros.models.weights import load_model

FRAME = steel(64, paint=(0.45, 0.5, 0.25))[:48]
LAST = {"shape": (1, 48, 64, 3)}
IMAGENET = "mean: [0.485, 0.456, 0.406]\nstd: [0.229, 0.224, 0.225]\n"


def loaded(path):
    server = Server()
    return server, server.load(path, None)


def error_of(server, frame=FRAME):
    output = server.native(frame / np.float32(255))
    return difference((255 * output).round().clip(0, 255).astype(np.uint8), expected(frame)).max()


USUAL = {
    "fixed": {},
    "free size": {"free": (2, 3)},
    "all free": {"free": (0, 1, 2, 3)},
    "free width": {"free": (3,), "yaml": "size: 64x48"},
    "batch of four": {"shape": (4, 3, 48, 64)},
    "no batch": {"shape": (3, 48, 64)},
    "channels last": {"net": Net(nets.from_last, nets.to_last), **LAST},
    "channels last, free": {"net": Net(nets.from_last, nets.to_last), "free": (0, 1, 2), **LAST},
    "last in, first out": {"net": Net(nets.from_last), **LAST},
    "float16": {"net": Net().half(), "dtype": torch.half},
    "float64": {"net": Net(torch.Tensor.float, torch.Tensor.double), "dtype": torch.double},
    "uint8": {
        "net": Net(
            lambda x: nets.from_last(x) / 255, lambda y: nets.to_last(nets.levels(y)).byte()
        ),
        "dtype": torch.uint8,
        **LAST,
    },
    "uint8 in, float out": {"net": Net(lambda x: x / 255), "dtype": torch.uint8},
    "clamped": {"net": Net(after=lambda y: y.clamp(0, 1))},
    "weights as inputs": {"keep_initializers_as_inputs": True},
    "a picture among other outputs": {"net": Net(after=lambda y: (y.mean(), *nets.with_map(y)))},
    "twice the size": {"net": Net(after=lambda y: functional.interpolate(y, scale_factor=2))},
    "second of two pictures": {"net": Net(after=lambda y: (y * 0, y)), "yaml": "output: 1"},
}
DESCRIBED = {
    "tanh": (Net(nets.unsigned, nets.tanh), "range: [-1, 1]", "[-1, 1]"),
    "signed": (Net(nets.unsigned, nets.signed), "range: [-1, 1]", None),
    "signed, clamped": (
        Net(nets.unsigned, lambda y: nets.signed(y).clamp(-1, 1)),
        "range: -1 to 1",
        "[-1, 1]",
    ),
    "tanh out": (Net(after=nets.tanh), "output_range: [-1, 1]", "output_range: [-1, 1]"),
    "signed in": (Net(nets.unsigned), "input_range: [-1, 1]", "input_range: [-1, 1]"),
    "levels": (Net(lambda x: x / 255, nets.levels), "range: [0, 255]", "input_range: [0, 255]"),
    "levels in": (Net(lambda x: x / 255), "input_range: 255", "input_range: [0, 255]"),
    "levels out": (Net(after=nets.levels), "output_range: 0-255", "output_range: [0, 255]"),
    "normalised in": (Net(nets.unnormalised), IMAGENET, "input_mean: [0.485"),
    "normalised out": (
        Net(after=nets.normalised),
        IMAGENET.replace("mean", "output_mean").replace("std", "output_std"),
        "output_",
    ),
    "bgr": (Net(nets.flipped, nets.flipped), "channels: bgr", "channels: bgr"),
    "bgr out": (Net(after=nets.flipped), "output_channels: bgr", "red and blue exchanged"),
    "bgr in": (Net(nets.flipped), "input_channels: bgr", "red and blue exchanged"),
}


@pytest.mark.parametrize("options", USUAL.values(), ids=USUAL)
def test_the_usual_kinds_give_their_own_picture(tmp_path, options):
    server, found = loaded(export(tmp_path / "net.onnx", **options))
    assert (error_of(server) <= 1, found.doubts) == (True, [])


@pytest.mark.parametrize(("net", "yaml", "_"), DESCRIBED.values(), ids=DESCRIBED)
def test_a_description_covers_the_rest(tmp_path, net, yaml, _):
    server, found = loaded(export(tmp_path / "net.onnx", net, yaml=yaml))
    assert (error_of(server) <= 1, found.doubts) == (True, [])


@pytest.mark.parametrize(("net", "_", "cause"), DESCRIBED.values(), ids=DESCRIBED)
def test_without_it_they_are_refused_with_the_cause(tmp_path, net, _, cause):
    with pytest.raises(WeightsError, match=cause and re.escape(cause)):
        loaded(export(tmp_path / "net.onnx", net))


@pytest.mark.parametrize(
    "yaml",
    [
        "range: [0, 255]",
        "input_range: [-1, 1]",
        "output_range: [-1, 1]",
        "range: [-1, 1]",
        IMAGENET,
    ],
)
def test_a_wrong_range_in_a_description_is_refused(tmp_path, yaml):
    with pytest.raises(WeightsError, match=r"try 'input_range: \[0, 1\]', 'output_range: \[0, 1"):
        loaded(export(tmp_path / "net.onnx", Net(after=lambda y: y.clamp(0, 1)), yaml=yaml))


def test_a_description_overrules_a_doubt_but_not_silently(tmp_path):
    [doubt] = loaded(export(tmp_path / "net.onnx", yaml="channels: bgr"))[1].doubts
    assert "probably needs 'channels: rgb'" in doubt


@pytest.mark.parametrize(
    ("after", "said"),
    [
        (lambda y: y * 0 + 0.5, "not a picture of its input"),
        (lambda y: torch.rand_like(y), "not a picture of its input"),
        (lambda y: 1 - y, "not a picture of its input"),
        (lambda y: y.flip(2), "not a picture of its input"),
        (lambda y: y.flip(3), "not a picture of its input"),
        (lambda y: nets.to_last(y).reshape(1, 3, 48, 64), "not a picture of its input"),
        (lambda y: (y - 9).log(), "not finite"),
        (lambda y: y.mean((2, 3)), "no colour picture"),
        (lambda y: y[:, :1], "no colour picture"),
        (lambda y: y[..., 4:-4, 4:-4], "gives 56×40 for 64×48"),
        (lambda y: (y, y * 0.9), "several of its outputs"),
    ],
)
def test_what_is_not_a_picture_of_the_input_is_refused(tmp_path, after, said):
    with pytest.raises(WeightsError, match=said):
        loaded(export(tmp_path / "net.onnx", Net(after=after)))


def stretched(picture):
    spread = picture.std((2, 3), keepdim=True)
    return 0.5 + 0.3 * (picture - picture.mean((2, 3), keepdim=True)) / spread


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


@pytest.mark.parametrize(
    "effect",
    [
        lambda x: x + 0,
        stretched,
        lambda x: x**0.4,
        lambda x: x**2.2,
        lambda x: 0.5 * x,
        lambda x: (2.5 * x).clamp(0, 1),
        lambda x: (x - 0.4) / 0.3 + 0.4,
        lambda x: torch.sigmoid(12 * (x - 0.45)),
        lambda x: x * torch.tensor([3.0, 1.0, 0.7])[:, None, None],
        lambda x: 0.5 + 3 * (x - functional.avg_pool2d(x, 9, 1, 4, count_include_pad=False)),
        lambda x: x.mean(1, keepdim=True).expand(-1, 3, -1, -1),
    ],
)
def test_a_strong_effect_is_no_mismatch(tmp_path, effect):
    assert loaded(export(tmp_path / "net.onnx", Function(effect)))[1].doubts == []


@pytest.mark.parametrize("weights", ["generated", "lsui"])
def test_our_own_network_passes_in_its_own_channel_order_only(tmp_path, weights):
    model = load_model("uw_aae", weights)[0]
    model.forward = model.native
    path = export(tmp_path / "net.onnx", model, (1, 3, model.side, model.side), yaml="bgr: true")
    assert loaded(path)[1].doubts == []
    path.with_suffix(".yaml").unlink()
    with pytest.raises(WeightsError, match="channels: bgr"):
        loaded(path)


@pytest.fixture(scope="module")
def halving(tmp_path_factory):
    path = tmp_path_factory.mktemp("halving") / "net.onnx"
    return loaded(export(path, Net(halvings=5), (1, 3, 64, 64), free=(2, 3)))[0]


@given(st.integers(1, 64), st.integers(1, 48))
def test_any_size_is_padded_to_the_multiple_that_it_needs(halving, width, height):
    assert error_of(halving, FRAME[:height, :width]) <= 1


def test_a_size_that_is_free_only_in_name_needs_stating(tmp_path):
    net = Net(after=lambda y: y.reshape(1, 3, 48, 64))
    with pytest.raises(WeightsError, match=r"size: \[WIDTH, HEIGHT\]"):
        loaded(export(tmp_path / "net.onnx", net, free=(2, 3)))
    server, _ = loaded(export(tmp_path / "net.onnx", net, free=(2, 3), yaml="size: [64, 48]"))
    assert server.native(np.zeros((30, 50, 3), np.float32)).shape == (30, 50, 3)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (
            {"net": Net(lambda x: x.expand(-1, 3, -1, -1)), "shape": (1, 1, 48, 64)},
            "three channels",
        ),
        ({"net": Net(torch.Tensor.float), "dtype": torch.int64}, "floating point or uint8"),
        ({"yaml": "size: 128"}, "exported for 64×48"),
        ({"yaml": "output: clear", "output_names": ["enhanced"]}, "it gives enhanced"),
        ({"net": Net(after=lambda y: (y, 9 * y[:, 0])), "yaml": "transmission: 1"}, "from 0 to 1"),
    ],
)
def test_an_unsuitable_network_is_refused(tmp_path, options, said):
    with pytest.raises(WeightsError, match=said):
        loaded(export(tmp_path / "net.onnx", **options))


def test_a_network_of_two_inputs_is_refused(tmp_path):
    path, example = tmp_path / "net.onnx", torch.zeros(1, 3, 32, 32)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(Function(lambda a, b: a + b), (example, example + 1), path, dynamo=False)
    with pytest.raises(WeightsError, match="must take one picture"):
        loaded(path)


def test_a_gpu_is_used_where_the_build_has_it_and_no_remote_provider_ever():
    cpu, cuda, tensorrt, azure = (
        f"{name}ExecutionProvider" for name in ("CPU", "CUDA", "Tensorrt", "Azure")
    )
    build = [azure, cuda, tensorrt, cpu]
    assert providers(build, 1) == [(tensorrt, {"device_id": 1}), (cuda, {"device_id": 1}), cpu]
    assert providers(build, None) == providers([azure, cpu], 0) == [cpu]
