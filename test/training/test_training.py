import cv2
import pytest
import safetensors.torch
import torch
from support import hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.errors import DataError, WeightsError
from uw_enhance_ros.training.loop import Run
from uw_enhance_ros.training.options import Options
from uw_enhance_ros.training.perceptual import Perceptual

CPU = torch.device("cpu")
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


def test_training_learns(pairs, tmp_path):
    run = Run(
        Options("rovnet", pairs, val=pairs, steps=60, batch=4, scenes=1, simulated=0), tmp_path, CPU
    )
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


def test_another_runs_folder_is_not_overwritten(tmp_path):
    Run(Options("rovnet", steps=1, batch=2, scenes=1), tmp_path, CPU).train()
    with pytest.raises(DataError, match="other options"):
        Run(Options("rovnet", steps=2, batch=2, scenes=1), tmp_path, CPU)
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
