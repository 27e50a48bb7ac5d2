"""What `--report` adds to `process`, and the page of a long dive."""

import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.reader import Bag
from uw_enhance_ros.media.bags.writer import BagWriter
from uw_enhance_ros.media.recording import Frame, Record, Topic
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.jobs import single_job
from uw_enhance_ros.offline.overwriting import OverwritePolicy
from uw_enhance_ros.offline.process import Processor
from uw_enhance_ros.offline.provenance import Provenance, method_of
from uw_enhance_ros.offline.report.files import ReportFiles
from uw_enhance_ros.offline.report.sink import ReportSink
from uw_enhance_ros.offline.report_options import ReportOptions
from uw_enhance_ros.offline.sinks import Enhanced
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.gate import UsabilityGate
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.tables import table

START, CAMERA = 1_800_000_000 * 10**9, "/camera/image"
FRAMES, RATE, NAVIGATION_RATE = 600, 30, 300
LONG_RATE = 2
"""Frames a second of the long dive. The page keeps fewer than that."""
OPENED = "<script>onload = () => { document.body.offsetHeight; document.documentElement"
OPENED += ".textContent = `opened in ${performance.now()} ms` }</script>"


def report_table(settings: Mapping[str, Any]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch, Enhancer(**settings) as enhancer:
        folder = Path(scratch)
        source = _record(folder / "in", FRAMES)
        rows = []
        for name, output in (("a bag", "out"), ("a video", "out.mp4")):
            plain, reported = _seconds(enhancer, source, folder / output)
            rates = (f"{FRAMES / seconds:.0f}" for seconds in (plain, reported))
            rows.append([f"to {name}", *rates, f"{100 * (reported / plain - 1):.0f} %"])
        title = f"1080p bag, navigation at {NAVIGATION_RATE} Hz"
        yield table([title, "frames a second", "with --report", "added"], rows)
        yield table(
            ["Report of a dive", "page MB", "opens in, s", "peak MB of the report"],
            (_long_dive(enhancer, source, folder / "long.html", hours) for hours in (0.4, 4)),
        )


def _navigation(seconds: float) -> Iterator[Record]:
    """BlueOS's channels, for a vehicle that mows a lawn."""
    position = {
        "lat": round(56e7 + 3000 * math.sin(seconds / 200)),
        "lon": round(3e7 + seconds),
        "relative_alt": round(-12_000 - 3000 * math.sin(seconds / 500)),
        "hdg": round(seconds * 100) % 36_000,
    }
    for name, fields in (("GLOBAL_POSITION_INT", position), ("RANGEFINDER", {"distance": 1.5})):
        topic = Topic(f"mavlink/1/1/{name}", name, "json", "jsonschema", b"{}")
        content = json.dumps({"header": {}, "message": {"type": name, **fields}})
        yield Record(topic, START + round(seconds * 1e9), content.encode())


def _record(path: Path, count: int) -> Path:
    payloads = cycle([footage.encoded(picture, "jpeg") for picture in footage.frames(footage.HD)])
    with closing(BagWriter(path, path.name)) as bag:
        for number in range(count * NAVIGATION_RATE // RATE):
            for record in _navigation(number / NAVIGATION_RATE):
                bag.write(record)
            if number % (NAVIGATION_RATE // RATE) == 0:
                header = types.header(record.time, "camera")
                bag.write_message(CAMERA, record.time, types.jpeg(header, next(payloads)))
        bag.finish()
    return path


def _seconds(enhancer: Enhancer, source: Path, output: Path) -> tuple[float, float]:
    """Without a report and with one: the best of two, by turns."""
    times: dict[bool, list[float]] = {False: [], True: []}
    for report in [*times] * 2:
        choices, policy = Choices(report=report), OverwritePolicy([source], True)
        start = time.perf_counter()
        Processor(enhancer, choices, policy).run(single_job(source, output), resume=False)
        times[report].append(time.perf_counter() - start)
    return min(times[False]), min(times[True])


def _long_dive(enhancer: Enhancer, source: Path, page: Path, hours: float) -> list[str]:
    """The report alone, of grainy frames, with 3 s in every 20 not usable."""
    grain = np.random.default_rng(0).integers(40, size=(540, 960, 3), dtype=np.uint8)
    picture = cv2.add(footage.frames((960, 540))[0], grain)
    result = enhancer(picture)
    good = replace(UsabilityGate()(picture, result, 0, 0), problem=None)
    bad = replace(good, problem="poor visibility", visibility=0.1)
    with closing(Bag(source)) as bag:
        note = json.dumps(Provenance(bag, method_of(enhancer, Choices())).note([]))
        tracemalloc.start()
        paths = ReportFiles(page).paths
        with closing(ReportSink(paths, bag, [CAMERA], False, ReportOptions())) as sink:
            for number in range(round(hours * 3600 * LONG_RATE)):
                for record in _navigation(number / LONG_RATE):
                    sink.copy(record)
                frame = Frame(CAMERA, number, record.time, 0, picture, logged=record.time)
                sink.write(Enhanced(frame, result, bad if number % 40 < 6 else good))
            sink.finish(note)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    size = f"{page.stat().st_size / 1e6:.1f}"
    return [f"{hours:g} hours", size, _opening_time(page), f"{peak / 1e6:.0f}"]


def _opening_time(page: Path) -> str:
    """Until it is loaded and laid out, by the browser's own clock."""
    if not (chromium := shutil.which("chromium")):
        return "needs chromium"
    with page.open("a") as file:
        file.write(OPENED)
    flags = ["headless", "dump-dom", "disable-gpu", "no-first-run", "disable-component-update"]
    flags += ["disable-background-networking", f"user-data-dir={page.parent / 'profile'}"]
    flags += ["no-sandbox"] * (os.geteuid() == 0)  # it refuses to start as root otherwise
    command = [chromium, *(f"--{flag}" for flag in flags), page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = re.search(r"opened in ([\d.]+) ms", shown)
    return f"{float(found[1]) / 1000:.2f}" if found else "chromium failed"
