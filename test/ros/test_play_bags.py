import os
import subprocess
import sys

import pytest
from bag_files import taken, write_blueos, write_ros1_mcap, write_transport
from clips import is_whole
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image

from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.ros.messages import nanoseconds
from uw_enhance_ros.tools.probe import probing, wait_until


@pytest.fixture
def collect(ros):
    """Subscribes where the node would, so that --wait waits for it."""
    with probing(f"/bags{os.getpid()}", "uw_enhance") as probe:

        def subscribe(kind, topic):
            probe.create_subscription(kind, topic, (messages := []).append, 1000)
            return messages

        yield subscribe


def play(source, *options):
    command = sys.executable, "-m", "uw_enhance_ros", "play", source, "--wait", *options
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def assert_whole(frames, numbers):
    wait_until(lambda: len(frames) >= len(numbers), "the last frame")
    assert [nanoseconds(frame.header) for frame in frames] == [*map(taken, numbers)]
    assert all(map(is_whole, map(decode_message, frames), numbers))


def test_the_ffmpeg_transport_plays_on_its_base_topic_with_its_camera_info(collect, tmp_path):
    frames, infos = collect(Image, "/cam/image_raw"), collect(CameraInfo, "/cam/camera_info")
    assert play(write_transport(tmp_path / "dive.mcap", "ffmpeg", 5)).returncode == 0
    assert_whole(frames, range(5))
    wait_until(lambda: len(infos) == 5, "every camera_info")


def test_an_mcap_of_ros_1_messages_plays(collect, tmp_path):
    frames = collect(Image, "/cam/image_raw")
    assert play(write_ros1_mcap(tmp_path / "dive.mcap", 3)).returncode == 0
    assert_whole(frames, range(3))


def test_bursts_are_evened_out_and_a_gap_shows_in_the_exit_status(collect, tmp_path):
    frames, ticks = collect(Image, "/video/UDPStream0/stream"), collect(Clock, "/clock")
    source = write_blueos(tmp_path / "dive.mcap", [0, 1, 2, 18, 19, 20, 21], burst=4)
    played = play(source, "--clock")
    assert (played.returncode, "2 of 7 frames" in played.stderr) == (3, True)
    assert_whole(frames, [0, 1, 2, 20, 21])
    moments = {tick.clock.sec * 10**9 + tick.clock.nanosec for tick in ticks}
    assert moments and moments <= set(map(taken, range(22)))
