"""Cameras and subscribers that come, go and misbehave."""

import json
import signal
import sys
import time

import cv2
import numpy as np
import pytest
import torch
from rig import Rig, values
from sensor_msgs.msg import Image
from support import difference, hazed, scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.media.pixels import decode_message
from uw_enhance_ros.models.weights import load_model, save_model
from uw_enhance_ros.ros.messages import nanoseconds
from uw_enhance_ros.ros.probe import wait_until
from uw_enhance_ros.tools.processes import running

DRIFTED = cv2.add(scene(), (0, 0, 9, 0))


def saying(text):
    return lambda status: text in status.message


def test_diagnostics_tell_silence_from_murk(rig):
    rig.unplug()
    assert rig.health(saying("no publisher")).level == b"\x02"
    rig.publisher()
    assert "DDS profile" in rig.health(saying("no frames")).message
    seeds = iter(range(10**6))
    for transmission, said, level in ((0.8, "ok", b"\x00"), (0.01, "poor visibility", b"\x01")):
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


def test_with_a_slow_model_the_newest_frame_wins(rig):
    rig.exchange(scene())
    rig.set("model", "uw_aae"), rig.set("render", "native")
    stamps, frame = [], cv2.resize(scene(), (512, 512))
    report = rig.health(saying("too slow"), lambda: stamps.append(rig.send(frame)))
    wait_until(lambda: rig.find("image", stamps[-1]), "the newest frame")
    assert int(values(report)["dropped"]) > 0
    assert not all(rig.find("image", stamp) for stamp in stamps)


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


def test_a_model_that_gives_nan_is_reported_and_the_node_carries_on(rig, tmp_path):
    model, _ = load_model("rovnet")
    chain = "first_look", "fine", "down", "middle", "coarse", "gather", "decide", "steer"
    with torch.no_grad():  # finite weights that overflow, but only on a bright frame
        for name in ("stem", "describe", *chain):
            getattr(model, name).weight.fill_(6e4 if name in chain else 0)
            getattr(model, name).bias.fill_(-1)
        model.describe.weight[0, 0], model.describe.bias[0] = 6e4, -6e4
    save_model("rovnet", model, tmp_path)
    assert rig.set("weights", str(tmp_path)).successful
    rig.exchange(scene())
    report = rig.health(saying("not finite"), lambda: rig.send(np.full_like(scene(), 230)))
    assert int(values(report)["model_failures"]) > 0
    rig.exchange(scene())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly(ros, tmp_path, stop):
    with Rig(tmp_path) as rig:
        rig.exchange(scene())
        rig.send(scene())
        rig.process.send_signal(stop)
        assert rig.process.wait(10) == 0
    assert "Traceback" not in rig.log.read_text()


def test_a_paused_clock_an_early_best_effort_camera_and_a_misspelt_setting(ros, tmp_path):
    with Rig(tmp_path, {"use_sim_time": True, "strength": 0, "contrats": 0.5}) as rig:
        rig.publisher(Image, reliable=False)
        assert np.array_equal(decode_message(rig.exchange(scene())), scene())
        time.sleep(0.1)
        assert "did you mean 'contrast'" in rig.health().message
        assert rig.health()  # and they keep coming, though /clock never ticks


def test_a_bad_starting_value_is_one_sentence(ros, tmp_path):
    with Rig(tmp_path, {"model": "ucolor"}) as rig:
        assert rig.process.wait(60) == 2
    assert rig.log.read_text().splitlines()[-1].startswith("enhance_node: model must be one of")
    assert "Traceback" not in rig.log.read_text()
