"""A span is the very frames that reading the whole gives there, and only they are paid for."""

from contextlib import closing
from pathlib import Path

import bag_files
import clips
import numpy as np
import pytest
from clips import FRAGMENTED, GROUP, RATE
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import write_bag

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media import subtitles
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Span
from uw_enhance_ros.media.video import demuxer, structure

VIDEOS = {
    "plain.mp4": {"sound": "aac"},
    "b_frames.mp4": {"b_frames": 2},
    "open_groups.mp4": {"b_frames": 2, "extra": ":open-gop=1"},
    "rolling.mkv": {"extra": ":intra-refresh=1"},
    "fragmented.mp4": {"muxing": FRAGMENTED},
    "dropout.mp4": {"times": [*range(50), *range(80, 130)]},
    "b_frames.mkv": {"b_frames": 2, "sound": "aac"},
    "live.mkv": {"muxing": {"live": "1"}},
    "h265.mkv": {"codec": "libx265", "b_frames": 2},
    "b_frames.ts": {"b_frames": 2, "sound": "mp2"},
    "mpeg2.mpg": {"codec": "mpeg2video", "b_frames": 2},
    "b_frames.avi": {"codec": "mpeg4", "b_frames": 2},
    "mjpeg.avi": {"codec": "mjpeg"},
    "h264.flv": {},
    "dvr.wmv": {"codec": "wmv2"},
}


def end_to_end(path):
    halves = [clips.write(path, numbers=half).read_bytes() for half in (range(70), range(70, 120))]
    path.write_bytes(b"".join(halves))
    return path


def jpeg_bag(path):
    messages = [("/cam/image", bag_files.taken(n), bag_files.jpeg(n)) for n in range(100)]
    return bag_files.write_mcap(path, messages, chunk_size=50_000)


OTHERS = {
    "end_to_end.ts": end_to_end,
    "end_to_end.mkv": end_to_end,
    "jpeg.mcap": jpeg_bag,
    "h264.mcap": lambda path: bag_files.write_blueos(path, range(100), chunk_size=5000),
    "ros1.bag": lambda path: bag_files.write_ros1_bag(path, 60),
    "sqlite": lambda path: write_bag(
        path, {"/image": [*map(clips.picture, range(60))]}, storage="SQLITE3"
    ),
}


def read(path, span=None, joined=()):
    with closing(open_recording(path, joined=joined)) as source:
        source.span = span or Span()
        return list(source.frames(source.cameras)), source


@pytest.fixture(scope="module", params=[*VIDEOS, *OTHERS])
def whole(request, tmp_path_factory):
    name = request.param
    path = tmp_path_factory.mktemp("whole") / name
    OTHERS[name](path) if name in OTHERS else clips.write(path, **VIDEOS[name])
    return path, *read(path)


@settings(max_examples=8)
@given(start=st.integers(0, 135), count=st.integers(1, 30), late=st.sampled_from([0, 0.4]))
@example(start=2 * GROUP, count=1, late=0)
@example(start=3 * GROUP - 1, count=100, late=0)
def test_a_span_is_those_frames_of_the_whole(whole, start, count, late, monkeypatch):
    monkeypatch.setattr(structure, "BLOCK", 2**13)  # so that these small files are skipped through
    path, frames, source = whole
    span = Span.of_seconds((start + late) / RATE, (start + count + 0.5) / RATE)
    wanted = [frame for frame in frames if span.holds(frame.time - source.origin)]
    got, part = read(path, span)
    assert [frame.time for frame in got] == [frame.time for frame in wanted]
    assert all(np.array_equal(a.picture, b.picture) for a, b in zip(got, wanted, strict=True))
    assert ([frame.number for frame in got], part.losses) == (list(range(len(got))), [])


def test_its_length_reaches_its_last_frame(whole):
    path, frames, _ = whole
    with closing(open_recording(path)) as source:
        assert 0 < source.length() - (frames[-1].time - source.origin) < 2e9 / RATE


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
def test_what_comes_before_a_span_is_not_read(tmp_path, monkeypatch, suffix):
    path, made, piece = clips.write(tmp_path / f"a{suffix}", numbers=range(400)), [], demuxer.Piece
    monkeypatch.setattr(demuxer, "Piece", lambda *parts: made.append(1) or piece(*parts))
    [frame], _ = read(path, Span.of_seconds(12.99, 13.01))
    assert clips.is_whole(frame.picture, 390)
    assert len(made) <= 3 * GROUP


@pytest.mark.parametrize("suffix", [".mkv", ".ts"])
def test_only_a_span_that_holds_the_damage_has_a_loss(tmp_path, suffix):
    path = clips.write(tmp_path / f"a{suffix}", numbers=range(200))
    path = clips.damaged(path, "wiped", path.stat().st_size // 2, 1000)
    for start, end, is_damaged in ((0, 2, False), (2, 5, True), (5, 7, False)):
        frames, source = read(path, Span.of_seconds(start, end))
        assert bool(source.losses) == is_damaged
        assert all(clips.is_whole(f.picture, round(f.time * RATE / 1e9)) for f in frames)


@pytest.mark.parametrize("name", ["plain.mp4", "b_frames.mkv", "live.mkv", "b_frames.ts"])
def test_the_files_of_a_take_run_on_in_the_order_of_their_numbers(tmp_path, name):
    parts = {10: range(80, 100), 1: range(30), 2: range(30, 80)}
    first, *rest = (
        clips.write(tmp_path / f"{n}{name}", numbers=part, **VIDEOS[name])
        for n, part in parts.items()
    )
    for span, numbers in ((None, range(100)), (Span.of_seconds(0.9 - 0.01, 2.99), range(27, 90))):
        frames, source = read(first, span, rest)
        assert [round(frame.time * RATE / 1e9) for frame in frames] == list(numbers)
        assert all(map(clips.is_whole, (frame.picture for frame in frames), numbers))
        assert (frames[-1].number, source.losses) == (len(numbers) - 1, [])


def test_video_in_bags_runs_on_between_key_frames(tmp_path):
    late = bag_files.write_blueos(tmp_path / "a.mcap", range(50, 100))
    early = bag_files.write_blueos(tmp_path / "b.mcap", range(50))
    frames, source = read(late, joined=[early])
    assert ([*map(bag_files.number_of, frames)], source.losses) == (list(range(100)), [])


def test_what_is_not_one_take_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    clips.write(Path("mute.mp4"), numbers=range(3))
    clips.write(Path("loud.mp4"), numbers=range(3), sound="aac")
    for name in ("a.mcap", "b.mcap"):
        bag_files.write_blueos(Path(name), range(3))
    for first, second, cause in (
        ("mute.mp4", "loud.mp4", "its tracks are not those of mute.mp4"),
        ("a.mcap", "b.mcap", "overlaps a.mcap"),
        ("a.mcap", "mute.mp4", "bags to bags"),
    ):
        with pytest.raises(MediaError, match=cause):
            read(Path(first), joined=[Path(second)])


def test_subtitles_are_cut_and_moved():
    srt = b"\xef\xbb\xbf1\r\n00:00:00,000 --> 00:00:01,000\r\nold\r\n\r\n"
    srt += b"2\r\n00:00:01,000 --> 00:00:03,000\r\n12\r\nBj\xf8rn\r\n\r\n"
    parts = [(srt, -1_500_000_000, Span()), (srt, 3600 * 10**9, Span(0, 3601 * 10**9))]
    assert subtitles.joined(".srt", parts).replace(b"\r", b"") == (
        b"1\n00:00:00,000 --> 00:00:01,500\n12\nBj\xf8rn\n\n"
        b"2\n01:00:00,000 --> 01:00:01,000\nold\n\n"
    )
