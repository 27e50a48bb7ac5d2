"""Cut and holed video files give whole frames and a reported loss; whole ones report none."""

import re
from functools import cache

import av
import pytest
from clips import FRAGMENTED, GROUP, INDEX_FIRST, RATE, damaged, is_whole, read, write
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.video import file

COUNT = 3 * GROUP
KINDS = {
    "h264.mkv": {"b_frames": 2, "sound": "aac"},
    "live.mkv": {"muxing": {"live": "1"}},
    "h265.mkv": {"codec": "libx265", "b_frames": 2},
    "vp9.webm": {"codec": "libvpx-vp9"},
    "h264.ts": {"sound": "aac"},
    "open_groups.ts": {"b_frames": 2, "extra": ":open-gop=1"},
    "avchd.m2ts": {},
    "h265.ts": {"codec": "libx265"},
    "mpeg2.ts": {"codec": "mpeg2video", "b_frames": 2},
    "h264.avi": {"b_frames": 2, "sound": "mp2"},
    "mpeg4.avi": {"codec": "mpeg4", "b_frames": 2},
    "mjpeg.avi": {"codec": "mjpeg"},
    "fragmented.mp4": {"muxing": FRAGMENTED},
    "index_first.mp4": {"muxing": INDEX_FIRST, "b_frames": 2, "sound": "aac"},
    "h264.flv": {},
}
SECTOR = 512


@pytest.fixture(scope="module", autouse=True, params=[1, 4], ids="{} threads".format)
def threads(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(file, "THREADS", request.param)
        yield


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """A kind's whole file, and the number of each of its pictures."""
    folder = tmp_path_factory.mktemp("clips")

    @cache
    def made(name):
        path = write(folder / name, numbers=range(COUNT), **KINDS[name])
        return path, {frame.picture.tobytes(): frame.number for frame in read(path)[0]}

    return made


def numbers_in(frames, known):
    """A frame passes only if it is exactly what the whole file gives."""
    numbers = [known.get(frame.picture.tobytes()) for frame in frames]
    assert None not in numbers
    assert numbers == sorted(set(numbers))
    return numbers


@pytest.mark.parametrize("name", KINDS)
def test_a_whole_file_gives_each_frame_at_its_time_and_no_loss(clip, name):
    frames, source = read(clip(name)[0])
    assert [frame.time * RATE / 1e9 for frame in frames] == pytest.approx(range(COUNT), abs=0.05)
    assert all(is_whole(frame.picture, number) for number, frame in enumerate(frames))
    assert source.losses == []


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.sampled_from(list(KINDS)),
    st.sampled_from(["cut", "holed", "wiped"]),
    st.integers(1, 999),
    st.integers(2 * SECTOR, 16 * SECTOR),
)
def test_damage_ends_in_whole_frames_and_a_loss_or_in_an_error(clip, name, how, place, length):
    path, known = clip(name)
    copy = damaged(path, how, path.stat().st_size * place // 1000, length)
    try:
        frames, source = read(copy)
    except MediaError as error:
        assert copy.name in str(error)
        return
    numbers = numbers_in(frames, known)
    # Nothing tells a stream that is cut between two packets from one that ended there.
    just_ends = copy.stat().st_size % {".ts": 188, ".m2ts": 192}.get(copy.suffix, 2**30) == 0
    assert source.losses or len(numbers) == COUNT or (just_ends and numbers[-1] < COUNT - 1)


@pytest.mark.parametrize("how", ["holed", "wiped"])
@pytest.mark.parametrize("name", [name for name in KINDS if name != "index_first.mp4"])
def test_the_groups_on_both_sides_of_a_hole_are_read(clip, name, how):
    path, known = clip(name)
    with av.open(str(path)) as container:
        start = [packet.pos for packet in container.demux(video=0)][GROUP + 6] + 20
    frames, source = read(damaged(path, how, start, SECTOR))
    numbers = numbers_in(frames, known)
    assert {*range(GROUP), *range(2 * GROUP + 2, COUNT)} <= set(numbers)
    assert any("damaged or missing in 1 place" in loss for loss in source.losses)
    if how == "wiped" or not name.endswith(".avi"):  # which has no times but its index's
        assert [frames[-1].time * RATE / 1e9, frames[-1].number] == pytest.approx([59, 59], abs=0.1)


@pytest.mark.parametrize("name", KINDS)
def test_what_comes_before_a_cut_is_read(clip, name):
    path, known = clip(name)
    with av.open(str(path)) as container:
        start = [packet.pos for packet in container.demux(video=0)][GROUP + 10] + 9
    frames, source = read(damaged(path, "cut", start, 0))
    assert set(range(GROUP + 6)) <= set(numbers_in(frames, known))
    assert source.losses


def test_a_missing_fragment_is_reported(clip):
    path, known = clip("fragmented.mp4")
    _, second, third = (found.start() - 4 for found in re.finditer(b"moof", path.read_bytes()))
    frames, source = read(damaged(path, "holed", second, third - second))
    assert numbers_in(frames, known) == [*range(GROUP), *range(2 * GROUP, COUNT)]
    assert source.losses


def test_one_changed_bit_is_found_by_matroskas_checksum(clip, tmp_path):
    path, known = clip("h265.mkv")
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    (tmp_path / "flipped.mkv").write_bytes(data)
    frames, source = read(tmp_path / "flipped.mkv")
    assert len(numbers_in(frames, known)) >= GROUP
    assert source.losses


def test_a_cut_windows_media_file_is_reported(tmp_path):
    path = write(tmp_path / "dvr.wmv", "wmv2", range(COUNT))
    assert read(path)[1].losses == []
    assert "cut off" in read(damaged(path, "cut", path.stat().st_size // 2, 0))[1].losses[0]


def remux(source, target, keep=lambda packet: True, shift=0):
    with av.open(str(source)) as reader, av.open(str(target), "w") as writer:
        stream = writer.add_stream_from_template(reader.streams.video[0], opaque=True)
        for packet in reader.demux(video=0):
            if packet.size and keep(packet):
                ticks = round(shift / (RATE * packet.time_base))
                packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                packet.stream = stream
                writer.mux(packet)
    return target


def test_a_whole_file_of_a_stream_that_lost_packets_passes_no_smear(clip, tmp_path):
    path, known = clip("fragmented.mp4")
    lossy = remux(path, tmp_path / "qgc.mkv", lambda p: round(p.pts * p.time_base * RATE) != 25)
    frames, source = read(lossy)
    assert numbers_in(frames, known) == [*range(25), *range(2 * GROUP, COUNT)]
    assert source.losses


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_trimmed_mp4_is_not_damaged(tmp_path, codec):
    whole = write(tmp_path / "whole.mp4", codec, range(COUNT), b_frames=2)
    frames, source = read(remux(whole, tmp_path / "trimmed.mp4", shift=-27))
    assert [is_whole(frame.picture, 27 + frame.number) for frame in frames] == [True] * 33
    assert (frames[0].time, source.losses) == (0, [])


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts", ".avi"])
def test_a_variable_rate_and_a_dropout_are_not_damage(tmp_path, suffix):
    times = [*range(10), *range(10, 40, 2), *range(400, 415)]
    frames, source = read(write(tmp_path / f"dropout{suffix}", numbers=range(40), times=times))
    assert [frame.time * RATE / 1e9 for frame in frames] == pytest.approx(times, abs=0.05)
    assert source.losses == []


def test_what_a_card_leaves_after_a_files_end_is_not_damage(clip, tmp_path):
    for name in ("h264.mkv", "h264.avi", "index_first.mp4", "fragmented.mp4"):
        (tmp_path / name).write_bytes(clip(name)[0].read_bytes() + bytes(4096))
        frames, source = read(tmp_path / name)
        assert (name, len(frames), source.losses) == (name, COUNT, [])


def test_a_recorder_that_does_not_count_its_packets_is_not_damage(clip, tmp_path):
    data = bytearray(clip("h264.ts")[0].read_bytes())
    data[3::188] = bytes(byte & 0xF0 for byte in data[3::188])
    (tmp_path / "dvr.ts").write_bytes(data)
    frames, source = read(tmp_path / "dvr.ts")
    assert (len(frames), source.losses) == (COUNT, [])


def test_a_recorder_that_pads_its_chunks_is_not_damage(clip, tmp_path):
    data = clip("mpeg4.avi")[0].read_bytes()
    header, frames = data[: data.index(b"idx1")].split(b"movi")
    padded = header + b"movi00dc" + frames[4:].replace(b"00dc", bytes(100) + b"00dc")
    (tmp_path / "dvr.avi").write_bytes(padded[:4] + bytes(4) + padded[8:])
    frames, source = read(tmp_path / "dvr.avi")
    assert (len(frames), source.losses) == (COUNT, [])
