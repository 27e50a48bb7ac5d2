import math
import threading

import pytest

from uw_enhance_ros.media.mailbox import Mailbox
from uw_enhance_ros.quality.causes import ADVICE
from uw_enhance_ros.quality.status import Level
from uw_enhance_ros.ros.health import Health


@pytest.fixture(autouse=True)
def nothing_is_forgotten(monkeypatch):
    monkeypatch.setattr("uw_enhance_ros.ros.health.WINDOW", math.inf)


def said(health, publishers=1, other=None):
    return [
        (level, text.split(";")[0].split(":")[0])
        for level, text in health.troubles("/cam", publishers, other, 0)
    ]


def test_the_five_troubles_are_told_apart():
    health = Health()
    assert said(health, 0) == [(Level.ERROR, "no publisher on /cam")]
    assert "set image_transport to compressed" in health.troubles("/cam", 0, "compressed", 0)[0][1]
    assert said(health) == [(Level.ERROR, "no frames from the publisher on /cam")]
    for name in ["received"] * 10 + ["published"]:
        health.count(name)
    assert said(health) == []
    for name in ["bad_frames"] + ["dropped"] * 5:
        health.count(name)
    health.picture_problem = "poor visibility"
    assert [text for _, text in said(health)] == ["bad frames", "too slow", "poor visibility"]


@pytest.mark.parametrize("cause", ADVICE)
def test_each_cause_of_an_unusable_picture_comes_with_advice(cause):
    health = Health()
    health.count("received")
    health.picture_problem = cause
    assert health.troubles("/cam", 1, None, 0) == [(Level.WARN, f"{cause}: {ADVICE[cause]}")]


def test_the_newest_item_wins():
    started, release, done, handled = threading.Event(), threading.Event(), threading.Event(), []

    def handle(item):
        started.set()
        release.wait()
        handled.append(item)
        if item == 4:
            done.set()

    mailbox = Mailbox(handle)
    mailbox.put(1)
    started.wait()
    assert [mailbox.put(item) for item in (2, 3, 4)] == [False, True, True]
    release.set()
    assert done.wait(60)
    assert mailbox.close(60)
    assert handled == [1, 4]
