"""Cameras and subscribers that come, go and misbehave."""

import json
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from rig import Rig, saying
from sensor_msgs.msg import Image
from support import difference, hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.ros.messages import nanoseconds
from uw_enhance_ros.tools.probe import wait_until
from uw_enhance_ros.tools.processes import node_command, running

DRIFTED = cv2.add(scene(), (0, 0, 9, 0))


def test_diagnostics_tell_silence_from_murk(rig):
    rig.unplug()
    assert rig.health(saying("no publisher")).level == b"\x02"
    rig.publisher()
    assert "DDS profile" in rig.health(saying("no frames")).message
    seeds = iter(range(10**6))
    for transmission, least, said, level in (
        (0.8, 0.25, "ok", b"\x00"),
        (0.01, 0.25, "nothing in view: ", b"\x01"),
        (0.2, 1.0, "poor visibility: ", b"\x01"),
    ):
        rig.set("min_visibility", least)
        report = rig.health(
            lambda status, s=said: status.message.startswith(s),
            lambda t=transmission: rig.send(hazed(steel(128), t, seed=next(seeds))),
        )
        assert report.level == level


def test_a_camera_restarts_with_the_other_qos(rig):
    for reliable in (False, True, False):
        rig.unplug()
        rig.publisher(reliable=reliable)
        assert rig.exchange(cv2.resize(scene(), (1920, 1080))).width == 1920
    rig.unplug()


def test_zero_stamps_flow_and_are_smoothed_and_a_loop_resets(rig):
    rig.set("smoothing", 30)
    rig.exchange(scene())
    still = Enhancer()(DRIFTED).image
    rig.step(scene(), 0)
    smoothed = rig.step(DRIFTED, 0)
    assert (nanoseconds(smoothed.header), smoothed.header.frame_id) == (0, "")
    assert difference(decode_message(smoothed), still).mean() > 1
    rig.step(scene(), 10**18)
    assert np.array_equal(decode_message(rig.step(DRIFTED, 10**9)), still)


def test_one_message_sent_again_and_again_is_frozen(rig):
    frame = hazed(steel(128), 0.8)
    rig.exchange(frame)
    assert rig.health(saying("frozen: "), lambda: rig.send(frame, 10**9)).level == b"\x01"


def test_a_subscriber_that_stalls_or_is_killed_holds_nothing_up(rig, tmp_path):
    log, frame = tmp_path / "log", cv2.resize(scene(), (1280, 720))
    keywords = {
        "namespace": rig.namespace,
        "log": str(log),
        "topics": ["image"],
        "reliable": True,
        "models": [],
    }
    with running(
        [
            sys.executable,
            "-m",
            "uw_enhance_ros.tools.bench.peers",
            "subscriber",
            json.dumps(keywords),
        ]
    ) as other:
        wait_until(
            lambda: rig.exchange(frame) and log.exists() and log.read_text(), "the subscriber"
        )
        for fate in (signal.SIGSTOP, signal.SIGKILL):
            other.send_signal(fate)
            assert [nanoseconds(rig.step(frame, n).header) for n in range(1, 21)] == list(
                range(1, 21)
            )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly(ros, tmp_path, stop):
    with Rig(tmp_path) as rig:
        rig.exchange(scene())
        rig.send(scene())
        rig.process.send_signal(stop)
        assert rig.process.wait(60) == 0
    assert "Traceback" not in rig.log.read_text()


def test_a_paused_clock_an_early_best_effort_camera_and_a_misspelt_setting(ros, tmp_path):
    with Rig(tmp_path, {"use_sim_time": True, "strength": 0, "contrats": 0.5}) as rig:
        rig.publisher(Image, reliable=False)
        assert np.array_equal(decode_message(rig.exchange(scene())), scene())
        assert "did you mean 'contrast'" in rig.health().message
        assert rig.health()  # and they keep coming, though /clock never ticks


def test_a_missing_library_is_one_sentence_that_names_the_interpreter():
    code = "import sys; sys.modules['torch'] = None; from uw_enhance_ros.ros.main import main"
    run = subprocess.run([sys.executable, "-c", f"{code}; sys.exit(main())"], capture_output=True)
    [said] = run.stderr.decode().splitlines()
    assert run.returncode == 2
    assert f"{sys.executable} -m pip install torch" in said


def test_ros_itself_takes_a_parameter_file_saved_on_windows(ros, tmp_path):
    text = "# Bjørn's\r\n/**/uw_enhance:\r\n  ros__parameters:\r\n    strength: 0\r\n"
    (tmp_path / "på.yaml").write_bytes(text.encode("utf-8-sig"))
    command = [*node_command("/windows", {}), "--params-file", str(tmp_path / "på.yaml")]
    with Rig(tmp_path, command=command, namespace="/windows") as rig:
        assert np.array_equal(decode_message(rig.exchange(scene())), scene())


def test_a_bad_starting_value_is_one_sentence(ros, tmp_path):
    with Rig(tmp_path, {"model": "ucolor"}) as rig:
        assert rig.process.wait(60) == 2
    assert rig.log.read_text().splitlines()[-1].startswith("enhance_node: model must be one of")
    assert "Traceback" not in rig.log.read_text()
