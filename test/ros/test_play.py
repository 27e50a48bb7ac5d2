import os
import subprocess
import sys
import time

import numpy as np
import pytest
from geometry_msgs.msg import Twist
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image
from support import EPOCH, STEP, flyover, read_video, write_bag, write_video

from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.ros.messages import nanoseconds
from uw_enhance_ros.tools.probe import probing, wait_until
from uw_enhance_ros.tools.processes import running

COMMAND = sys.executable, "-m", "uw_enhance_ros"


@pytest.fixture
def listener(ros):
    """Stands where the node would, so that --wait waits for it, and drops nothing however slow."""
    with probing(f"/play{os.getpid()}", "uw_enhance") as probe:
        yield probe


def play(listener, source, *options):
    topic = f"--image-topic={listener.get_namespace()}/image"
    return [*COMMAND, "play", str(source), "--wait", topic, *options]


def collect(listener, kind, topic):
    messages = []
    listener.create_subscription(kind, topic, messages.append, 1000)
    return messages


def numbers(messages):
    return [(nanoseconds(message.header) - EPOCH) / STEP for message in messages]


@pytest.mark.parametrize("jpeg", [False, True])
def test_a_bag_arrives_whole_and_moves_no_vehicle(listener, tmp_path, jpeg):
    commands, infos = (
        collect(listener, Twist, "/cmd_vel"),
        collect(listener, CameraInfo, "camera_info"),
    )
    frames = collect(listener, Image, "image")
    source = write_bag(tmp_path / "dive", {"/camera/image_raw": flyover(5)}, jpeg=jpeg)
    subprocess.run(play(listener, source, "--image-transport=raw"), check=True, timeout=120)
    wait_until(lambda: 4 in numbers(frames) and 4 in numbers(infos), "the last frame")
    assert numbers(frames) == [0, 1, 2, 3, 4]
    assert commands == []


def test_topics_start_clock_and_loop(listener, tmp_path):
    commands, ticks = collect(listener, Twist, "/cmd_vel"), collect(listener, Clock, "/clock")
    frames = collect(listener, Image, "image")
    options = "--start=0.25", "--loop", "--clock", "--rate=0.5", "--topics", "/cmd_vel"
    with running(play(listener, write_bag(tmp_path / "dive"), *options)) as player:
        wait_until(lambda: len(frames) >= 8 and commands and ticks, "two loops")
    assert player.returncode == 0
    assert numbers(frames[:8]) == [8, 9, 10, 11] * 2
    assert (commands[0].linear.x, ticks[0].clock.sec) == (1, EPOCH // 10**9)


def test_a_video_plays_with_its_own_timing(listener, tmp_path):
    source = write_video(tmp_path / "clip.mp4", flyover(3), times=[0, 300, 2000])
    with running(play(listener, source)):
        wait_until(lambda: listener.count_publishers("image"), "the player")
        start = time.monotonic()  # it cannot begin before this, and a slow machine only adds
        frames = collect(listener, Image, "image")
        wait_until(lambda: len(frames) == 3, "the last frame")
        assert time.monotonic() - start > 2
    assert np.diff([nanoseconds(m.header) for m in frames]).tolist() == [3 * 10**8, 17 * 10**8]
    assert np.array_equal(decode_message(frames[2]), read_video(source)[2][1])


def test_the_demo_runs_footage_through_a_node_with_nowhere_to_log(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_HOME", "/dev/null")
    source = write_video(tmp_path / "clip.mp4")
    shown = subprocess.check_output(
        [*COMMAND, "demo", source, "-o", tmp_path], text=True, timeout=120
    )
    assert "frames at 192×128 came back" in shown
    assert read_video(tmp_path / "before_after.mp4")[0][1].shape == (128, 384, 3)
    assert (tmp_path / "before_after.png").exists()
