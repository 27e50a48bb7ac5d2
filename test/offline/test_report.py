import csv
import json
import os
import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.rosbag2 import StoragePlugin, Writer
from support import EPOCH, hazed, steel, write_bag, write_video

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.offline.ownership import note_in
from uw_enhance_ros.offline.report import timeline
from uw_enhance_ros.offline.report.stretches import NO_VIDEO, Moment, Stretches
from uw_enhance_ros.quality.scores import KEYS

CHECK = """<script>addEventListener("load", () => {
  const slider = document.querySelector("input"), top = document.querySelector("img + img");
  slider.value = 20; slider.dispatchEvent(new Event("input"));
  document.body.textContent = "FOUND" + JSON.stringify({
    clip: getComputedStyle(top).clipPath,
    loaded: [...document.images].every(image => image.naturalWidth > 0),
    curves: [...document.querySelectorAll("polyline")].map(line => line.points.length),
    cells: [...document.querySelectorAll("td")].map(cell => cell.textContent),
    fetched: performance.getEntriesByType("resource").length,
    injected: document.querySelectorAll("marquee").length}) + "FOUND";
});</script>"""


@pytest.fixture
def report(tmp_path, cli):
    hull = steel()
    dive = [hazed(hull, 0.02 if 20 <= n < 35 else 0.7, seed=n) for n in range(50)]
    source = write_bag(tmp_path / "<marquee>dive", {"/camera/image": dive})
    assert cli("process", source, "-o", tmp_path / "out.mp4", "--report")[0] == 0
    return tmp_path / "out.mp4.report.html"


def test_the_csv_has_every_frame_with_its_time(report):
    rows = list(csv.DictReader(report.with_suffix(".csv").read_text().splitlines()))
    assert [int(row["frame"]) for row in rows if row["usable"] == "false"] == list(range(20, 35))
    assert (len(rows), rows[30]["utc"]) == (50, "2025-06-15T15:06:40.999Z")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_works_in_a_browser(report, tmp_path):
    report.write_text(report.read_text() + CHECK)
    flags = "headless disable-gpu disable-background-networking disable-component-update"
    flags += " no-first-run dump-dom"
    flags += " no-sandbox" * (os.geteuid() == 0)
    command = [
        "chromium",
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path}/profile",
    ]
    shown = subprocess.run([*command, report.as_uri()], capture_output=True, text=True, timeout=120)
    found = json.loads(re.search("FOUND(.*)FOUND", shown.stdout)[1])
    assert found == {
        "clip": "inset(0px 0px 0px 20%)",
        "loaded": True,
        "curves": [50] * 6,
        "cells": [
            "nothing in view",
            "2025-06-15T15:06:40.666Z",
            "2025-06-15T15:06:41.133Z",
            "0:00.7 to 0:01.1",
            "20 to 34",
        ],
        "fetched": 0,
        "injected": 0,
    }


def test_a_long_dive_is_thinned_without_losing_a_dip(tmp_path, cli, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_POINTS", 8)
    dive = [hazed(steel(128), 0.0 if n == 37 else 0.7, seed=n) for n in range(60)]
    source = write_bag(tmp_path / "dive", {"/image": dive})
    cli("process", source, "-o", tmp_path / "out", "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text()
    heights = [float(point.split(",")[1]) for point in re.search('points="(.*?)"', page)[1].split()]
    assert (len(heights), page.count("<figure>")) == (8, 8)
    assert heights.index(max(heights)) == 37 // 8


def test_a_name_is_never_a_formula(tmp_path, cli):
    (tmp_path / "in").mkdir()
    cv2.imwrite(str(tmp_path / "in/=1+1.png"), steel(64))
    cli("process", tmp_path / "in", "-o", tmp_path / "out", "--report")
    assert ",'=1+1.png," in (tmp_path / "out.report.csv").read_text()


def read(page):
    """The usable share, each stretch's cause and times, and the visibility chart's lines."""
    text = page.read_text()
    cells = re.findall("<td>(.*?)</td>", text)
    chart = text.split("</svg>")[0]
    lines = [
        [float(p.split(",")[0]) for p in line.split()]
        for line in re.findall('points="(.*?)"', chart)
    ]
    return (
        int(re.search(r"\((\d+) %\)", text)[1]),
        list(zip(cells[::5], cells[3::5], strict=True)),
        lines,
    )


def views(count):
    return [hazed(np.roll(steel(128), 3 * n, 1), 0.7, seed=n) for n in range(count)]


def write_timed_bag(path, frames, ticks=(), pictures=None):
    """A camera's (log time, stamp) in seconds, and the times of another topic's messages."""
    store, pictures = types.store(), pictures or views(len(frames))
    vector = types.make("geometry_msgs/msg/Vector3", 1.0, 0.0, 0.0)
    sent = [(seconds, "/tick", vector) for seconds in ticks]
    for (seconds, stamp), picture in zip(frames, pictures, strict=True):
        header = types.header(EPOCH + round(stamp * 1e9), "cam")
        sent.append((seconds, "/image", types.image(header, picture, "bgr8")))
    with Writer(path, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        kinds = {topic: message.__msgtype__ for _, topic, message in sent}
        ends = {t: writer.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
        for seconds, topic, message in sorted(sent, key=lambda each: each[0]):
            data = store.serialize_cdr(message, kinds[topic])
            writer.write(ends[topic], EPOCH + round(seconds * 1e9), data)


def test_the_csv_keeps_its_columns(report):
    columns = report.with_suffix(".csv").read_text().splitlines()[0].split(",")
    assert columns == ["camera", "file", "frame", "seconds", "utc", "problem", *KEYS]


def test_time_without_video_is_not_usable_and_not_drawn(inputs, process):
    times = [100 * n + 12_000 * (n >= 20) for n in range(40)]
    write_video(inputs / "dropout.mp4", views(40), times)
    process("dropout.mp4 -o out.mp4 --report")
    share, stretches, (before, after) = read(inputs / "out.mp4.report.html")
    assert (share, stretches) == (25, [("no video", "0:02.0 to 0:14.0")])
    assert (len(before), len(after)) == (20, 20)
    assert after[0] - before[-1] > 0.7 * (after[-1] - before[0])


def test_a_camera_that_starts_late_and_dies_early(inputs, process):
    write_timed_bag(inputs / "dive", [(3 + n / 10,) * 2 for n in range(20)], ticks=range(11))
    process("dive -o out --report")
    stretches = [("no video", "-0:03.0 to 0:00.0"), ("no video", "0:02.0 to 0:07.0")]
    assert read(inputs / "out.report.html")[:2] == (20, stretches)


def test_a_time_lapse_has_no_gaps(inputs, process):
    write_video(inputs / "lapse.mp4", views(6), [5000 * n for n in range(6)])
    process("lapse.mp4 -o out.mp4 --report")
    assert read(inputs / "out.mp4.report.html")[:2] == (100, [])


def test_one_message_sent_again_with_its_old_stamp_is_frozen(inputs, process):
    write_timed_bag(inputs / "dive", [(n / 10, 0) for n in range(40)], pictures=views(1) * 40)
    process("dive -o out --report")
    assert [cause for cause, _ in read(inputs / "out.report.html")[1]] == ["frozen"]


@given(
    st.lists(
        st.tuples(
            st.integers(3, 40), st.sampled_from([None, "black"]), st.sampled_from([0, 2, 60])
        ),
        min_size=1,
        max_size=8,
    )
)
def test_every_second_is_usable_unusable_or_without_video(parts):
    stretches, number, seconds, gaps = Stretches(stills=False), 0, 0.0, []
    for count, problem, gap in parts:
        if gap and number:
            gaps.append(gap)
            seconds += gap
        for _ in range(count):
            stretches.add(Moment(number, round(seconds * 1e9), seconds), problem)
            number, seconds = number + 1, seconds + 0.04
    summary = stretches.summary(0, 0)
    usable = sum(0.04 * count for count, problem, _ in parts if problem is None)
    assert (summary.seconds, summary.usable_seconds) == pytest.approx((seconds, usable))
    assert [s.seconds for s in summary.stretches if s.problem == NO_VIDEO] == pytest.approx(gaps)


def test_a_picture_that_failed_is_in_the_report_as_text(inputs, process):
    (inputs / "frames/<b>.png").write_text("not a picture")
    assert process("frames -o out --report")[0] == 1
    page = (inputs / "out.report.html").read_text()
    assert "<b>Loss:</b> &lt;b&gt;.png: " in page
    assert "frames/" not in page


@pytest.mark.parametrize(("weights", "restricted"), [("lsui", True), ("generated", False)])
def test_academic_weights_are_named_in_the_note_and_the_page(inputs, cli, weights, restricted):
    assert cli("process", "frames/1.png", "-o", "o.png", "--report", "--weights", weights)[0] == 0
    terms = note_in(inputs / "o.png").get("weights_terms", "")
    top = (inputs / "o.png.report.html").read_text().split("<h2>")[0]
    assert ("academic use only" in terms, "academic use only" in top) == (restricted, restricted)
