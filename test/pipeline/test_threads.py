"""The background estimate, changes from other threads, and what a host program can see."""

import gc
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from support import scene, steel

from uw_enhance_ros import EnhanceError, Enhancer
from uw_enhance_ros.errors import ModelError
from uw_enhance_ros.grid import cpu_renderer, workers
from uw_enhance_ros.pipeline import pacing


@pytest.fixture(autouse=True)
def every_model_is_slow_and_there_are_two_cores(monkeypatch):
    monkeypatch.setattr(pacing, "BUDGET", -1)
    monkeypatch.setattr(cpu_renderer, "THREADS", 2)


@pytest.fixture
def live():
    with Enhancer(live=True, model="ulap", device="cpu") as enhance:
        assert enhance(scene(), 1.0).estimate_age == 0
        yield enhance


@contextmanager
def held(enhance):
    """No estimate ends until the block does."""
    release, model = threading.Event(), enhance._setup.estimator.model
    with model.register_forward_hook(lambda *_: release.wait() and None):
        try:
            yield
        finally:
            release.set()
    wait([enhance._setup.pacer._pending.estimate])


def test_frames_pass_a_slow_model_and_then_adopt_its_estimate(live):
    tinted = scene().copy()
    tinted[:60] = cv2.add(tinted[:60], (0, 0, 18, 0))  # an even tint leaves this prior's map alone
    with held(live):
        assert [live(tinted, stamp).estimate_age for stamp in (1.25, 1.5)] == [0.25, 0.5]
    adopted = live(tinted, 1.75)
    assert adopted.estimate_age == 0.5
    own, first = live(tinted).transmission, live(scene()).transmission
    assert np.abs(first - own).mean() > 0.002
    assert np.abs(adopted.transmission - own).mean() < np.abs(first - own).mean() / 2  # smoothed
    assert live(steel(), 2.0).estimate_age == 0  # a cut waits for its own estimate


@pytest.mark.parametrize("following", [scene, steel], ids=["same scene", "a cut"])
def test_a_hung_estimate_is_an_error_and_not_a_wait(live, monkeypatch, following):
    monkeypatch.setattr(pacing, "HUNG_SECONDS", 0)
    with held(live):
        live(scene(), 1.25)
        with pytest.raises(ModelError, match="ulap has not answered"):
            live(following(), 1.5)
    assert live(steel(), 1.75).estimate_age == 0


def test_closing_does_not_wait_for_a_hung_estimate(live, monkeypatch):
    monkeypatch.setattr(workers, "LEAVING_SECONDS", 0.01)
    with held(live):
        live(scene(), 1.25)
        live.close()
        with pytest.raises(EnhanceError, match="closed"):
            live(scene())


def test_each_frame_is_wholly_of_one_configuration_while_they_change():
    choices = [{"model": "ulap", "strength": 1}, {"model": "rovnet", "strength": 0.5}]
    expected = {choice["model"]: Enhancer(**choice)(scene()).image for choice in choices}
    enhance, frames = Enhancer(**choices[1]), 0
    with ThreadPoolExecutor(1) as other:
        for choice in choices * 2:
            change, done = other.submit(enhance.configure, **choice), False
            while not done:
                done, frames = change.done(), frames + 1
                result = enhance(scene(), frames / 30)
                assert np.array_equal(result.image, expected[result.model])
            change.result()
            assert result.model == choice["model"]


@pytest.mark.parametrize("closed", [True, False], ids=["closed", "dropped"])
def test_its_threads_end_with_it(closed):
    before, large = set(threading.enumerate()), cv2.resize(scene(), (800, 600))
    enhance = Enhancer(live=True, device="cpu")
    enhance(large, 1.0), enhance(large, 1.5)
    started = set(threading.enumerate()) - before
    assert {thread.name for thread in started} == {"uw-estimate", "uw-render"}
    model = weakref.ref(enhance._setup.estimator.model)
    if closed:
        enhance.close(), enhance.close()
    else:
        del enhance
        for thread in started:
            thread.join(60)
        gc.collect()
        assert model() is None
    assert not any(thread.is_alive() for thread in started)


HOST = """
import threading, warnings, torch
from concurrent.futures import ThreadPoolExecutor
from uw_enhance_ros import Enhancer
from uw_enhance_ros.grid import kernel
assert "run" not in vars(kernel.ROWS) and threading.active_count() == 1
torch.set_num_threads(3)
Enhancer()
warnings.simplefilter("error")
def state():
    with ThreadPoolExecutor(1) as new:
        return new.submit(torch.get_num_threads).result(), list(warnings.filters)
before, seen = state(), []
torch.nn.modules.module.register_module_forward_hook(
    lambda *_: seen.append((torch.get_num_threads(), state() == before)))
Enhancer(device="cpu")
assert set(seen) == {(1, True)}, seen
assert torch.get_num_threads() == 3 and state() == before
"""


def test_a_host_program_sees_no_change_from_any_of_its_threads():
    subprocess.run([sys.executable, "-c", HOST], check=True)
