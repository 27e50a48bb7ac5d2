import json
import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from support import hazed, steel, write_video

from uw_enhance_ros.models import MODELS
from uw_enhance_ros.ros.environment import PROFILE_VARIABLES, profile_environment
from uw_enhance_ros.simulation.flyover import Flyover


def evaluate(cli, tmp_path, *arguments):
    status, shown, errors = cli(
        "eval", *arguments, "--json", tmp_path / "figures.json", "--overwrite"
    )
    assert status == 0, errors
    return json.loads((tmp_path / "figures.json").read_text())["models"], shown


def test_help_loads_nothing_heavy():
    code = "import sys, uw_enhance_ros.cli.main as m; m.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numpy", "cv2", "rclpy"} & set(loaded)


def test_a_bad_value_is_refused_with_the_valid_ones(cli):
    status, _, errors = cli("process", "a", "-o", "b", "--model", "ucolor")
    assert (status, "rovnet, dlrnet" in errors) == (2, True)


def test_models_lists_every_model(cli):
    status, shown, _ = cli("models")
    assert status == 0
    assert all(f"| {name} " in shown for name in MODELS)


def test_doctor_passes_and_names_the_fix_for_a_small_profile(cli, tmp_path, monkeypatch):
    assert cli("doctor")[0] == 0
    (tmp_path / "mine.xml").write_text("<profiles/>")
    monkeypatch.setenv(PROFILE_VARIABLES[0], str(tmp_path / "mine.xml"))
    status, shown, _ = cli("doctor")
    assert (status, "FIX   DDS profile" in shown) == (1, True)
    assert profile_environment() == {}  # the user's own is never replaced


def test_a_missing_torch_names_the_interpreter_and_the_fix(tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    node = subprocess.run(
        [sys.executable, "-m", "uw_enhance_ros.ros.main"],
        env=os.environ | {"PYTHONPATH": paths},
        capture_output=True,
        text=True,
    )
    assert (node.returncode, len(node.stderr.splitlines())) == (2, 1)
    assert f"{sys.executable} -m pip install torch" in node.stderr


def test_eval_scores_pairs_and_says_which_path_it_used(cli, tmp_path):
    for side, picture in (("input", hazed(steel(), 0.4)), ("reference", steel())):
        (tmp_path / side).mkdir()
        cv2.imwrite(str(tmp_path / side / "a.png"), picture)
    models = "--model", "rovnet", "clahe", "--measures", "scores", "inspection"
    figures, shown = evaluate(cli, tmp_path, tmp_path, *models, "--sheet", tmp_path / "out/s.png")
    assert "render: grid" in shown
    assert figures["rovnet"]["psnr"] > figures["raw"]["psnr"] + 3
    assert figures["raw"]["haze_gain"] == pytest.approx(1)
    assert cv2.imread(str(tmp_path / "out/s.png")).shape == (320, 4 * 320, 3)
    figures, shown = evaluate(cli, tmp_path, tmp_path / "input", "--render", "native")
    assert ("render: native" in shown, list(figures["rovnet"])) == (True, ["uciqe", "uiqm"])

    (tmp_path / "input/a.png").rename(tmp_path / "input/b.png")
    assert "b.png has no picture of that name" in cli("eval", tmp_path)[2]


def test_eval_measures_flicker_on_a_clip_and_agreement_with_range(cli, tmp_path):
    clip = write_video(tmp_path / "clip.mp4")
    smooth, rough = (
        evaluate(cli, tmp_path, clip, "--smoothing", s)[0]["rovnet"]["flicker"] for s in (0.3, 0)
    )
    assert smooth < rough / 2
    dive = Flyover(320, 180, 1)
    (tmp_path / "r").mkdir()
    cv2.imwrite(str(tmp_path / "r/a.png"), next(iter(dive)))
    cv2.imwrite(str(tmp_path / "r/a_range_mm.png"), (dive.range * 1000).astype(np.uint16))
    assert evaluate(cli, tmp_path, tmp_path / "r")[0]["rovnet"]["range_agreement"] > 0.6
