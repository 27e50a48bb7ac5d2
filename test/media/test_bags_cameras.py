"""Which topics are cameras, how they are decoded, and when their frames were taken."""

import numpy as np
import pytest
from bag_files import (
    BLUEOS,
    foxglove,
    header,
    jpeg,
    number_of,
    raw,
    read,
    taken,
    write_blueos,
    write_mcap,
    write_ros1_mcap,
    write_transport,
)
from clips import is_whole, packets, picture
from hypothesis import given
from hypothesis import strategies as st
from support import EPOCH, STEP, camera_info, messages, read_bag, read_video

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.timing import FrameClock
from uw_enhance_ros.media.playback import after, scheduled
from uw_enhance_ros.media.recording import Frame, ReadOptions, Record, Topic

QUICK = "--model=clahe", "--strength=0"


def whole_numbers(frames):
    assert all(is_whole(frame.picture, number_of(frame)) for frame in frames)
    return list(map(number_of, frames))


def test_frames_logged_in_bursts_are_evenly_spaced(tmp_path, cli):
    source = write_blueos(tmp_path / "dive.mcap", range(24), burst=4)
    assert cli("process", source, "-o", tmp_path / "out.mp4", "--report", *QUICK)[0] == 0
    times = [time for time, _ in read_video(tmp_path / "out.mp4")]
    assert np.allclose(np.diff(times), 1 / 30, atol=1e-3)
    table = np.genfromtxt(tmp_path / "out.mp4.report.csv", delimiter=",", names=True)
    assert np.allclose(np.diff(table["seconds"]), 1 / 30, atol=2e-3)


def test_frames_keep_their_spacing_in_play_among_messages_logged_in_bursts():
    items, info = [], Topic("/cam/camera_info", types.CAMERA_INFO)
    for n in range(24):
        logged = taken(n - n % 4 + 3)
        items += [Record(info, logged, b""), Frame("", n, taken(n), 0, None, logged=logged)]
    played = scheduled(after(items, 0), has_frames=True)
    assert [when for when, item in played if isinstance(item, Frame)] == [*map(taken, range(24))]


@pytest.mark.parametrize("counted", [True, False])
def test_video_resumes_at_the_key_frame_after_a_gap(tmp_path, counted):
    kept = [*range(25), *range(70, 100)]
    frames, source = read(write_blueos(tmp_path / "dive.mcap", kept, counted=counted))
    assert whole_numbers(frames) == [*range(25), *range(80, 100)]
    assert f"10 of 55 frames on {BLUEOS}" in source.losses[0]
    assert "a gap with no video, 1.5 s" in source.remarks[0]


@given(st.integers(1, 70), st.integers(1, 25), st.sampled_from([1, 4]), st.booleans())
def test_no_frame_is_corrupt_after_any_lost_messages(tmp_path, start, length, burst, counted):
    kept = [n for n in range(100) if not start <= n < start + length]
    frames, source = read(write_blueos(tmp_path / "dive.mcap", kept, burst, counted))
    key = -(-(start + length) // 20) * 20
    assert whole_numbers(frames) == [*range(start), *range(key, 100)]
    assert source.losses or key == start + length


def test_a_sequence_shared_with_other_topics_is_no_loss(tmp_path):
    sent = [(BLUEOS, taken(n), foxglove(n, data), n + n // 5) for n, data in packets()]
    frames, source = read(write_mcap(tmp_path / "dive.mcap", sent))
    assert (len(frames), source.losses) == (100, [])


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_b_frames_come_out_in_order(tmp_path, codec):
    sent = [
        (BLUEOS, taken(place + 2), foxglove(n, data, f"h{codec[-3:]}"), place)
        for place, (n, data) in enumerate(packets(codec, 40, b_frames=2))
    ]
    frames, source = read(write_mcap(tmp_path / "dive.mcap", sent))
    assert (whole_numbers(frames), source.losses) == (list(range(40)), [])
    assert [frame.time for frame in frames] == [*map(taken, range(40))]


@pytest.mark.parametrize(
    "stamp",
    [
        lambda n: 0,
        lambda n: EPOCH,
        lambda n: n,
        lambda n: 5 * 10**9 + n * STEP,
        lambda n: taken(n) + 3600 * 10**9,
        lambda n: taken(n) if n > 20 else 10**9 + n * STEP,
        lambda n: taken(n % 25),
        lambda n: taken(n) // 10**9 * 10**9,
    ],
    ids=["zero", "frozen", "counter", "boot", "ahead", "set", "looping", "whole seconds"],
)
def test_stamps_that_are_not_the_time_give_way_to_the_log(stamp):
    clock = FrameClock()
    assert [clock(stamp(n), taken(n)) for n in range(90)] == [*map(taken, range(90))]


@given(st.lists(st.tuples(st.integers(0, 10**11), st.integers(0, 10**11)), max_size=20))
def test_the_times_of_frames_always_advance(pairs):
    clock = FrameClock()
    assert (np.diff([clock(*pair) for pair in pairs]) > 0).all()


@pytest.mark.parametrize("transport", ["foxglove", "ffmpeg"])
def test_a_video_transport_is_decoded_with_its_camera_info(tmp_path, cli, transport):
    source = write_transport(tmp_path / "dive.mcap", transport)
    assert whole_numbers(read(source)[0]) == list(range(10))
    assert cli("process", source, "-o", tmp_path / "out", *QUICK)[0] == 0
    output = read_bag(tmp_path / "out")
    for topic in "image/compressed", "camera_info":
        heads = [message.header for message in messages(output[f"/uw_enhance/{topic}"])]
        assert heads == [*map(header, range(10))]


def record_all(path, raw_frames):
    def packed(n, label="zstd"):
        return types.make(types.COMPRESSED, header(n), label, np.arange(9, dtype=np.uint8))

    sent = []
    for n in range(10):
        depth = types.image(header(n), np.ones((4, 4), np.uint16), "16UC1")
        topics = {
            "/cam/image_raw/zstd": packed(n),
            "/cam/image_raw/compressedDepth": packed(n, ""),
            "/cam/image_raw/foxglove": foxglove(*packets()[n]),
            "/cam/image_raw/compressed": jpeg(n),
            "/cam/camera_info": camera_info(header(n)),
            "/stereo/depth/zstd": packed(n),
            "/stereo/depth": depth,
        } | ({"/cam/image_raw": raw(n)} if n < raw_frames else {})
        sent += [(topic, taken(n), message) for topic, message in topics.items()]
    return write_mcap(path, sent)


@pytest.mark.parametrize(
    ("raw_frames", "suffix"), [(10, ""), (4, "/compressed"), (0, "/compressed")]
)
def test_one_camera_on_many_transports_is_read_from_the_best(tmp_path, raw_frames, suffix):
    frames, source = read(record_all(tmp_path / "all.mcap", raw_frames))
    assert source.cameras == [f"/cam/image_raw{suffix}"]
    assert (whole_numbers(frames), source.losses) == (list(range(10)), [])
    assert source.choose(["/cam/image_raw/foxglove"]) == ["/cam/image_raw/foxglove"]
    assert source.choose(["cam/image_raw"]) == (
        ["/cam/image_raw"] if raw_frames else source.cameras
    )


def test_an_mcap_of_ros_1_messages_becomes_a_ros_2_bag(tmp_path, cli):
    source = write_ros1_mcap(tmp_path / "old.mcap", 3)
    assert cli("process", source, "-o", tmp_path / "out", *QUICK)[0] == 0
    output = read_bag(tmp_path / "out")
    for topic in "/cam/image_raw", "/uw_enhance/image":
        shown = [message.data.reshape(96, 160, 3) for message in messages(output[topic])]
        assert np.array_equal(shown, [*map(picture, range(3))])


def test_a_12_bit_dive_that_starts_dark_is_true_from_its_first_frame(tmp_path):
    lights = [0.1] * 20 + [1] * 20
    noise = np.random.default_rng(0).integers(0, 4, (96, 160, 3))
    words = [(picture(0) * 16.0 * light + noise).astype(np.uint16) for light in lights]
    sent = [
        ("/cam/image", taken(n), types.image(header(n), w, "bgr16")) for n, w in enumerate(words)
    ]
    path = write_mcap(tmp_path / "dive.mcap", sent, chunk_size=1e5)
    for bit_depth, scale in (None, 1), (14, 0.25):
        means = [frame.picture.mean() for frame in read(path, ReadOptions(bit_depth=bit_depth))[0]]
        assert np.allclose(means, picture(0).mean() * scale * np.array(lights), atol=1)
