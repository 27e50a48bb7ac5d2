"""Nothing is lost, and nothing half done passes for whole."""

import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import cv2
import pytest
from files import hidden, snapshot
from support import scene, write_video

from uw_enhance_ros.offline.process import Processor
from uw_enhance_ros.offline.video_sink import VideoSink


@pytest.mark.parametrize(
    ("source", "output"),
    [
        ("clip.mp4", "clip.mp4"),
        ("clip.mp4", "link.mp4"),
        ("clip.mp4", "."),
        ("bag", "bag"),
        ("bag/bag.mcap", "bag"),
        ("bag", "frames"),
        ("frames", "frames"),
        ("frames/1.png", "frames"),
    ],
)
def test_not_even_overwrite_replaces_an_input_or_a_folder_of_other_things(
    inputs, cli, source, output
):
    before = snapshot(inputs)
    assert cli("process", inputs / source, "-o", inputs / output, "--overwrite")[0] == 1
    assert snapshot(inputs) == before


@pytest.mark.parametrize(
    ("source", "output"), [("clip.mp4", "o.mp4"), ("bag", "o"), ("frames/1.png", "o.png")]
)
def test_an_output_is_replaced_only_with_overwrite(inputs, cli, source, output):
    command = "process", inputs / source, "-o", inputs / output
    cli(*command)
    before = snapshot(inputs)
    status, _, errors = cli(*command, "--model", "clahe")
    assert (status, "--overwrite" in errors, snapshot(inputs)) == (1, True, before)
    assert cli(*command, "--model", "clahe", "--overwrite")[0] == 0
    assert snapshot(inputs).keys() == before.keys()
    assert snapshot(inputs) != before


def test_a_batch_carries_on_past_a_bad_input_and_a_rerun_does_only_what_is_missing(inputs, cli):
    (inputs / "bad.mp4").write_text("not a video")
    (inputs / "frames/0.png").write_text("not a picture")
    command = (
        "process",
        *(inputs / name for name in ("bad.mp4", "clip.mp4", "bag", "frames")),
        "-o",
        inputs / "out",
        "--jobs=1",
    )
    status, _, errors = cli(*command, "--quiet")
    assert (status, len(errors.splitlines()), "bad.mp4" in errors, "0.png" in errors) == (
        1,
        2,
        True,
        True,
    )
    done = {path: path.stat().st_mtime_ns for path in snapshot(inputs / "out")}
    del done[inputs / "out/frames/uw-enhance.manifest.json"]  # which gains a picture
    assert len(done) == 7

    write_video(inputs / "bad.mp4")
    cv2.imwrite(str(inputs / "frames/0.png"), scene())
    assert cli(*command)[0] == 0
    assert len(snapshot(inputs / "out")) == 11
    assert {path: path.stat().st_mtime_ns for path in done} == done
    assert cli(*command, "--strength", 0.5)[0] == 1  # other settings are not "done"


@pytest.mark.parametrize(
    "name", ["x.mp4", "x.mcap", "x.db3", "x.bag", "x.jpg", "x.txt", "absent.mp4"]
)
def test_an_unreadable_file_gets_one_sentence(tmp_path, cli, name):
    if name[0] == "x":
        (tmp_path / name).write_bytes(b"\x01rubbish" * 50)
    status, _, errors = cli("process", tmp_path / name, "-o", tmp_path / "out.mp4", "--quiet")
    assert (status, len(errors.splitlines()), name in errors) == (1, 1, True)
    assert not list(tmp_path.glob("*out*"))


def test_ctrl_c_leaves_the_old_output_and_no_partial_file(inputs, cli, monkeypatch):
    cli("process", inputs / "bag", "-o", inputs / "out.mp4", "--report")
    before, write = snapshot(inputs), VideoSink.write

    def interrupted(sink, enhanced):
        write(sink, enhanced)
        if enhanced.frame.number == 5:
            raise KeyboardInterrupt

    monkeypatch.setattr(VideoSink, "write", interrupted)
    assert (
        cli("process", inputs / "clip.mp4", "-o", inputs / "out.mp4", "--overwrite", "--report")[0]
        == 130
    )
    assert snapshot(inputs) == before


def test_a_full_disk_is_named_and_leaves_nothing(inputs):
    before = snapshot(inputs)
    sources = [inputs / name for name in ("clip.mp4", "bag", "frames/1.png")]
    finished = subprocess.run(
        [
            sys.executable,
            "-B",
            "-m",
            "uw_enhance_ros",
            "process",
            "--quiet",
            *sources,
            "-o",
            inputs / "out",
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
        text=True,
    )
    assert (finished.returncode, finished.stderr.count("File too large")) == (1, 3)
    assert "Traceback" not in finished.stderr
    assert snapshot(inputs) == before


@contextmanager
def disk_with_room_for(size):
    """No file can grow past `size` bytes."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("short_by", [1, 300])
@pytest.mark.parametrize(
    ("arguments", "largest", "named"),
    [
        *((f"frames/1.png -o o.{s}", f"o.{s}", f"o.{s}") for s in ("jpg", "png", "tif", "webp")),
        ("frames -o o", "o/1.png", "o/1.png"),
        ("clip.mp4 -o o.mp4", "o.mp4", "o.mp4"),
        ("clip.mp4 -o o.mkv", "o.mkv", "o.mkv"),
        ("bag -o o --report", "o/o_0.mcap", "o"),
        ("frames/1.png -o o.jpg --report", "o.jpg.report.html", "o.jpg.report.html"),
    ],
)
def test_a_disk_that_fills_on_the_last_bytes(inputs, process, arguments, largest, named, short_by):
    before = snapshot(inputs)
    process(arguments)
    size = (inputs / largest).stat().st_size
    for path in snapshot(inputs).keys() - before.keys():
        path.unlink()
    with disk_with_room_for(size - short_by):
        status, _, errors = process(arguments)
    assert status == 1
    assert errors.endswith(f"{named}: File too large\n")
    assert snapshot(inputs) == before


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("clip.mp4 -o out.mp4", "bag -o out.mp4"),
        ("bag -o out", "bag/bag.mcap -o out"),
        ("frames/1.png -o out.png", "frames/2.png -o out.png"),
        ("frames -o out", "frames -o out"),
        ("clip.mp4 -o out.mp4 --report r.html", "bag -o other.mp4 --report r.html"),
    ],
)
def test_of_two_runs_one_finishes_whole_and_one_is_refused(
    inputs, process, monkeypatch, first, second
):
    before = snapshot(inputs)
    process(first)
    alone = snapshot(inputs)
    for path in alone.keys() - before.keys():
        path.unlink()
    fill, refusals = Processor._fill, []

    def fill_and_meet_another(*arguments):
        frames = fill(*arguments)
        refusals.append(process(second, "--overwrite"))
        return frames

    monkeypatch.setattr(Processor, "_fill", fill_and_meet_another)
    assert process(first)[0] == 0
    [(status, _, errors)] = refusals
    assert (status, "another run is writing it" in errors) == (1, True)
    assert snapshot(inputs) == alone


KILLED = """
import os, signal
from pathlib import Path
from uw_enhance_ros.media.atomic import staged
with staged(Path("out")) as bag, staged(Path("out.report.html")) as page:
    bag.partial.mkdir()
    (bag.partial / "out_0.mcap").write_text("half")
    page.partial.write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_a_killed_run_blocks_nothing_and_its_leavings_go(inputs, process):
    assert subprocess.run([sys.executable, "-c", KILLED]).returncode == -signal.SIGKILL
    assert len(hidden(inputs)) == 4
    assert (process("bag -o out --report")[0], hidden(inputs)) == (0, [])


def test_the_longest_name_can_be_written(inputs, process, cli):
    assert process(f"frames/1.png -o {'ø' * 125}.png")[0] == 0
    assert cli("verify", f"{'ø' * 125}.png", "--source", "frames/1.png")[0] == 0
