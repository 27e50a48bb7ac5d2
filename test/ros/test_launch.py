import os
import re
import signal
from pathlib import Path

import numpy as np
import psutil
import pytest
from rig import Rig
from support import EPOCH, read_video, scene, write_bag, write_video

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


def test_a_source_is_looped_at_a_rate(ros, tmp_path):
    source = write_video(tmp_path / "clip.mp4")
    arguments = "namespace:=again", f"source:={source}", "loop:=True", "rate:=0.5"
    with Rig(tmp_path, command=[*LAUNCH, *arguments], namespace="/again") as rig:
        frames = len(read_video(source))
        wait_until(lambda: len(rig.received["image"]) > frames, "a second pass")
        player = psutil.Process(int(re.search(r"play.*pid \[(\d+)", rig.log.read_text())[1]))
        assert "--rate=0.5" in player.cmdline()


@pytest.mark.parametrize(
    ("argument", "said"), [("rate:=fast", "--rate"), ("loop:=twice", "loop must be true or false")]
)
def test_a_wrong_rate_or_loop_ends_the_launch(ros, tmp_path, argument, said):
    with Rig(tmp_path, command=[*LAUNCH, "source:=clip.mp4", argument]) as rig:
        rig.process.wait(60)
    assert said in rig.log.read_text()


PARENT = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription, LogInfo
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import PushRosNamespace

def generate_launch_description():
    def ours(**arguments):
        return IncludeLaunchDescription(%r, launch_arguments=arguments.items())

    return LaunchDescription([
        ours(namespace="plain", image_topic="image"),
        DeclareLaunchArgument("device", default_value="/dev/video0"),
        LogInfo(msg=["the parent's device is ", LaunchConfiguration("device")]),
        GroupAction([
            PushRosNamespace("pushed"),
            ours(model=LaunchConfiguration("enhancer"), source=LaunchConfiguration("dive")),
        ]),
    ])
"""


def test_only_an_includes_own_arguments_reach_it_and_its_defaults_stay_inside(ros, tmp_path):
    (tmp_path / "parent.launch.py").write_text(PARENT % LAUNCH[-1])
    bag = write_bag(tmp_path / "dive", {"/camera/image_raw": [scene()]})
    theirs = "model:=rov.urdf", "params_file:=nav2.yaml", "enhancer:=ulap", f"dive:={bag}"
    command = [*LAUNCH[:2], str(tmp_path / "parent.launch.py"), *theirs]
    with Rig(tmp_path, command=command, namespace="/pushed") as rig:
        wait_until(lambda: rig.find("image", EPOCH), "the bag's frame")
        wait_until(lambda: "enhancing /plain/image" in rig.log.read_text(), "the other node")
    log = rig.log.read_text()
    assert dict(re.findall(r"(\w+)\.uw_enhance\]: enhancing .*model='(\w+)'", log)) == {
        "plain": "rovnet",
        "pushed": "ulap",
    }
    assert "the parent's device is /dev/video0" in log
    assert "not using another launch file's params_file, model;" in log
