import os
import subprocess
import sys

from uw_enhance_ros.models import MODELS
from uw_enhance_ros.ros.environment import PROFILE_VARIABLES, profile_environment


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
