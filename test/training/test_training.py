import shutil
from itertools import islice

import cv2
import numpy as np
import pytest
import safetensors.torch
import torch
from gate_scenes import filmed, snow, water
from support import hazed, needs_gpu, scene, steel, write_video

from uw_enhance_ros import Enhancer
from uw_enhance_ros.errors import DataError, WeightsError
from uw_enhance_ros.simulation.materials import Materials
from uw_enhance_ros.training.footage import Footage
from uw_enhance_ros.training.loop import Run
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.perceptual import Perceptual
from uw_enhance_ros.training.series import Series

CPU, GPU = torch.device("cpu"), torch.device("cuda", 0)
VGG = {16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs")
    for side in ("input", "reference"):
        (folder / side).mkdir()
    for seed in range(4):
        cv2.imwrite(str(folder / f"input/{seed}.png"), hazed(steel(96, seed), 0.4))
        cv2.imwrite(str(folder / f"reference/{seed}.jpg"), steel(96, seed))
    return folder


def narrow_vgg(path, depth):
    """The layout of torchvision's VGG, four channels wide."""
    torch.manual_seed(0)
    state, index = {}, 0
    for layers in VGG[depth]:
        for _ in range(layers):
            state[f"features.{index}.weight"] = torch.randn(4, 4 if index else 3, 3, 3) / 4
            state[f"features.{index}.bias"] = torch.full((4,), 0.1)
            index += 2
        index += 1
    (safetensors.torch.save_file if path.suffix == ".safetensors" else torch.save)(state, path)
    return str(path)


@pytest.mark.parametrize("model", ["rovnet", "dlrnet", "uw_aae"])
def test_a_killed_run_resumes_to_the_same_weights(pairs, tmp_path, monkeypatch, model):
    vgg = narrow_vgg(tmp_path / "vgg.safetensors", 16)
    options = Options(
        model, pairs, perceptual=vgg, steps=14, batch=4, width=8, scenes=4, simulated=0.5
    )
    whole = Run(options, tmp_path / "whole", CPU).train()

    step = Run._take_step
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Run, "_take_step", lambda run: step(run) if run.step < 7 else 1 / 0)
        Run(options, tmp_path / "killed", CPU).train()
    resumed = Run(options, tmp_path / "killed", CPU)
    assert resumed.step == 6
    torch.testing.assert_close(
        *map(safetensors.torch.load_file, (resumed.train(), whole)), rtol=0, atol=0
    )
    assert (tmp_path / f"killed/{model}.samples.jpg").exists()


@needs_gpu
@pytest.mark.parametrize("model", ["rovnet", "dlrnet", "uw_aae"])
@pytest.mark.parametrize("devices", [(GPU, GPU), (GPU, CPU), (CPU, GPU)])
def test_a_run_resumes_on_either_device(pairs, tmp_path, monkeypatch, model, devices):
    options = Options(model, pairs, steps=14, batch=4, width=8, scenes=4, simulated=0.5)
    step = Run._take_step
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Run, "_take_step", lambda run: step(run) if run.step < 7 else 1 / 0)
        Run(options, tmp_path, devices[0]).train()
    resumed = Run(options, tmp_path, devices[1])
    assert resumed.step == 6
    resumed.train()
    assert Enhancer(model=model, weights=str(tmp_path))(scene()).image.std() > 1


def test_other_processes_simulate_the_same_frames():
    series = Series(Materials(np.random.default_rng(0), [], 2), 3, 128, 64)
    alone, shared = (list(islice(series.onwards(5, processes), 20)) for processes in (0, 2))
    torch.testing.assert_close(shared, alone, rtol=0, atol=0)
    assert not torch.equal(alone[0][0], alone[1][0])


@pytest.mark.parametrize("device", [CPU, pytest.param(GPU, marks=needs_gpu)])
def test_training_learns(pairs, tmp_path, device):
    options = Options("rovnet", pairs, val=pairs, steps=60, batch=4, scenes=1, simulated=0)
    run = Run(options, tmp_path, device)
    before = run.validate()["psnr"]
    run.train()
    assert run.validate()["psnr"] > before + 4


@pytest.mark.parametrize("model", ["rovnet", "dlrnet", "uw_aae"])
def test_a_shipped_model_is_fine_tuned_on_clear_frames_and_loaded(pairs, tmp_path, cli, model):
    arguments = "--model", model, "--fine-tune", "--clean", pairs / "reference", "-o", tmp_path
    assert cli("train", *arguments, "--steps", 3, "--batch", 2, "--scenes", 2)[0] == 0
    tuned, shipped = Enhancer(model=model, weights=tmp_path), Enhancer(model=model)
    assert tuned.weights.path.parent == tmp_path
    assert 0 < cv2.absdiff(tuned(scene()).image, shipped(scene()).image).mean() < 25


def test_fine_tuning_inherits_what_the_weights_learnt_from(pairs, tmp_path):
    options = Options("rovnet", clean=[pairs / "reference"], fine_tune="lsui", steps=1, scenes=1)
    Run(options, tmp_path, CPU).train()
    file = Enhancer(weights=tmp_path).weights
    assert file.learnt_from == ("LSUI", "the simulator", f"pictures in {pairs.name}/reference")
    assert "academic" in file.terms


def test_pairs_added_since_a_run_or_of_another_shape_are_named(pairs, tmp_path):
    mine = shutil.copytree(pairs, tmp_path / "mine")
    options = Options("rovnet", mine, steps=1, batch=2, scenes=1, width=8)
    Run(options, tmp_path / "run", CPU).train()
    cv2.imwrite(str(mine / "input/new.png"), steel(96))
    cv2.imwrite(str(mine / "reference/new.png"), steel(96)[:50])
    with pytest.raises(DataError, match="pictures have changed"):
        Run(options, tmp_path / "run", CPU)
    with pytest.raises(DataError, match=r"new\.png is 96×50 and its input is 96×96"):
        Run(options, tmp_path / "another", CPU)


def test_footage_is_adapted_to_and_shown_on_frames_that_were_not_used(tmp_path, cli):
    # The default weights already leave this snow alone, so they would have nothing to learn.
    steps = "--steps", 40, "--batch", 2, "--scenes", 2, "--fine-tune", "lsui"
    frames = [filmed(water((30, 35, 30)) + snow(9000, time=n / 25), seed=n) for n in range(13)]
    clip = write_video(tmp_path / "dive.mp4", frames)
    status, shown, _ = cli("train", "--footage", clip, "-o", tmp_path / "tuned", *steps)
    assert (status, "transmission in open water" in shown) == (0, True)
    assert cv2.imread(str(tmp_path / "tuned/rovnet.footage.jpg")).shape == (2 * 180, 2 * 960, 3)
    assert Enhancer(weights=tmp_path / "tuned").weights.learnt_from[-1].endswith("dive.mp4")
    footage = Footage([clip])
    assert len(footage.thumbnails()) == 6
    before, after = footage.compare("rovnet", "lsui", tmp_path / "tuned")[0][
        "gain on its particles"
    ]
    assert after < 0.98 * before

    wall = write_video(tmp_path / "wall.mp4", [steel()] * 13)
    assert "no open water" in cli("train", "--footage", wall, "-o", tmp_path / "none", *steps)[2]


def test_another_runs_folder_is_not_overwritten(tmp_path):
    Run(Options("rovnet", steps=1, batch=2, scenes=1), tmp_path, CPU).train()
    with pytest.raises(DataError, match="other options"):
        Run(Options("rovnet", steps=2, batch=2, scenes=1), tmp_path, CPU)
    checkpoint = tmp_path / "rovnet.checkpoint"
    for kept in (0.5, 0):
        checkpoint.write_bytes(checkpoint.read_bytes()[: int(checkpoint.stat().st_size * kept)])
        with pytest.raises(DataError, match="cut off"):
            Run(Options("rovnet", steps=1, batch=2, scenes=1), tmp_path, CPU)
    (tmp_path / "rovnet.checkpoint").unlink()
    with pytest.raises(DataError, match="would be lost"):
        Run(Options("rovnet", steps=1, batch=2, scenes=1), tmp_path, CPU)


@pytest.mark.parametrize(("depth", "name"), [(16, "vgg.safetensors"), (19, "vgg.pth")])
def test_the_perceptual_loss_takes_either_vgg(tmp_path, depth, name):
    loss = Perceptual(narrow_vgg(tmp_path / name, depth), (1, 5), CPU, torch.float32)
    image = torch.rand(1, 3, 32, 32)
    assert loss([image], image) == 0 < loss([1 - image], image)
    with pytest.raises(WeightsError, match="cannot load"):
        Perceptual(str(tmp_path / "absent.pth"), (1,), CPU, torch.float32)
