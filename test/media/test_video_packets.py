"""H.264 and H.265 a packet at a time, as bags hold them."""

import pytest
from clips import GROUP, is_whole, packets
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.video import PacketDecoder

STEP = 33_333_333
STREAMS = [
    ("libx264", {}),
    ("libx264", {"b_frames": 3}),
    ("libx264", {"b_frames": 2, "extra": ":open-gop=1"}),
    ("libx264", {"extra": ":cabac=0:slices=3:cqm=jvt"}),
    ("libx265", {"extra": ":open-gop=0:repeat-headers=1"}),
    ("libx265", {"b_frames": 3}),
    ("libvpx-vp9", {}),
]


def decode(codec, sent, time=lambda number: number * STEP):
    """The numbers of the frames that come out, each checked to be whole, and the breaks."""
    decoder = PacketDecoder(codec)
    shown = [each for number, data in sent for each in decoder(data, number, time(number))]
    shown += decoder(None)
    assert [number for number, picture in shown if not is_whole(picture, number)] == []
    return [number for number, _ in shown], decoder.breaks


@pytest.mark.parametrize(("codec", "options"), STREAMS)
def test_a_whole_stream_gives_every_frame_in_order(codec, options):
    assert decode(codec, packets(codec, **options)) == (list(range(100)), 0)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(STREAMS), st.integers(2, 50), st.integers(1, 28))
def test_no_corrupt_frame_follows_a_gap(stream, start, length):
    sent = packets(stream[0], **stream[1])
    numbers, _ = decode(stream[0], sent[:start] + sent[start + length :])
    assert numbers == sorted(numbers)
    next_key = -(-(start + length + 3) // GROUP) * GROUP
    assert {number for number, _ in sent[:start]} | set(range(next_key, 100)) <= set(numbers)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize(("start", "stop"), [(22, 38), (25, 45), (37, 41), (5, 25)])
def test_a_gap_that_leaves_the_counters_in_step_is_found_by_its_time(codec, start, stop):
    sent = packets(codec, extra=":open-gop=0:repeat-headers=1")
    resumed = -(-stop // GROUP) * GROUP
    assert decode(codec, sent[:start] + sent[stop:]) == ([*range(start), *range(resumed, 100)], 1)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_gap_is_found_without_times(codec):
    sent = packets(codec, extra=":open-gop=0:repeat-headers=1")
    numbers, breaks = decode(codec, sent[:25] + sent[26:], lambda _: None)
    assert (numbers, breaks) == ([*range(25), *range(40, 100)], 1)


@pytest.mark.parametrize(
    "time",
    [
        lambda number: number // 4 * 4 * STEP + number % 4 * 1000,
        lambda number: (number + 3 * (number > 30)) * STEP,
        lambda number: number * 10**9,
        lambda number: 0,
    ],
    ids=["bursts", "a hiccup", "one a second", "no clock"],
)
def test_uneven_times_are_no_gap(time):
    assert decode("h264", packets(), time) == (list(range(100)), 0)


@pytest.mark.parametrize(("codec", "options"), STREAMS)
def test_joining_late_starts_at_the_next_key_frame(codec, options):
    assert decode(codec, packets(codec, **options)[7:]) == (list(range(GROUP, 100)), 1)


def test_a_rolling_refresh_mends_a_gap_without_a_key_frame():
    sent = packets(extra=":intra-refresh=1")
    numbers, breaks = decode("h264", sent[:25] + sent[28:])
    assert breaks == 1
    assert {*range(25), *range(70, 100)} <= set(numbers)


@pytest.mark.parametrize("b_frames", [0, 3])
def test_a_truncated_packet_spoils_nothing_that_passes(b_frames):
    sent = list(packets(b_frames=b_frames))
    sent[21] = sent[21][0], sent[21][1][: len(sent[21][1]) // 2]
    assert decode("h264", sent) == ([*range(21), *range(40, 100)], 1)


def test_parameter_sets_may_come_in_a_message_of_their_own():
    (_, first), *rest = packets()
    split = first.index(b"\0\0\1\x65")
    sent = [(0, first[:split]), (0, first[split:]), *rest]
    assert decode("h264", sent) == (list(range(100)), 0)


@pytest.mark.parametrize("name", ["H264", "libx264", "h264_nvenc", "h264;yuv420p;bgr8;bgr8"])
def test_an_encoder_names_its_codec(name):
    assert decode(name, packets()[:2])[0] == [0, 1]


def test_an_unknown_codec_is_named():
    with pytest.raises(FrameError, match="'theora' is not one of h264"):
        PacketDecoder("theora")
