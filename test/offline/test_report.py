import csv
import json
import os
import re
import shutil
import subprocess

import cv2
import pytest
from support import hazed, steel, write_bag

from uw_enhance_ros.offline.report import timeline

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
    assert json.loads(re.search("FOUND(.*)FOUND", shown.stdout)[1]) == {
        "clip": "inset(0px 0px 0px 20%)",
        "loaded": True,
        "curves": [50] * 5,
        "cells": [
            "poor visibility",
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
