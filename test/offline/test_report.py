import html
import re
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from navigation_files import (
    at,
    blueos,
    camera,
    mavros,
    number,
    ros,
    subtitles,
    truth,
    views,
    write_mcap,
)
from reports import report, rows
from support import hazed, steel, write_bag, write_video

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.navigation.columns import STANDARD, Column
from uw_enhance_ros.offline.ownership import note_in
from uw_enhance_ros.offline.report import timeline
from uw_enhance_ros.offline.report.summary import read_summary
from uw_enhance_ros.quality.scores import KEYS


def tenths(start, end):
    return [n / 10 for n in range(round(10 * start), round(10 * end))]


def read(page):
    """The usable share, each stretch's causes and times, and the first chart's lines."""
    text = Path(page).read_text()
    causes = re.findall('class="cause">.*?<b>(.*?)</b>', text)
    times = re.findall('class="when"><span>(.*?)</span>', text)
    chart = text.split('class="plot"')[1].split("</figure>")[0]
    lines = [
        [tuple(map(float, point.split(","))) for point in line.split()]
        for line in re.findall('points="(.*?)"', chart)
    ]
    return read_summary(Path(page)).worst.percent, list(zip(causes, times, strict=True)), lines


def test_the_csv_has_every_frame_with_its_time(tmp_path, cli):
    hull = steel()
    dive = [hazed(hull, 0.02 if 20 <= n < 35 else 0.7, seed=n) for n in range(50)]
    source = write_bag(tmp_path / "dive", {"/camera/image": dive})
    assert cli("process", source, "-o", tmp_path / "out.mp4", "--report")[0] == 0
    table = rows(tmp_path / "out.mp4.report.csv")
    assert [int(row["frame"]) for row in table if row["usable"] == "false"] == list(range(20, 35))
    assert (len(table), table[30]["utc"]) == (50, "2025-06-15T15:06:40.999Z")
    assert [*table[0]] == ["camera", "file", "frame", "seconds", "utc", "problem", *KEYS, *STANDARD]
    assert {row[name] for row in table for name in STANDARD} == {""}
    assert read(tmp_path / "out.mp4.report.html")[1] == [("nothing in view", "0:00.7 to 0:01.2")]
    assert not (tmp_path / "out.mp4.report.geojson").exists()


@pytest.mark.parametrize("navigation", [blueos, mavros])
def test_each_row_of_a_dive_longer_than_what_is_kept_has_its_navigation(tmp_path, navigation):
    sent = navigation([t for t in range(121) if not 60 < t < 70])
    frames = camera([n / 2 + 0.1 for n in range(240)])
    table = rows(report(write_mcap(tmp_path / "a.mcap", frames, sent)).table)
    for row in table:
        t = float(row["seconds"]) + 0.1
        found = {name: float(row[name]) for name in STANDARD if row[name]}
        assert found == ({} if 60 < t < 70 else pytest.approx(truth(t), abs=1e-6))
    assert len(table) == 240


def test_a_part_keeps_the_dives_clock_and_its_subtitles(inputs, process):
    write_video(inputs / "dive.mp4", views(12, 64), [250 * n for n in range(12)])
    (inputs / "dive.ass").write_text(subtitles(*([f"Depth: {10 + t} m"] for t in range(4))))
    assert process("dive.mp4 -o out.mp4 --report --start 1.5 --end 2.5")[0] == 0
    found = [(row["seconds"], row["depth_m"]) for row in rows(inputs / "out.mp4.report.csv")]
    assert found == [(f"{t:.3f}", f"{10 + t:.3f}") for t in (1.5, 1.75, 2, 2.25)]
    assert read_summary(inputs / "out.mp4.report.html").length == 1


def test_a_part_of_a_bag_has_navigation_from_its_first_frame_to_its_last(inputs, process):
    write_mcap(inputs / "a.mcap", camera([n / 2 for n in range(16)]), mavros(range(0, 9, 2)))
    assert process("a.mcap -o out --report --start 3 --end 5.2")[0] == 0
    found = [(row["seconds"], row["depth_m"]) for row in rows(inputs / "out.report.csv")]
    assert found == [(f"{t:.3f}", f"{12 + t / 2:.3f}") for t in (3, 3.5, 4, 4.5, 5)]


def test_a_long_dive_is_thinned_without_losing_a_dip(tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "MOST_POINTS", 8)
    source = write_mcap(tmp_path / "a.mcap", camera(tenths(0, 6)))
    [line] = read(report(source, lambda _, t: "black" if t == 3.7 else None).page)[2]
    heights = [y for _, y in line]
    assert (len(heights), heights.index(max(heights))) == (8, 37 // 8)


def test_a_name_is_never_a_formula(tmp_path, cli):
    (tmp_path / "in").mkdir()
    cv2.imwrite(str(tmp_path / "in/=1+1.png"), steel(64))
    cli("process", tmp_path / "in", "-o", tmp_path / "out", "--report")
    assert ",'=1+1.png," in (tmp_path / "out.report.csv").read_text()


def test_a_mapped_text_is_never_a_formula_and_a_negative_number_stays_one(tmp_path):
    said = [ros(t, "/say", types.make("std_msgs/msg/String", '=cmd,"x"\n')) for t in (0, 1)]
    source = write_mcap(tmp_path / "a.mcap", camera([0]), said, [number(0, "/kp", -1.5)])
    columns = Column.parse("say=/say:data"), Column.parse("kp=/kp:data")
    [row] = rows(report(source, columns=columns).table)
    assert (row["say"], row["kp"]) == ('\'=cmd,"x"\n', "-1.5")


def test_time_without_video_is_not_usable_and_not_drawn(inputs, process):
    times = [100 * n + 12_000 * (n >= 20) for n in range(40)]
    write_video(inputs / "dropout.mp4", views(40), times)
    process("dropout.mp4 -o out.mp4 --report")
    share, stretches, (before, after) = read("out.mp4.report.html")
    assert (share, stretches) == (25, [("no video", "0:02.0 to 0:14.0")])
    assert (len(before), len(after)) == (20, 20)
    assert after[0][0] - before[-1][0] > 70


def test_a_camera_that_starts_late_and_dies_early(tmp_path):
    ticks = [number(t, "/tick", 0) for t in range(11)]
    page = report(write_mcap(tmp_path / "a.mcap", camera(tenths(3, 5)), ticks)).page
    stretches = [("no video", "−0:03.0 to 0:00.0"), ("no video", "0:02.0 to 0:07.0")]
    assert read(page)[:2] == (20, stretches)


def test_all_cameras_share_one_clock_and_a_time_is_flown_again_once(tmp_path):
    source = write_mcap(tmp_path / "a.mcap", camera(tenths(0, 10)), camera(tenths(4, 10), "/late"))
    files = report(source, lambda name, t: "black" if name != "/late" and 3 <= t < 5 else None)
    assert next(row["seconds"] for row in rows(files.table) if row["camera"] == "/late") == "4.000"
    summary = read_summary(files.page)
    assert [(each.percent, each.again) for each in summary.cameras] == [(80, 2), (60, 4)]
    assert (summary.length, summary.again, summary.worst.name) == (10, 5, "/late")


def test_a_camera_with_no_readable_frame_is_in_the_verdict(tmp_path):
    broken = [(t, topic, data[:40]) for t, topic, data in camera(tenths(0, 2), "/rear")]
    summary = read_summary(
        report(write_mcap(tmp_path / "a.mcap", camera(tenths(0, 2)), broken)).page
    )
    assert (summary.grade, summary.worst.name, summary.again) == ("poor", "/rear", 2)
    assert "20 of 20 frames on /rear" in summary.losses[0]


def test_a_failing_lamp_is_one_stretch_with_the_longest_cause_first(tmp_path):
    lamp = ["black", "black", "poor visibility", None]

    def problem(_, t):
        return lamp[round(10 * t) % 4] if 2 <= t < 8 else "blurred" if t >= 11 else None

    page = report(write_mcap(tmp_path / "a.mcap", camera(tenths(0, 12))), problem).page
    assert read(page)[1] == [
        ("black, poor visibility", "0:02.0 to 0:07.9"),
        ("blurred", "0:11.0 to 0:12.0"),
    ]


def test_a_time_lapse_has_no_gaps(inputs, process):
    write_video(inputs / "lapse.mp4", views(6), [50_000 * n for n in range(6)])
    process("lapse.mp4 -o out.mp4 --report")
    assert read("out.mp4.report.html")[:2] == (100, [])


def test_a_freeze_counts_from_its_start(inputs, process):
    live = views(30)
    write_mcap(inputs / "a.mcap", camera(tenths(0, 5), pictures=live + live[-1:] * 20))
    process("a.mcap -o out --report")
    assert read("out.report.html")[1] == [("frozen", "0:02.9 to 0:05.0")]
    assert [row["problem"] for row in rows(inputs / "out.report.csv")] == [""] * 29 + [
        "frozen"
    ] * 21


def test_a_freeze_that_an_encoder_hides_for_a_while_counts_from_its_start(inputs, process):
    live = views(10)
    refined = [cv2.add(live[-1], np.full_like(live[-1], n // 2 % 2)) for n in range(1, 13)]
    write_mcap(inputs / "a.mcap", camera(tenths(0, 4), pictures=live + refined + live[-1:] * 18))
    process("a.mcap -o out --report")
    assert read("out.report.html")[1] == [("frozen", "0:00.9 to 0:04.0")]


def test_a_hover_before_a_freeze_is_usable(inputs, process):
    hover = [hazed(steel(128), 0.7, seed=n) for n in range(41)]
    write_mcap(inputs / "a.mcap", camera(tenths(0, 6), pictures=hover + hover[-1:] * 19))
    process("a.mcap -o out --report")
    assert read("out.report.html")[1] == [("frozen", "0:04.0 to 0:06.0")]


def test_one_message_sent_again_with_its_old_stamp_is_frozen(inputs, process):
    [(_, topic, data)] = camera([0], pictures=views(1))
    write_mcap(inputs / "a.mcap", [(t, topic, data) for t in tenths(0, 4)])
    process("a.mcap -o out --report")
    assert read("out.report.html")[:2] == (0, [("frozen", "0:00.0 to 0:04.0")])


@pytest.mark.parametrize(("first", "second"), [(10**11, at(0)), (at(500), at(0))])
def test_the_dive_runs_on_when_the_clock_is_set(tmp_path, first, second):
    (tmp_path / "dive").mkdir()
    picture = np.zeros((8, 8, 3), np.uint8)
    for part, start in enumerate((first, second)):
        head = types.header(0, "cam")
        frames = [ros(t, "/image", types.image(head, picture, "bgr8")) for t in tenths(0, 3)]
        sent = blueos(tenths(0, 3), path=lambda t, part=part: truth(t + 3 * part))
        write_mcap(tmp_path / f"dive/dive_{part}.mcap", frames, sent, start=start)
    files = report(tmp_path / "dive")
    table = rows(files.table)
    assert [float(row["seconds"]) for row in table] == pytest.approx(tenths(0, 6), abs=0.11)
    assert [float(row["depth_m"]) for row in table] == pytest.approx(
        [12 + t / 2 for t in tenths(0, 6)]
    )
    assert read(files.page)[:2] == (100, [])


def test_a_long_dive_shows_hours(tmp_path):
    source = write_mcap(tmp_path / "a.mcap", camera(range(0, 7200, 60)))
    page = report(source, lambda _, t: "black" if t == 3660 else None).page
    assert read(page)[1] == [("black", "1:01:00 to 1:02:00")]
    assert "<dd>2 h 00 min</dd>" in page.read_text()


def test_photographs_are_named_and_every_unreadable_one_is_listed_as_text(inputs, process):
    for name in ("1.png", "2.png"):
        cv2.imwrite(f"frames/{name}", views(1)[0])
    for name in ("lens cap.png", "lens cap 2.png"):
        cv2.imwrite(f"frames/{name}", np.zeros((64, 64, 3), np.uint8))
    unreadable = ["<b>.png", "x.jpg", "y.jpg", "z.jpg"]
    for name in unreadable:
        (inputs / "frames" / name).write_text("not a picture")
    assert process("frames -o out --report")[0] == 1
    share, stretches, _ = read("out.report.html")
    assert (share, sorted(stretches)) == (
        50,
        [("black", "lens cap 2.png"), ("black", "lens cap.png")],
    )
    page = (inputs / "out.report.html").read_text()
    assert all(f"<li>{html.escape(name)}: " in page for name in unreadable)
    assert "<b>Loss:</b> &lt;b&gt;.png: " in page
    assert "frames/" not in page


@pytest.mark.parametrize(("weights", "restricted"), [("lsui", True), ("generated", False)])
def test_academic_weights_are_named_in_the_note_and_the_page(inputs, cli, weights, restricted):
    assert cli("process", "frames/1.png", "-o", "o.png", "--report", "--weights", weights)[0] == 0
    terms = note_in(inputs / "o.png").get("weights_terms", "")
    top = (inputs / "o.png.report.html").read_text().split("<main>")[1].split("</section>")[0]
    assert ("academic use only" in terms, "academic use only" in top) == (restricted, restricted)


def test_a_report_is_the_same_bytes_wherever_it_is_made(inputs, process):
    write_mcap(inputs / "a.mcap", camera(tenths(0, 1), pictures=views(10)), mavros(tenths(0, 1)))
    shutil.copy("a.mcap", "frames")
    process("a.mcap -o here --report --client Acme")
    process(f"{inputs}/frames/a.mcap -o {inputs}/deep/there --report --client Acme")
    for suffix in ("html", "csv", "geojson"):
        here, there = Path(f"here.report.{suffix}"), Path(f"deep/there.report.{suffix}")
        assert here.read_bytes() == there.read_bytes()


def test_a_report_for_another_client_is_not_taken_as_done(inputs, process):
    line = "clip.mp4 --video mp4 -o out --report --client"
    process(line, "Acme")
    assert "nothing new" in process(line, "Acme")[1]
    status, _, errors = process(line, "Other")
    assert (status, "another client" in errors) == (1, True)
    assert process(line, "Other", "--overwrite")[0] == 0
    assert read_summary(inputs / "out/clip.mp4.report.html").options == {"client": "Other"}


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        ("--client Acme", "need --report"),
        ("--report --column usable=/a:b", "usable already"),
        ("--report --column kp", "NAME=TOPIC:FIELD"),
        ("--report --column kp=/kp:data", "no message on /kp"),
    ],
)
def test_a_wrong_option_is_refused_and_nothing_is_written(inputs, process, flags, told):
    status, _, errors = process(f"bag -o out {flags}")
    assert (bool(status), told in errors, list(inputs.glob("*out*"))) == (True, True, [])
