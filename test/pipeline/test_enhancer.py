import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch
from support import difference, flyover, hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.errors import DeviceError, FrameError, ModelError, WeightsError
from uw_enhance_ros.grid import devices


@pytest.fixture
def enhance():
    return Enhancer(device="cpu")


def test_the_core_imports_neither_ros_nor_training():
    code = "import sys, uw_enhance_ros as u; u.Enhancer(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not [name for name in loaded if name == "rclpy" or "uw_enhance_ros.training" in name]


def test_haze_and_cast_are_removed(enhance):
    clear = steel()
    hazy = hazed(clear, 0.3, (160, 110, 30))
    assert difference(enhance(hazy).image, clear).mean() < 0.55 * difference(hazy, clear).mean()


def test_a_result_is_the_callers_to_keep(enhance):
    frame = scene()
    result = enhance(frame, 1.0)
    image = result.image.copy()
    frame[:] = 0
    enhance(steel(), 1.1)
    assert np.array_equal(result.image, image)
    assert np.array_equal(result.transmission, enhance(scene()).transmission)
    assert np.allclose(result.rmt, 1 - result.transmission, atol=1e-6)


def test_strength_zero_passes_the_frame_bit_for_bit():
    frame = scene()
    image = Enhancer(strength=0)(frame).image
    assert np.array_equal(image, frame)
    assert not np.shares_memory(image, frame)


def test_contrast_stretches():
    spreads = [Enhancer(contrast=c)(scene()).image.std() for c in (0, 0.25, 1)]
    assert spreads[0] < spreads[1] < spreads[2]


def test_strided_and_read_only_frames_are_taken(enhance):
    frame = np.broadcast_to(scene()[::-1, ::2], (128, 96, 3))
    assert np.array_equal(enhance(frame).image, enhance(frame.copy()).image)


@pytest.mark.parametrize(
    "frame",
    [
        None,
        np.zeros((4, 4), np.uint8),
        np.zeros((4, 4, 3)),
        np.zeros((0, 4, 3), np.uint8),
        np.zeros((1, 16385, 3), np.uint8),
    ],
)
def test_what_is_not_a_frame_is_refused(enhance, frame):
    with pytest.raises(FrameError):
        enhance(frame)


@pytest.mark.parametrize("level", [0, 16])
@pytest.mark.parametrize("bars", [((20, 31), (0, 0)), ((0, 0), (90, 90)), ((9, 9), (14, 15))])
def test_black_bars_are_left_alone_and_change_nothing(enhance, bars, level):
    boxed = np.pad(scene(), (*bars, (0, 0)), constant_values=level)
    expected = np.pad(enhance(scene()).image, (*bars, (0, 0)), constant_values=level)
    result = enhance(boxed)
    assert np.array_equal(result.image, expected)
    assert np.array_equal(result.transmission, np.pad(enhance(scene()).transmission, bars))


@pytest.mark.parametrize("quality", [50, 70, 90])
@pytest.mark.parametrize("bar", [21, 26, 31])
def test_bars_are_found_through_compression(enhance, quality, bar):
    boxed = np.pad(scene(), ((bar, bar), (0, 0), (0, 0)))
    area = enhance(cv2.imdecode(cv2.imencode(".jpg", boxed, [1, quality])[1], 1)).view.area
    assert area == pytest.approx((bar, bar + 128, 0, 192), abs=1)


def test_a_caption_in_a_bar_does_not_hide_the_bar(enhance):
    boxed = np.pad(scene(), ((24, 24), (0, 0), (0, 0)))
    boxed[6:14, 10:60] = 255
    assert enhance(boxed).view.area == (24, 152, 0, 192)


def test_darkness_beyond_the_lamps_is_not_a_bar(enhance):
    fall_off = np.clip(np.linspace(-0.5, 1, 256), 0, 1)[:, None, None]
    assert enhance((steel() * fall_off).astype(np.uint8)).view.area == (0, 256, 0, 256)


@pytest.mark.parametrize("region", [(0, 0, 96, 32), (0, 0, 0.5, 0.25)])
def test_what_is_in_an_ignored_region_changes_nothing_outside_it(region):
    enhance = Enhancer(ignore_regions=[region])
    covered = scene()
    covered[:32, :96] = (0, 0, 255)
    first, second = enhance(scene()), enhance(covered)
    assert np.array_equal(first.image[32:], second.image[32:])
    assert np.array_equal(first.transmission, second.transmission)


def test_ignoring_the_whole_frame_still_gives_a_picture():
    assert np.isfinite(Enhancer(ignore_regions=[(0, 0, 1, 1)])(scene()).transmission).all()


def test_a_failed_change_changes_nothing(enhance, tmp_path):
    before = enhance(scene()).image
    with pytest.raises(WeightsError):
        enhance.configure(model="dlrnet", strength=0.1, weights=tmp_path)
    assert np.array_equal(enhance(scene()).image, before)


@pytest.mark.parametrize("fault", [lambda out: out * torch.nan, lambda _: 1 / 0])
def test_a_model_that_fails_costs_that_frame_only(enhance, fault, monkeypatch):
    first, second, third = flyover(3)
    untroubled, estimator = enhance.twin(), enhance._setup.estimator
    enhance(first, 0.0), untroubled(first, 0.0)
    with monkeypatch.context() as patch, pytest.raises(ModelError):
        run = estimator._run
        patch.setattr(estimator, "_run", lambda *given: [fault(out) for out in run(*given)])
        enhance(second, 0.1)
    assert np.array_equal(enhance(third, 0.2).image, untroubled(third, 0.2).image)


def break_the_device(enhance):
    def lost(*_):
        raise DeviceError("cuda:0 failed: it fell off the bus")

    enhance._setup = replace(enhance._setup, renderer=SimpleNamespace(begin=lambda _: lost))


def test_auto_moves_to_the_cpu_when_the_gpu_fails(enhance):
    auto = Enhancer(device="auto")
    break_the_device(auto)
    with pytest.warns(RuntimeWarning, match="moving to the CPU"):
        assert np.array_equal(auto(scene()).image, enhance(scene()).image)
    auto.configure(model="ulap")
    assert (auto.device, auto.gpu_failure) == ("cpu", "cuda:0 failed: it fell off the bus")


def test_a_named_device_is_never_swapped_for_another(enhance):
    break_the_device(enhance)
    with pytest.raises(DeviceError):
        enhance(scene())
    with pytest.raises(DeviceError, match="cuda:99 is not available"):
        Enhancer(device="cuda:99")


def test_auto_warns_of_a_gpu_that_torch_cannot_use(monkeypatch):
    monkeypatch.setattr(devices, "GPU_FILES", [__file__])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.warns(RuntimeWarning, match="there is an NVIDIA GPU"):
        assert Enhancer().device == "cpu"


def test_a_balanced_picture_is_nearly_left_alone(enhance):
    deck = steel(seed=4)
    shift = np.subtract(cv2.mean(enhance(deck).image), cv2.mean(deck))[:3]
    assert np.ptp(shift) < 10


def test_no_red_at_all_gives_no_red_glow(enhance):
    frame = scene()
    frame[..., 2] = 0
    blue, green, red, _ = cv2.mean(enhance(frame).image)
    assert red < max(blue, green) + 10
