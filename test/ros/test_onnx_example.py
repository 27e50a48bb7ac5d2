"""The worked example, run as it stands in the page, against a real node."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from rig import values
from support import scene

from uw_enhance_ros import Enhancer

PAGE = Path(__file__).parents[2] / "docs" / "models.md"
PRELUDE = """
uw-enhance() { "$PYTHON" -m uw_enhance_ros "$@"; }
ros2() { printf '%s\\n' "$@" > asked; }
"""
"""The wheels of rclpy have no ros2 command, so its request is noted, and made by the test."""


def test_the_example_goes_from_torch_to_the_running_node(rig, tmp_path):
    section = PAGE.read_text("utf-8").partition("## Your own network")[2].partition("\n## ")[0]
    blocks = dict(re.findall(r"```(python|sh)\n(.*?)```", section, re.DOTALL))
    environment = {**os.environ, "PYTHON": sys.executable, "ORT_DISABLE_TELEMETRY": "1"}
    for command in (
        [sys.executable, "-c", blocks["python"]],
        ["bash", "-ec", PRELUDE + blocks["sh"]],
    ):
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    *command, name, path = (tmp_path / "asked").read_text().splitlines()
    assert command == ["param", "set", "/uw_enhance"]
    rig.exchange(scene())
    assert rig.set(name, path).successful

    undescribed = shutil.copytree(
        tmp_path, tmp_path / "copy", ignore=lambda *_: ["mine.yaml", "copy"]
    )
    refusal = rig.set(name, str(undescribed / "mine.onnx"))
    assert (refusal.successful, "range: [-1, 1]" in refusal.reason) == (False, True)

    health = values(rig.health(lambda status: values(status)["model"] == path))
    for key, file in ("weights_sha256", "mine.onnx"), ("sha256 of mine.yaml", "mine.yaml"):
        assert health[key] == hashlib.sha256((tmp_path / file).read_bytes()).hexdigest()
    with Enhancer(model=path) as enhance:
        assert np.allclose(rig.exchange(scene()).data, enhance(scene()).image.ravel(), atol=1)
