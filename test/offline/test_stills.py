"""Raw and enhanced pairs, with their time and place."""

import json
from datetime import datetime, timezone
from pathlib import Path

import clips
import cv2
import numpy as np
import pytest
from bag_files import write_blueos
from files import hidden, snapshot
from hypothesis import given
from hypothesis import strategies as st
from navigation_files import camera, mavros, number, subtitles, truth, views, write_mcap
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from support import EPOCH, write_video

from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.offline.stills.tags import exif_of
from uw_enhance_ros.pipeline.enhancer import Enhancer


@pytest.fixture
def stills(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: cli("stills", "--quiet", "--model=clahe", "-o", "out", *line.split())


def raws():
    return sorted(Path("out/raw").iterdir())


def shown(count=100):
    return [clips.identify(cv2.imread(str(path)), count) for path in raws()]


def still_of(path):
    with Image.open(path) as image:
        return json.loads(image.getexif()[Base.Software])["still"]


def degrees(gps, tag):
    size = sum(float(part) / 60**n for n, part in enumerate(gps[tag]))
    return -size if gps[tag - 1] in "SW" else size


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.mcap"])
def test_each_time_gives_its_nearest_frame_twice(stills, name):
    write_blueos(Path(name), range(100)) if "mcap" in name else clips.write(Path(name), b_frames=2)
    assert stills(f"{name} --at 2.49 0 0:01.01 3.3 --at 1")[:2] == (0, "out: 4 pairs of stills\n")
    assert (shown(), raws()[1].name) == ([0, 30, 75, 99], "a_00h00m01.000s.png")
    with Enhancer(model="clahe") as enhancer:
        for raw in raws():
            expected = enhancer(cv2.imread(str(raw))).image
            assert np.array_equal(cv2.imread(f"out/enhanced/{raw.name}"), expected)


def test_it_seeks_and_so_never_meets_damage_elsewhere(stills):
    whole = clips.write(Path("a.mp4"), numbers=range(400), muxing=clips.INDEX_FIRST)
    clips.damaged(whole, "wiped", whole.stat().st_size // 3, 5000)
    assert (stills("wiped.mp4 --at 12")[::2], shown(400)) == ((0, ""), [360])


def test_both_pictures_carry_time_and_place(stills):
    times = np.arange(0, 3, 0.1)
    kp = [number(t, "/kp", 7 + t) for t in times]
    write_mcap(Path("a.mcap"), camera(times + 0.05), mavros(times), kp)
    assert stills("a.mcap --at 1.5 --column kp=/kp:data")[0] == 0
    for path in Path("out").glob("*/*.png"):
        still, now = still_of(path), truth(1.55)
        assert {name: still[name] for name in now} == pytest.approx(now, abs=1e-6)
        assert (still["seconds"], still["kp"]) == (1.5, 8.55)
        with Image.open(path) as image:
            exif, gps = (image.getexif().get_ifd(block) for block in (IFD.Exif, IFD.GPSInfo))
        taken = datetime.fromtimestamp(EPOCH / 1e9 + 1, timezone.utc).strftime("%Y:%m:%d %H:%M:%S")
        assert (exif[Base.DateTimeOriginal], exif[Base.SubsecTimeOriginal]) == (taken, "550")
        assert degrees(gps, GPS.GPSLatitude) == pytest.approx(now["latitude"], abs=1e-7)
        assert (gps[GPS.GPSAltitudeRef], float(gps[GPS.GPSAltitude])) == (b"\x01", now["depth_m"])


def test_what_is_not_known_is_left_out(stills):
    clips.write(Path("a.mp4"))
    Path("a.ass").write_text(subtitles(*[["Depth: 10 ft"]] * 3))
    assert stills("a.mp4 a.ass --at 1")[0] == 0
    assert still_of(raws()[0]) == {"seconds": 1, "depth_m": pytest.approx(3.048, abs=0.005)}


@given(st.floats(-90, 90), st.floats(-180, 180))
def test_any_position_comes_back_from_exif(latitude, longitude):
    frame, exif = Frame("", 0, 0, 0, np.zeros(0)), Image.Exif()
    exif.load(exif_of(frame, {"latitude": latitude, "longitude": longitude}).tobytes())
    found = [degrees(exif.get_ifd(IFD.GPSInfo), t) for t in (GPS.GPSLatitude, GPS.GPSLongitude)]
    assert found == pytest.approx([latitude, longitude], abs=1e-9)


def test_every_takes_the_sharpest_usable_frame_of_each_interval(stills):
    pictures = [
        view if n in (7, 33, 99) else cv2.GaussianBlur(view, (0, 0), 0.8)
        for n, view in enumerate(views(100))
    ]
    pictures[50:75] = [0 * pictures[0]] * 25
    write_video(Path("a.mp4"), pictures)
    status, told, _ = stills("a.mp4 --every 1")
    assert (status, "1 of 4 intervals have no usable frame" in told) == (0, True)
    assert [still_of(path)["seconds"] for path in raws()] == [0.28, 1.32, 3.96]
    Path("out").rename("all")
    assert stills("a.mp4 --every 5 --start 1 --end 2")[0] == 0
    assert [path.read_bytes() for path in raws()] == [Path("all/raw", raws()[0].name).read_bytes()]


def test_with_no_usable_frame_it_says_so_and_fails(stills):
    write_video(Path("a.mp4"), [0 * view for view in views(5)])
    status, _, errors = stills("a.mp4 --every 1")
    assert (status, "no usable frame" in errors, snapshot(Path("out"))) == (1, True, {})


def test_a_time_with_no_frame_is_named_and_the_rest_are_written(stills):
    clips.write(Path("a.mp4"), numbers=range(60), times=[*range(30), *range(300, 330)])
    status, told, errors = stills("a.mp4 --at 0.5 5 9.5 10.5 60")
    assert (status, shown()) == (1, [15, 30, 45])
    assert "nearest whole frame to 9.5 s is at 10.000 s" in told
    assert "no frame at 5 s: the video is missing" in errors
    assert "no frame at 60 s: the recording ends" in errors


def test_each_camera_gets_its_own(stills):
    times = np.arange(0, 2, 0.1)
    write_mcap(Path("a.mcap"), camera(times, "/fore/image"), camera(times + 0.52, "/aft/image"))
    assert stills("a.mcap --at 1")[0] == 0
    names = ["a_aft_image_00h00m01.020s.png", "a_fore_image_00h00m01.000s.png"]
    assert [path.name for path in raws()] == names
    before = snapshot(Path("out"))
    assert (stills("a.mcap --at 1 --topic /aft/image")[0], snapshot(Path("out"))) == (0, before)


def test_runs_add_to_a_folder_and_all_can_be_verified(stills, cli):
    clips.write(Path("a.mp4"))
    clips.write(Path("b.mp4"), numbers=range(100, 150))
    assert [stills(line)[0] for line in ("a.mp4 --at 1", "a.mp4 --at 1 2", "b.mp4 --at 1")] == [
        0
    ] * 3
    assert cli("verify", "out", "--source", "a.mp4", "b.mp4")[0] == 0
    assert [cli("verify", raws()[0], "--source", f"{s}.mp4")[0] for s in "ab"] == [0, 1]
    status, told, _ = cli("verify", "out/enhanced", "--source", "a.mp4", "b.mp4")
    assert (status, told.count(" match ")) == (0, 2)
    raws()[0].write_bytes(raws()[1].read_bytes())
    assert "has changed" in cli("verify", "out", "--source", "a.mp4", "b.mp4")[2]


def test_only_our_own_stills_are_replaced_and_only_when_asked(stills, cli):
    clips.write(Path("a.mp4"))
    stills("a.mp4 --at 1")
    before = snapshot(Path("out"))
    status, _, errors = stills("a.mp4 --at 1 --strength 0.5")
    assert (status, "--overwrite" in errors, snapshot(Path("out"))) == (1, True, before)
    assert stills("a.mp4 --at 1 --strength 0.5 --overwrite")[0] == 0
    assert cli("verify", "out", "--source", "a.mp4")[0] == 0
    cv2.imwrite(str(raws()[0]), clips.picture(0))
    before = snapshot(Path("out"))
    assert (stills("a.mp4 --at 1 --overwrite")[0], snapshot(Path("out"))) == (1, before)
    assert hidden(Path("out")) == []


def test_the_files_of_a_take_share_one_clock(stills):
    clips.write(Path("take_2.mp4"), numbers=range(30))
    clips.write(Path("take_10.mp4"), numbers=range(30, 60))
    assert (stills("take_10.mp4 take_2.mp4 --join --at 0.5 1.5")[0], shown()) == (0, [15, 45])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.mp4", "--at --every is required"),
        ("a.mp4 --at 1,5", "such as 90.5"),
        ("a.mp4 --at nan", "such as 90.5"),
        ("a.mp4 --at 1750000000", "from the first frame"),
        ("a.mp4 --every 0", "at least"),
        ("a.mp4 --every 1 --start 9", "past its end"),
        ("a.mp4 --at 1 --end 2", "go with --every"),
        ("a.mp4 --at 1 --column utc=subtitles:Time", "utc already"),
        ("a.mp4 b.mp4 --at 1", "--join"),
        ("a.mp4 --at 1 -o a.png", "folder"),
        ("absent.mp4 --at 1", "no such file"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(stills, line, cause):
    clips.write(Path("a.mp4"), numbers=range(5))
    status, _, errors = stills(line)
    assert (status in (1, 2), cause in errors) == (True, True)
    assert list(snapshot(Path())) == [Path("a.mp4")]
