"""A node in this process with one part held or broken, so that nothing depends on speed."""

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue

import pytest
import torch
from rcl_interfaces.msg import Parameter, ParameterValue
from rcl_interfaces.srv import SetParametersAtomically
from rig import Rig, saying, values, wait_until
from support import scene, steel

from uw_enhance_ros import Enhancer
from uw_enhance_ros.pipeline import estimator
from uw_enhance_ros.ros import health, outputs, worker
from uw_enhance_ros.ros.messages import nanoseconds

EXTRAS = "transmission", "quality", "preview/compressed"


@pytest.fixture
def rig(ros, tmp_path):
    with Rig(tmp_path, inside=True) as rig:
        rig.exchange(scene())
        yield rig


@contextmanager
def held(owner, name):
    """Calls of `owner.name` wait for the end of the block, which is given the queue of them."""
    release, calls, real = threading.Event(), SimpleQueue(), getattr(owner, name)

    def waiting(*args, **keywords):
        calls.put(args)
        release.wait()
        return real(*args, **keywords)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, name, waiting)
        try:
            yield calls
        finally:
            release.set()


def send_behind_a_held_frame(rig, calls, count):
    """The stamps of the frame in the model, and of `count` more that have reached the node."""
    totals = rig.node._health.values
    stamps = [rig.send(scene())]
    calls.get(timeout=60)
    for _ in range(count):
        before = totals()["received"]
        stamps.append(rig.send(scene()))
        wait_until(lambda n=before: totals()["received"] > n, "the frame's arrival")
    return stamps


def test_with_a_slow_model_the_newest_frame_wins(rig, monkeypatch):
    monkeypatch.setattr(health, "WINDOW", math.inf)
    before = rig.node._health.values()["dropped"]
    rig.received["image"].clear()
    with held(Enhancer, "__call__") as calls:
        stamps = send_behind_a_held_frame(rig, calls, 5)
    wait_until(lambda: rig.find("image", stamps[-1]), "the newest frame")
    assert [nanoseconds(m.header) for m in rig.received["image"]] == [stamps[0], stamps[-1]]
    assert int(values(rig.health(saying("too slow")))["dropped"]) == before + 4


@pytest.mark.parametrize(
    ("period", "longest_skip", "gives_way"),
    [(math.inf, math.inf, True), (1e-9, math.inf, False), (math.inf, 0, False)],
    ids=["the next frame waits", "it would not save the next frame", "skipped for too long"],
)
def test_extras_give_way_to_the_image(rig, monkeypatch, period, longest_skip, gives_way):
    rig.listen(*EXTRAS)
    rig.exchange(scene(), *EXTRAS)
    monkeypatch.setattr(worker, "LONGEST_SKIP", longest_skip)
    monkeypatch.setattr(rig.node._health, "period", lambda: period)
    before = rig.node._health.values()["skipped_extras"]
    with held(Enhancer, "__call__") as calls:
        first, second = send_behind_a_held_frame(rig, calls, 1)
    wait_until(lambda: all(rig.find(t, second) for t in ("image", *EXTRAS)), "the second set")
    assert rig.find("image", first)
    assert [rig.find(topic, first) is None for topic in EXTRAS] == [gives_way] * 3
    assert rig.node._health.values()["skipped_extras"] - before == gives_way


def test_the_gate_hears_of_a_cut_in_a_frame_that_it_did_not_see(rig, monkeypatch):
    cuts, gate = [], rig.node._worker._gate
    monkeypatch.setattr(worker, "JUDGING_PERIOD", math.inf)
    rig.step(scene(), 10**15), rig.step(steel(), 10**15 + 1), rig.step(steel(), 10**15 + 2)
    rig.node._worker._gate = lambda *args, **named: cuts.append(args[1].cut) or gate(*args, **named)
    monkeypatch.setattr(worker, "JUDGING_PERIOD", 0)
    monkeypatch.setattr(worker, "LONGEST_SKIP", 0)
    rig.step(steel(), 10**15 + 3), rig.step(steel(), 10**15 + 4)
    wait_until(lambda: len(cuts) >= 2, "the gate")
    assert cuts[:2] == [True, False]


def test_a_hung_worker_is_an_error_and_not_slowness(rig, monkeypatch):
    monkeypatch.setattr(health, "HUNG_SECONDS", 0.01)
    with held(Enhancer, "__call__") as calls:
        send_behind_a_held_frame(rig, calls, 5)
        report = rig.health(saying("hung: "))
    assert (report.level, "too slow" in report.message) == (b"\x02", False)
    rig.health(lambda status: "hung" not in status.message)


def test_frames_and_diagnostics_flow_while_a_model_loads(rig):
    with ThreadPoolExecutor(1) as user:
        with held(estimator, "load_model") as calls:
            reply = user.submit(rig.set, "model", "ulap")
            calls.get(timeout=60)
            rig.exchange(scene())
            assert values(rig.health())["model"] == "rovnet"
            assert not reply.done()
        assert reply.result().successful
    rig.health(lambda status: values(status)["model"] == "ulap")


@pytest.mark.parametrize("error", [PermissionError(13, "Permission denied"), KeyError("\udcff")])
def test_any_failure_of_a_change_is_a_refusal(rig, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(estimator, "load_model", fail)
    reply = rig.set("model", "ulap")
    assert not reply.successful
    assert reply.reason == f"model='ulap' could not be applied: {type(error).__name__}: {error}"
    assert rig.node.get_parameter("model").value == values(rig.health())["model"] == "rovnet"
    rig.exchange(scene())


@pytest.mark.parametrize("bad", [{"type": 3, "double_value": 7.0}, {"type": 200}, {"type": 0}])
def test_an_atomic_request_with_one_bad_value_changes_nothing(rig, bad):
    client = rig.probe.create_client(
        SetParametersAtomically, "uw_enhance/set_parameters_atomically"
    )
    wait_until(client.service_is_ready, "the service")
    changes = {"model": {"type": 4, "string_value": "ulap"}, "map_scale": bad}
    parameters = [Parameter(name=n, value=ParameterValue(**v)) for n, v in changes.items()]
    reply = client.call_async(SetParametersAtomically.Request(parameters=parameters))
    wait_until(reply.done, "the reply")
    assert not reply.result().result.successful
    assert values(rig.health())["model"] == "rovnet"


@pytest.mark.parametrize("part", ["model", "output"])
def test_a_failure_is_counted_against_the_part_that_failed(rig, monkeypatch, part):
    with monkeypatch.context() as patch:
        if part == "model":
            nan = torch.full((1,), torch.nan)
            patch.setattr(rig.node._enhancer._setup.estimator, "_run", lambda *_: (nan, nan))
        else:
            patch.setattr(outputs, "publish_image", lambda *_: 1 / 0)
        report = rig.health(saying(f"{part} failures: "), lambda: rig.send(scene()))
    assert {"model": "not finite", "output": "division by zero"}[part] in report.message
    assert [name for name in health.FAILURES if int(values(report)[name])] == [f"{part}_failures"]
    rig.exchange(scene())
