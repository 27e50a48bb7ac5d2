import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from navigation_files import camera, fix, mavros, pose, truth, views, write_mcap
from PIL import Image
from PIL.ExifTags import IFD
from reports import report, rows

from uw_enhance_ros.offline.report.files import ReportFiles

TIMES = [n / 10 for n in range(101)]


def features(files, kind):
    found = json.loads(files.track.read_text("utf-8"))["features"]
    return [
        (each["properties"], each["geometry"]["coordinates"])
        for each in found
        if each["properties"]["kind"] == kind
    ]


def place(t):
    return pytest.approx([truth(t)["longitude"], truth(t)["latitude"]], abs=1e-8)


@pytest.fixture
def dive(tmp_path):
    """Blurred from 1 to 2 s, and the camera dies at 6 s."""
    source = write_mcap(tmp_path / "a.mcap", camera(TIMES[:60]), mavros(TIMES))
    return report(source, lambda _, t: "blurred" if 1 <= t < 2 else None, client='Bjørn "<&>"')


def test_the_track_changes_colour_at_each_stretch_and_runs_on_without_video(dive):
    legs = [(own["seen"], own["problem"], at[0], at[-1]) for own, at in features(dive, "track")]
    assert legs == [
        (True, "", place(0), place(1)),
        (False, "blurred", place(1), place(2)),
        (True, "", place(2), place(6)),
        (False, "no video", place(6), place(10)),
    ]


def test_each_stretch_has_its_position_and_depth(dive):
    found = [(own["stretch"], at, own["depth_m"]) for own, at in features(dive, "stretch")]
    assert found == [(1, place(1), 12.5), (2, place(5.9), 14.95)]
    page = dive.page.read_text().replace("\xa0", " ")
    assert "56.000010° N, 3.000020° E<small>to 56.000019° N, 3.000038° E" in page
    assert "<small>to 17.0 m</small>" in page


@pytest.mark.skipif(not shutil.which("ogrinfo"), reason="needs GDAL's ogrinfo")
def test_gdal_opens_the_track(dive):
    shown = subprocess.run(["ogrinfo", "-al", dive.track], capture_output=True, encoding="utf-8")
    assert (shown.returncode, shown.stderr) == (0, "")
    for expected in (
        *("Feature Count: 6", "WGS 84", "Extent: (3.000000, 56.000000) - (3.000200, 56.000100)"),
        *("seen: Integer(Boolean)", "depth_m: Real", 'client (String) = Bjørn "<&>"'),
    ):
        assert expected in shown.stdout


def test_the_track_is_not_drawn_where_the_fix_was_lost(tmp_path):
    fixes = [fix(t, "/gps", 56 + 1e-5 * t, 3 + 2e-5 * t, -(3 < t < 7)) for t in TIMES]
    files = report(write_mcap(tmp_path / "a.mcap", camera(TIMES), fixes))
    ends = [(at[0], at[-1]) for _, at in features(files, "track")]
    assert ends == [(place(0), place(3)), (place(7), place(10))]


@pytest.mark.parametrize("way", [1, -1])
def test_the_track_is_cut_at_the_antimeridian_but_drawn_whole(tmp_path, way):
    fixes = [fix(t, "/gps", -17, (way * (t - 5.1) * 1e-5) % 360 - 180) for t in TIMES]
    files = report(write_mcap(tmp_path / "a.mcap", camera(TIMES), fixes))
    before, after = ([east for east, _ in at] for _, at in features(files, "track"))
    assert (before[-1], after[0]) == (180 * way, -180 * way)
    assert max(max(line) - min(line) for line in (before, after)) < 1e-4
    assert re.search(r">[25] m</text>", files.page.read_text())


def test_a_local_track_is_drawn_but_given_no_place_on_the_earth(tmp_path):
    poses = [pose(t, "/odom", (t, 2 * t, -5), 10, odometry=True) for t in TIMES]
    files = report(write_mcap(tmp_path / "a.mcap", camera(TIMES), poses))
    last = rows(files.table)[-1]
    assert [*last.values()][-7:] == ["", "", "5.000", "80.000", "", "10.000", "20.000"]
    assert ("own origin" in files.page.read_text(), files.track.exists()) == (True, False)


def test_photographs_are_placed_by_their_own_positions(inputs, process):
    for number, picture in enumerate([*views(2), 0 * views(1)[0]], 1):
        exif = Image.Exif()
        exif[IFD.GPSInfo] = {1: "N", 2: (56, 0, 9 * number), 3: "W", 4: (3, 30, 0)}
        Image.fromarray(picture).save(f"frames/{number}.png", exif=exif)
    assert process("frames -o out --report")[0] == 0
    [(own, at)] = features(ReportFiles(inputs / "out.report.html"), "stretch")
    assert (own["file"], own["problem"], at) == ("3.png", "black", [-3.5, 56.0075])


def test_an_earlier_track_goes_with_its_report_unless_it_was_edited(inputs, process):
    write_mcap(inputs / "a.mcap", camera(TIMES[:3], pictures=views(3)), mavros(TIMES[:3]))
    track = Path("out.report.geojson")
    process("a.mcap -o out --report")
    assert (track.exists(), process("bag -o out --report --overwrite")[0]) == (True, 0)
    assert not track.exists()
    process("a.mcap -o out --report --overwrite")
    track.write_text(edited := track.read_text().replace("a.mcap", "mine"))
    assert (process("a.mcap -o out --report --overwrite")[0], track.read_text()) == (1, edited)
