import os
import re
import signal
from pathlib import Path

import numpy as np
import pytest
from rig import Rig
from support import EPOCH, scene, write_bag

from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.tools.probe import wait_until

pytest.importorskip("launch_ros")

LAUNCH = "ros2", "launch", str(Path(__file__).parents[2] / "launch" / "enhance.launch.py")


def test_it_applies_a_parameter_file_and_restarts_a_dead_node(ros, tmp_path):
    (tmp_path / "p.yaml").write_bytes(
        b"uw_enhance:\r\n  ros__parameters:\r\n    strength: 0\r\n    model: udcp\r\n"
    )
    arguments = (
        "namespace:=rov",
        "image_topic:=/rov/image",
        "model:=ULAP",
        f"params_file:={tmp_path}/p.yaml",
    )
    with Rig(tmp_path, command=[*LAUNCH, *arguments], namespace="/rov") as rig:
        assert np.array_equal(decode_message(rig.exchange(scene())), scene())
        os.kill(int(re.search(r"pid \[(\d+)", rig.log.read_text())[1]), signal.SIGKILL)
        wait_until(lambda: rig.log.read_text().count("model='ulap'") == 2, "the second start")
        assert np.array_equal(decode_message(rig.exchange(scene())), scene())


def test_a_source_is_played_from_its_first_frame(ros, tmp_path):
    bag = write_bag(tmp_path / "my dive", {"/camera/image_raw": [scene()]}, jpeg=True)
    arguments = "namespace:=replay", f"source:={bag}"
    with Rig(tmp_path, command=[*LAUNCH, *arguments], namespace="/replay") as rig:
        assert wait_until(lambda: rig.find("image", EPOCH), "the first frame").width == 192


def test_a_node_that_cannot_start_is_not_restarted(ros, tmp_path):
    with Rig(tmp_path, command=[*LAUNCH, "device:=cuda:99"]) as rig:
        rig.process.wait(60)
    assert rig.log.read_text().count("cuda:99 is not available") == 1
