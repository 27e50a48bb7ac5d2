"""An ONNX file as the model of an `Enhancer` and of the commands, with its real child process."""

import gc
import hashlib
import json
import os
import signal
import sys
from concurrent.futures import wait
from contextlib import contextmanager

import cv2
import numpy as np
import onnx
import onnx_files as nets
import psutil
import pytest
from onnx_files import Net, expected, export
from support import difference, flyover, hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.errors import ModelError, WeightsError
from uw_enhance_ros.models.onnx import model as onnx_model
from uw_enhance_ros.models.weights import load_model
from uw_enhance_ros.pipeline import pacing
from uw_enhance_ros.tools.bench.onnx_model import write_network


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    file = tmp_path_factory.mktemp("Bjørn's nets") / "My-Net.ONNX"
    net = Net(after=nets.with_map, halvings=4)
    return export(file, net, free=(2, 3), yaml="transmission: t", output_names=["t", "clear"])


@pytest.fixture(scope="module")
def shared(path):
    with Enhancer(model=path, contrast=0, device="cpu") as enhance:
        yield enhance


def child_of(enhance):
    return psutil.Process(enhance._setup.estimator.model._host._process.pid)


def test_the_grid_gives_its_effect_and_native_its_own_pixels(shared):
    frame = cv2.resize(scene(), (201, 150))
    result = shared(frame)
    assert difference(result.image, expected(frame)).mean() < 1.5
    assert (result.model, result.transmission_source) == ("My-Net.ONNX", "model")
    assert np.allclose(result.transmission, 0.625, atol=0.01)
    shared.configure(render="native")
    assert difference(shared(frame).image, expected(frame)).max() <= 1
    shared.configure(render="grid")


def test_it_runs_apart_and_yields_to_the_frames(shared):
    child = child_of(shared)
    assert child.nice() > psutil.Process().nice()
    assert child.num_threads() == 2  # the network's, and one that waits for its parent to end


def test_a_refusal_leaves_the_running_model_and_no_process(shared, tmp_path):
    before, children = shared(scene()).image, psutil.Process().children()
    with pytest.raises(WeightsError, match=r"gone\.onnx cannot be used: .*No such file"):
        shared.configure(model=tmp_path / "gone.onnx")
    assert np.array_equal(shared(scene()).image, before)
    assert psutil.Process().children() == children


def test_an_operator_that_needs_its_own_code_is_refused(tmp_path):
    model = onnx.load(path := export(tmp_path / "net.onnx"))
    model.graph.node[0].domain = model.opset_import.add(domain="acme", version=1).domain
    onnx.save(model, path)
    with pytest.raises(WeightsError, match="not a registered function/op"):
        Enhancer(model=path)


def test_a_network_that_does_not_answer_is_refused(path, monkeypatch):
    monkeypatch.setattr(onnx_model, "PATIENCE", 0)
    with pytest.raises(WeightsError, match="has not answered"):
        Enhancer(model=path, device="cpu")


def test_a_missing_runtime_is_named_with_the_fix(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(WeightsError, match="pip install onnx onnxruntime"):
        Enhancer(model=path)


def test_a_crash_is_an_error_and_a_switch_ends_the_process(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    enhance = Enhancer(model=os.path.relpath(path))
    child_of(enhance).kill()
    with pytest.raises(ModelError, match=r"My-Net\.ONNX failed.*ended with status -9"):
        enhance(scene())
    enhance.configure(model=path)
    child = child_of(enhance)
    enhance.configure(model="clahe")
    gc.collect()
    assert not child.is_running()
    assert not list(tmp_path.iterdir())  # telemetry would have stored an identifier


@contextmanager
def stopped(enhance):
    """No estimate ends until the block does."""
    child_of(enhance).send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        child_of(enhance).send_signal(signal.SIGCONT)
    wait([enhance._setup.pacer._pending.estimate])


def test_no_frame_waits_for_a_slow_network_at_a_switch_or_a_cut(shared, path, monkeypatch):
    monkeypatch.setattr(pacing, "LONGEST_WAIT", -1)
    first, other = scene(), hazed(steel()[:128, :192], 0.5, (90, 70, 20))
    with Enhancer(live=True, contrast=0, device="cpu") as live:
        live(first, 1.0)
        live.configure(model=path)
        with stopped(live):
            assert np.array_equal(live(first, 1.1).image, shared(first).image)
            standing_in = live(other, 1.2)
        assert standing_in.cut
        assert difference(standing_in.image, expected(other)).mean() < 3
        with stopped(live):
            live(other, 1.3)  # the estimate that was under way saw the old scene
        adopted = live(other, 1.4)
        assert adopted.estimate_age == pytest.approx(0.1)
        assert np.array_equal(adopted.transmission, shared(other).transmission)
        assert np.array_equal(adopted.image, shared(other).image)


def test_uw_aae_exported_gives_what_the_built_in_one_does(tmp_path):
    model = load_model("uw_aae")[0]
    model.forward = model.native
    path = export(tmp_path / "aae.onnx", model, (1, 3, model.side, model.side), yaml="bgr: true")
    with Enhancer(model=path) as exported, Enhancer(model="uw_aae") as built_in:
        for frame in flyover()[::4]:
            assert cv2.PSNR(exported(frame).image, built_in(frame).image) > 35


def test_the_commands_take_it_and_give_its_hash(cli, tmp_path):
    path = write_network(tmp_path / "net.onnx", 1)
    sha256 = hashlib.sha256((tmp_path / "net.onnx").read_bytes()).hexdigest()
    (pictures := tmp_path / "in").mkdir()
    cv2.imwrite(str(pictures / "a.png"), scene())
    assert cli("process", pictures / "a.png", "-o", tmp_path / "a.png", "--model", path)[0] == 0
    written = (tmp_path / "a.png").read_bytes()
    assert (sha256.encode() in written, bytes(tmp_path) in written) == (True, False)
    assert cli("eval", pictures, "--model", path, "--json", tmp_path / "a.json")[0] == 0
    assert json.loads((tmp_path / "a.json").read_text())["weights_sha256"] == {path: sha256}
