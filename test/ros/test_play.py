import subprocess
import sys
import time

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from support import EPOCH, STEP, flyover, read_video, write_bag, write_video

from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.ros.messages import nanoseconds
from uw_enhance_ros.ros.probe import wait_until
from uw_enhance_ros.tools.processes import running

COMMAND = sys.executable, "-m", "uw_enhance_ros"


def play(rig, source, *options):
    return [
        *COMMAND,
        "play",
        str(source),
        "--wait",
        f"--image-topic={rig.namespace}/image",
        *options,
    ]


def collect(rig, kind, topic):
    messages = []
    rig.probe.create_subscription(kind, topic, messages.append, 50)
    return messages


@pytest.mark.parametrize("jpeg", [False, True])
def test_a_bag_reaches_the_node_whole_and_moves_no_vehicle(rig, tmp_path, jpeg):
    commands = collect(rig, Twist, "/cmd_vel")
    rig.listen("camera_info")
    source = write_bag(tmp_path / "dive", jpeg=jpeg)
    subprocess.run(
        play(rig, source, "--image-transport=raw", "--rate=0.25"), check=True, timeout=90
    )
    wait_until(lambda: rig.find("camera_info", EPOCH + 11 * STEP), "the last frame")
    assert [nanoseconds(m.header) for m in rig.received["image"]] == [
        EPOCH + n * STEP for n in range(12)
    ]
    assert commands == []


def test_topics_start_clock_and_loop(rig, tmp_path):
    commands, ticks = collect(rig, Twist, "/cmd_vel"), collect(rig, Clock, "/clock")
    frames = collect(rig, Image, "image")
    options = "--start=0.25", "--loop", "--clock", "--rate=0.5", "--topics", "/cmd_vel"
    with running(play(rig, write_bag(tmp_path / "dive"), *options)) as player:
        wait_until(lambda: len(frames) > 12 and commands and ticks, "two loops")
    assert player.returncode == 0
    # --wait waits for the node alone, so this subscriber may join partway through a loop.
    numbers = [(nanoseconds(m.header) - EPOCH) // STEP for m in frames[:12]]
    assert numbers[numbers.index(8) :][:8] == [8, 9, 10, 11] * 2
    assert (commands[0].linear.x, ticks[0].clock.sec) == (1, EPOCH // 10**9)


def test_a_video_plays_with_its_own_timing(rig, tmp_path):
    rig.set("strength", 0)
    source = write_video(tmp_path / "clip.mp4", flyover(3), times=[0, 300, 1300])
    with running(play(rig, source)):
        wait_until(lambda: rig.received["image"], "the first frame")
        first = time.monotonic()
        wait_until(lambda: len(rig.received["image"]) == 3, "the last frame")
    assert time.monotonic() - first > 0.8
    assert np.diff([nanoseconds(m.header) for m in rig.received["image"]]).tolist() == [
        3 * 10**8,
        10**9,
    ]
    assert np.array_equal(decode_message(rig.received["image"][2]), read_video(source)[2][1])


def test_the_demo_runs_footage_through_a_node_with_nowhere_to_log(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", "/dev/null")
    source = write_video(tmp_path / "clip.mp4")
    shown = subprocess.check_output(
        [*COMMAND, "demo", source, "-o", tmp_path], text=True, timeout=120
    )
    assert "frames at 192×128 came back" in shown
    assert read_video(tmp_path / "before_after.mp4")[0][1].shape == (128, 384, 3)
    assert (tmp_path / "before_after.png").exists()
