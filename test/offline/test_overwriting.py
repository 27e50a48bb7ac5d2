"""Only what we wrote is replaced, and no dive is taken for another."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import cv2
import pytest
from files import STORED, snapshot
from support import flyover, write_bag, write_video

import uw_enhance_ros
from uw_enhance_ros.offline import provenance
from uw_enhance_ros.offline.ownership import note_in
from uw_enhance_ros.offline.process import Processor
from uw_enhance_ros.offline.report.files import ReportFiles

TELEMETRY = (
    "\ufeff[Events]\r\nDialogue: 0,0:00:00.00,0:00:01.00,T,,0,0,0,,Dybde: 12 m, Bjørn\r\n".encode()
)


def assert_refused(process, arguments, named):
    before = snapshot(Path.cwd())
    for flag in ("", "--overwrite"):
        status, _, errors = process(f"{arguments} {flag}")
        assert (status, named in errors, "--overwrite" in errors) == (1, True, False), errors
        assert snapshot(Path.cwd()) == before


def assert_needs_the_flag(process, arguments, reason):
    def files():  # a campaign's index lists the refusal
        return {p: data for p, data in snapshot(Path.cwd()).items() if p.name != "index.html"}

    before = files()
    status, _, errors = process(arguments)
    assert (status, reason in errors, "--overwrite" in errors) == (1, True, True), errors
    assert files() == before
    assert process(arguments, "--overwrite")[0] == 0
    assert files() != before


@pytest.mark.parametrize(
    ("raw", "copy", "arguments"),
    [
        ("bag/bag.mcap", "archive/monday.mcap", "bag -o archive"),
        ("bag", "archive", "bag -o archive"),
        ("clip.mp4", "archive.mp4", "bag -o archive.mp4"),
        ("clip.mp4", "archive", "bag -o archive"),
        ("frames/2.png", "archive.png", "frames/1.png -o archive.png"),
        ("frames/2.png", "archive.html", "bag -o out --report archive.html"),
        ("frames/2.png", "archive.csv", "bag -o out --report archive.html"),
    ],
)
def test_what_we_did_not_write_is_never_replaced(inputs, process, raw, copy, arguments):
    Path(copy).parent.mkdir(exist_ok=True)
    (shutil.copytree if Path(raw).is_dir() else shutil.copy)(raw, copy)
    assert_refused(process, arguments, "archive")


def test_raw_pictures_in_the_output_folder_stay(inputs, process):
    shutil.copytree("frames", "archive")
    assert_refused(process, "frames -o archive --report", "archive/2.png")


@pytest.mark.parametrize("name", ["monday.mcap", "out_0.mcap", "notes/a.txt", ".log", "r.html"])
def test_a_bag_of_ours_that_holds_something_else_stays(inputs, process, name):
    process("bag -o out")
    Path("out", name).parent.mkdir(exist_ok=True)
    shutil.copy("bag/bag.mcap", Path("out", name))
    assert_refused(process, "bag -o out", name)


def test_a_file_that_arrives_during_the_run_stays(inputs, process, monkeypatch):
    process("bag -o out")
    fill = Processor._fill
    monkeypatch.setattr(
        Processor, "_fill", lambda *a: shutil.copy("bag/bag.mcap", "out/late.mcap") and fill(*a)
    )
    assert (process("bag -o out --overwrite")[0], Path("out/late.mcap").exists()) == (1, True)


def test_an_edited_table_is_the_users_and_the_flag_is_not_advised_for_the_rest(inputs, process):
    process("bag -o out --report")
    with Path("out.report.csv").open("a") as table:
        table.write("crack at frame 7\n")
    assert_refused(process, "bag -o out --report", "out.report.csv")
    assert process("bag -o out --overwrite --strength 0.5")[0] == 0
    assert [path.name for path in inputs.glob("out.report.*")] == ["out.report.csv"]


def test_an_empty_folder_is_free_but_the_working_folder_is_not(inputs, process, monkeypatch):
    Path("empty").mkdir()
    assert process("bag -o empty")[0] == 0
    Path("here").mkdir()
    monkeypatch.chdir("here")
    assert_refused(process, "../bag -o .", "name one inside")


@pytest.mark.parametrize("name", ["dive", "dive.bmp"])
def test_another_dive_of_the_same_name_and_size_is_not_done(inputs, process, name):
    for day, pictures in (("monday", flyover()[:3]), ("tuesday", flyover()[3:6])):
        Path(day).mkdir()
        if name == "dive":
            write_bag(Path(day, name), {"/image": pictures})
        else:
            cv2.imwrite(f"{day}/{name}", pictures[0])
    sizes = [sum(map(len, snapshot(Path(day)).values())) for day in ("monday", "tuesday")]
    assert sizes[0] == sizes[1]
    process(f"monday/{name} clip.mp4 -o out --report")
    assert process(f"monday/{name} clip.mp4 -o out --report")[1].count("nothing new") == 2
    assert_needs_the_flag(process, f"tuesday/{name} clip.mp4 -o out --report", "from another")


def test_dives_that_differ_only_in_their_write_ahead_logs(inputs, process):
    for day, delay in (("monday", 1), ("tuesday", 2)):
        bag = write_bag(Path(f"{day}/live/dive"), storage="SQLITE3")
        with closing(sqlite3.connect(bag / "dive.db3")) as database:
            database.execute("PRAGMA journal_mode=WAL")
            database.execute("UPDATE messages SET timestamp = timestamp + ?", [delay])
            database.commit()
            shutil.copytree(bag, f"{day}/dive")
    assert Path("monday/dive/dive.db3").read_bytes() == Path("tuesday/dive/dive.db3").read_bytes()
    process("monday/dive -o out --video mp4")
    assert_needs_the_flag(process, "tuesday/dive -o out --video mp4", "from another")


def test_another_release_is_not_done(inputs, process, monkeypatch):
    process("bag clip.mp4 -o out")
    monkeypatch.setattr(provenance, "__version__", "9.0.0")
    assert_needs_the_flag(process, "bag clip.mp4 -o out", f"release {uw_enhance_ros.__version__}")


@pytest.mark.parametrize(
    ("source", "output", "content"),
    [
        ("clip.mp4", "o.mkv", "clip.mp4"),
        ("bag", "o", "bag/bag.mcap"),
        ("frames/1.png", "o.jpg", "frames/1.png"),
    ],
)
def test_the_note_has_the_sources_hash_and_the_release(inputs, process, source, output, content):
    process(f"{source} -o {output} --report")
    note = note_in(Path(output))
    assert note["source_sha256"] == hashlib.sha256(Path(content).read_bytes()).hexdigest()
    assert note == ReportFiles(Path(f"{output}.report.html")).note()
    package = (Path(__file__).parents[2] / "package.xml").read_text()
    assert f"<version>{note['release']}</version>" in package
    assert str(inputs) not in json.dumps(note)


def test_a_source_that_is_still_growing_is_a_loss(inputs, process, monkeypatch):
    fill = Processor._fill

    def fill_while_it_grows(*arguments):
        frames = fill(*arguments)
        with Path("clip.mp4").open("ab") as source:
            source.write(bytes(8))
        return frames

    monkeypatch.setattr(Processor, "_fill", fill_while_it_grows)
    status, _, errors = process("clip.mp4 -o out.mp4")
    assert (status, "still being written" in errors) == (3, True)


@pytest.mark.parametrize(
    "arguments",
    ["bag -o dive", "bag -o clip.mp4 --report", "bag -o tape.mkv", "frames/1.png -o still.jpg"],
)
def test_outputs_of_0_1_0_are_ours(inputs, process, monkeypatch, arguments):
    monkeypatch.chdir(shutil.copytree(STORED / "outputs-0.1.0", "old"))
    assert_needs_the_flag(process, f"../{arguments}", "it exists already")


@pytest.mark.parametrize("name", ["dive", "clip.mp4", "tape.mkv"])
def test_outputs_of_0_1_0_open_whole(inputs, process, name):
    status, said, _ = process("-o again.mp4", STORED / "outputs-0.1.0" / name)
    assert (status, "2 frames" in said) == (0, True)


@pytest.mark.parametrize("page", ["out/report.html", "out/report/index.html"])
def test_a_report_inside_the_bag_is_there_and_goes_with_it(inputs, process, page):
    for flags in ("", "--overwrite --strength 0.5"):
        assert process(f"bag -o out --report {page} {flags}")[0] == 0
        assert ReportFiles(Path(page)).note() == note_in(Path("out"))
        assert Path(page).with_suffix(".csv").exists()
    assert (process("bag -o out --overwrite")[0], Path(page).exists()) == (0, False)


@pytest.mark.parametrize("arguments", ["bag -o out", "frames -o out"])
def test_a_report_stays_only_while_it_describes_the_output(inputs, process, arguments):
    process(arguments, "--report")
    process(arguments, "--overwrite")
    assert len(list(inputs.glob("out.report.*"))) == 2
    status, said, _ = process(arguments, "--overwrite", "--strength", 0.5)
    assert (status, "was removed" in said, list(inputs.glob("out.report.*"))) == (0, True, [])


@pytest.mark.parametrize("flag", ["", "--report"])
def test_a_report_whose_output_has_gone_is_not_taken_over(inputs, process, flag):
    process("clip.mp4 --video mp4 -o out --report")
    Path("out/clip.mp4").unlink()
    write_video(Path("clip.mp4"), flyover()[::-1])
    assert_needs_the_flag(process, f"clip.mp4 --video mp4 -o out {flag}", "report.html")


def test_a_folders_report_grows_with_it_but_is_not_another_folders(inputs, process):
    process("frames -o out --report")
    cv2.imwrite("frames/3.png", flyover()[3])
    assert process("frames -o out --report")[0] == 0
    assert len(Path("out.report.csv").read_text().splitlines()) == 4
    Path("tuesday/frames").mkdir(parents=True)
    cv2.imwrite("tuesday/frames/4.png", flyover()[4])
    assert_needs_the_flag(process, "tuesday/frames -o out --report", "out.report.html")


def test_telemetry_goes_with_its_video_and_no_other(inputs, process):
    Path("clip.ass").write_bytes(TELEMETRY)
    assert process("clip.mp4 -o out.mp4")[0] == 0
    assert Path("out.ass").read_bytes() == TELEMETRY
    assert (process("bag -o out.mp4 --overwrite")[0], Path("out.ass").exists()) == (0, False)
    Path("out.ass").write_text("another dive's")
    assert_refused(process, "clip.mp4 -o out.mp4", "out.ass")


def test_the_sources_own_telemetry_is_never_ours(inputs, process):
    Path("clip.ass").write_bytes(TELEMETRY)
    assert process("clip.mp4 -o clip.mkv")[0] == 0
    Path("clip.mp4").rename("moved.mp4")
    assert process("bag -o clip.mkv --overwrite")[0] == 0
    assert Path("clip.ass").read_bytes() == TELEMETRY
