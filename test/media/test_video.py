"""Reading video: its times, colours and fields."""

from contextlib import closing
from datetime import datetime, timedelta, timezone
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from clips import HEIGHT, RATE, WIDTH, is_whole, picture, read, write
from support import write_video

from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.video import Converter

RUST = np.array([0.7, 0.3, 0.15])
"""R′G′B′ in BT.709."""
LUMA = {601: (0.299, 0.114), 709: (0.2126, 0.0722), 2020: (0.2627, 0.0593)}
BT709_TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]


def test_a_video_can_be_read_again_for_a_loop(tmp_path):
    with closing(open_recording(write_video(tmp_path / "clip.mp4"))) as source:
        first, second = ([frame.time for frame in source.items([""])] for _ in range(2))
    assert (len(first), second, source.losses) == (12, first, [])


@pytest.mark.parametrize("b_frames", [0, 2])
@pytest.mark.parametrize("starts", [(0, 0, 0), (9000, 0, 10), (0, 10**6, 0)])
def test_joined_transport_streams_continue_one_timeline(tmp_path, starts, b_frames):
    parts = [
        write(
            tmp_path / "part.ts",
            numbers=range(30 * index, 30 * index + 30),
            times=range(start, start + 30),
            b_frames=b_frames,
        ).read_bytes()
        for index, start in enumerate(starts)
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames, source = read(tmp_path / "joined.ts")
    assert [frame.time * RATE / 1e9 for frame in frames] == pytest.approx(range(90), abs=0.01)
    assert all(is_whole(frame.picture, frame.number) for frame in frames)
    assert source.losses == []


def test_joined_matroska_files_continue_one_timeline(tmp_path):
    part = write(tmp_path / "part.mkv", numbers=range(30), b_frames=2).read_bytes()
    (tmp_path / "joined.mkv").write_bytes(2 * part)
    frames, source = read(tmp_path / "joined.mkv")
    assert [frame.time * RATE / 1e9 for frame in frames] == pytest.approx(range(60), abs=0.05)
    assert source.losses == []


def test_a_pause_between_joined_files_is_kept_and_is_not_damage(tmp_path):
    times = [*range(10), *range(300, 310)]
    parts = [
        write(tmp_path / "part.ts", numbers=range(10), times=half, sound="aac").read_bytes()
        for half in (times[:10], times[10:])
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(parts))
    frames, source = read(tmp_path / "joined.ts")
    assert [frame.time * RATE / 1e9 for frame in frames] == pytest.approx(times, abs=0.7)
    assert source.losses == []


def test_a_creation_time_is_utc_unless_a_zone_is_given(tmp_path):
    path, bergen = write_video(tmp_path / "gopro.mp4"), timezone(timedelta(hours=1))
    stated = datetime(2026, 3, 4, 5, 6, 7, tzinfo=timezone.utc).timestamp()
    assert read(path)[0][0].time / 1e9 == stated
    assert read(path, time_zone=bergen)[0][0].time / 1e9 == stated - 3600


def flat_frame(rgb, matrix, width=64, height=64, **tags):
    """10-bit limited-range YUV, by the standards' own formulas."""
    red, blue = LUMA[matrix]
    luma = np.dot(rgb, (red, 1 - red - blue, blue))
    chroma = 512 + 448 * (rgb[[2, 0]] - luma) / (1 - blue, 1 - red)
    frame = av.VideoFrame(width, height, "yuv420p10le")
    for plane, value in zip(frame.planes, (64 + 876 * luma, *chroma), strict=True):
        plane.update(np.full(plane.buffer_size // 2, round(value), "<u2"))
    for name, value in tags.items():
        setattr(frame, name, value)
    return frame


def shown(frame):
    return Converter()(frame)[8, 8, ::-1].astype(int)


@pytest.mark.parametrize(
    ("width", "height", "matrix", "tag"),
    [(1280, 720, 709, 2), (720, 1280, 709, 2), (720, 576, 601, 2), (1280, 720, 601, 6)],
)
def test_untagged_hd_is_bt709_and_a_tag_is_believed(width, height, matrix, tag):
    frame = flat_frame(RUST, matrix, width, height, colorspace=tag)
    assert shown(frame) == pytest.approx(255 * RUST, abs=2)


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-6)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def pq(nits):
    power = (nits / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def wide_frame(light, transfer):
    encode = {18: hlg, 16: pq, 14: lambda nits: (nits / 203) ** (1 / 2.4)}[transfer]
    signal = encode(203 * (BT709_TO_BT2020 @ light))
    return flat_frame(signal, 2020, colorspace=9, color_primaries=9, color_trc=transfer)


@pytest.mark.parametrize("transfer", [18, 16, 14], ids=["HLG", "PQ", "BT.2020"])
def test_wide_colours_become_bt709(transfer):
    assert shown(wide_frame(RUST**2.4, transfer)) == pytest.approx(255 * RUST, abs=5)


@pytest.mark.parametrize("transfer", [18, 16], ids=["HLG", "PQ"])
def test_highlights_above_white_are_still_told_apart(transfer):
    levels = [shown(wide_frame(np.full(3, light), transfer))[1] for light in (1, 2, 4)]
    assert 215 < levels[0] < levels[1] - 4 < levels[2] - 8


def luma_db(*pictures):
    return cv2.PSNR(*(cv2.cvtColor(each, cv2.COLOR_BGR2GRAY) for each in pictures))


@pytest.mark.parametrize("first", ["tff", "bff"])
def test_interlaced_video_loses_its_combing(tmp_path, first):
    options = {"crf": "8", "flags": "+ildct+ilme", "x264-params": f"{first}=1"}
    with av.open(str(tmp_path / "camcorder.mts"), "w") as container:
        stream = container.add_stream("libx264", 25, options, width=WIDTH, height=HEIGHT)
        for number in range(8):
            woven, later = picture(2 * number).copy(), slice(first == "tff", None, 2)
            woven[later] = picture(2 * number + 1)[later]
            assert luma_db(woven, picture(2 * number)) < 28
            frame = av.VideoFrame.from_ndarray(woven, "bgr24").reformat(format="yuv420p")
            frame.pts, frame.time_base = number, Fraction(1, 25)
            graph = av.filter.Graph()
            steps = graph.add_buffer(frame), graph.add("setfield", first), graph.add("buffersink")
            graph.link_nodes(*steps).vpush(frame)
            container.mux(stream.encode(graph.vpull()))
        container.mux(stream.encode())
    frames, source = read(tmp_path / "camcorder.mts")
    assert [frame.time for frame in frames] == [40_000_000 * number for number in range(8)]
    assert min(luma_db(frame.picture, picture(2 * frame.number)) for frame in frames) > 34
    assert source.losses == []
