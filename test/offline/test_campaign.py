"""Many dives at once: the same bytes however they are run, and one index."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import clips
import psutil
import pytest
from files import hidden, snapshot
from navigation_files import subtitles, views
from support import write_bag, write_video

from uw_enhance_ros.cli.main import main
from uw_enhance_ros.offline.campaign import processes
from uw_enhance_ros.offline.campaign.plan import Plan
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.jobs import Job
from uw_enhance_ros.tools.bench.dask_cluster import dask_cluster

NIGHT = "long.mp4", "clear.mp4", "clear.ass", "black.mp4", "bag", "broken.mp4", "Thumbs.db"
WAIT = 120


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A night's dives, and in `alone` what one process makes of them."""
    folder = tmp_path_factory.mktemp("night")
    clips.write(folder / "long.mp4", numbers=range(300))
    write_video(folder / "clear.mp4", views(12))
    (folder / "clear.ass").write_text(subtitles(["Depth: 12 m"]))
    write_video(folder / "black.mp4", [0 * view for view in views(12)])
    write_bag(folder / "bag")
    (folder / "broken.mp4").write_text("not a video")
    (folder / "Thumbs.db").write_text("not a dive")
    inputs = [str(folder / name) for name in NIGHT]
    assert main(["process", *inputs, "-o", str(folder / "alone"), "--report", "--jobs=1"]) == 1
    return folder


def contents(folder):
    return {path.relative_to(folder): data for path, data in snapshot(folder).items()}


@contextmanager
def campaign(night, output, *more):
    command = [sys.executable, "-m", "uw_enhance_ros", "process", *NIGHT, "--report", "-o", output]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = ["env", "--default-signal=INT", *command, *more]
    with subprocess.Popen(command, cwd=night, preexec_fn=os.setpgrp, **pipes) as child:
        try:
            yield child
        finally:
            child.kill()


def writer_of_the_long_dive(candidates):
    """The process that has its draft open."""
    deadline = time.monotonic() + WAIT
    while time.monotonic() < deadline:
        for process in candidates():
            with suppress(psutil.Error, OSError):
                if any(file.path.endswith(".long.mp4.partial") for file in process.open_files()):
                    return process
        time.sleep(0.02)
    pytest.fail("no worker took the long dive")


def test_the_index_lists_failures_and_then_the_worst_dive_first(night):
    page = (night / "alone/index.html").read_text()
    links = re.findall('<a href="(.*?)"', page)
    assert (len(links), links[0]) == (4, "black.mp4.report.html")
    assert all((night / "alone" / link).is_file() for link in links)
    assert page.index("broken.mp4") < page.index("black.mp4")
    assert not re.search("clear.ass|Thumbs.db", page)  # neither is a failed dive
    assert str(night) not in page


def test_jobs_give_the_same_bytes_with_one_bar_and_no_port_though_a_worker_is_killed(night):
    with campaign(night, "jobs", "--jobs=2") as child:
        parent = psutil.Process(child.pid)
        worker = writer_of_the_long_dive(parent.children)
        assert not [c for p in (parent, *parent.children()) for c in p.net_connections("inet")]
        worker.kill()
        shown, errors = child.communicate(timeout=WAIT)
    assert (child.returncode, errors.count("redoing"), "redoing long.mp4" in errors) == (1, 1, True)
    assert shown.count(" frames") == 4
    bars = [line for line in errors.splitlines() if "%|" in line]
    assert all(" of 5 inputs" in bar for bar in bars)
    assert "5 of 5 inputs: 100%" in bars[-1]
    assert contents(night / "jobs") == contents(night / "alone")


def test_ctrl_c_stops_every_worker_and_leaves_no_draft(night):
    with campaign(night, "stopped", "--jobs=2", "--quiet") as child:
        parent = psutil.Process(child.pid)
        worker = writer_of_the_long_dive(parent.children)
        os.killpg(child.pid, signal.SIGINT)
        _, errors = child.communicate(timeout=WAIT)
    assert (child.returncode, "Traceback" in errors, worker.is_running()) == (130, False, False)
    assert (hidden(night / "stopped"), (night / "stopped/long.mp4").exists()) == ([], False)


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(night):
    pytest.importorskip("distributed")
    with dask_cluster(2) as (address, servers):
        workers = [psutil.Process(server.pid) for server in servers[1:]]
        with campaign(night, "cluster", "--cluster", address) as child:
            worker = writer_of_the_long_dive(lambda: workers)
            connections = psutil.Process(child.pid).net_connections("inet")
            assert psutil.CONN_LISTEN not in [each.status for each in connections]
            worker.kill()
            shown, errors = child.communicate(timeout=WAIT)
        assert (child.returncode, shown.count(" frames")) == (1, 4), errors
        assert "5 of 5 inputs: 100%" in errors
        assert contents(night / "cluster") == contents(night / "alone")

        with campaign(night, "left", "--cluster", address) as child:
            writer_of_the_long_dive(lambda: workers)
            child.send_signal(signal.SIGINT)
            _, errors = child.communicate(timeout=WAIT)
        assert (child.returncode, "Traceback" in errors, hidden(night / "left")) == (130, False, [])

        with campaign(night, "lost", "--cluster", address) as child:
            writer_of_the_long_dive(lambda: workers)
            servers[0].kill()
            _, errors = child.communicate(timeout=WAIT)
        assert (child.returncode, "Traceback" in errors, address in errors) == (1, False, True)


def test_a_dive_that_kills_every_worker_fails_in_the_end():
    plan = Plan((), {}, Choices(), False, True, partial(os._exit, 9))
    job = Job(Path("a.mp4"), Path("b.mp4"), "video")
    with pytest.warns(UserWarning, match="redoing") as warned:
        [(_, ending)] = processes.in_processes(plan, [job], print, 2)
    assert (len(warned), "memory may be short" in str(ending)) == (2, True)


@pytest.mark.parametrize("address", ["", "localhost", "http://127.0.0.1:8786", "tcp://:1"])
def test_a_cluster_is_named_in_full(cli, address):
    status, _, errors = cli("process", "a.mp4", "-o", "b.mp4", "--cluster", address)
    assert (status, "tcp://HOST:8786" in errors.splitlines()[-1]) == (2, True)


def test_a_setting_that_no_worker_can_use_is_told_once(inputs, cli):
    status, _, errors = cli(
        *["process", "clip.mp4", "bag", "-o", "out", "--jobs=2", "--quiet", "--weights=no"]
    )
    assert (status, len(errors.splitlines()), "weights must be" in errors) == (1, 1, True)


def test_the_index_follows_the_reports_in_its_folder(inputs, process):
    def listed():
        return set(re.findall('<a href="(.*?).report.html"', Path("out/index.html").read_text()))

    process("clip.mp4 bag -o out --report")
    shutil.copy("clip.mp4", "later.mp4")
    assert process("later.mp4 frames -o out --report")[0] == 0
    assert listed() == {"clip.mp4", "bag", "later.mp4", "frames"}
    process("clip.mp4 bag -o out --overwrite --strength 0.5")
    assert listed() == {"later.mp4", "frames"}
    process("later.mp4 frames -o out --overwrite --strength 0.5")
    assert not Path("out/index.html").exists()


def test_an_index_of_the_users_own_is_never_replaced(inputs, process):
    Path("out").mkdir()
    Path("out/index.html").write_text("our site")
    before = snapshot(inputs)
    status, _, errors = process("clip.mp4 bag -o out --report --overwrite")
    assert (status, "index.html" in errors, snapshot(inputs)) == (1, True, before)
    assert process("clip.mp4 bag -o out")[0] == 0
    assert Path("out/index.html").read_text() == "our site"


@pytest.mark.parametrize(
    ("cpu", "memory", "expected"),
    [("max 100000", "max", 3), ("150000 100000", "max", 2), ("max 100000", "1000000000", 1)],
)
def test_the_default_is_what_cores_and_memory_allow(tmp_path, monkeypatch, cpu, memory, expected):
    (tmp_path / "cpu.max").write_text(cpu)
    (tmp_path / "memory.max").write_text(memory)
    plenty = psutil.virtual_memory()._replace(available=10**11)
    monkeypatch.setattr(processes, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})
    monkeypatch.setattr(psutil, "virtual_memory", lambda: plenty)
    assert processes.default_jobs(40, Plan((), {}, Choices(), False, True, print)) == expected
