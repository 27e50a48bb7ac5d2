"""The live encoder, on a clock that the tests give it."""

import av
import numpy as np
import pytest
from clips import is_whole, picture

from uw_enhance_ros.media.video import PacketDecoder
from uw_enhance_ros.media.video.encoder import LiveEncoder


def test_each_frame_leaves_at_once_and_a_viewer_can_join_at_any_key_frame():
    encode = LiveEncoder()
    packets = [encode(picture(n), n / 32, 8, key=n == 20) for n in range(40)]
    keys = [n for n, packet in enumerate(packets) if packet.is_keyframe]
    assert keys == [0, 16, 20, 36]
    for start in keys:
        decoder = PacketDecoder("h264")
        for number in range(start, 40):
            ((_, shown),) = decoder(bytes(packets[number]))
            assert is_whole(shown, number)


def test_it_is_tagged_and_of_the_profile_that_browsers_take():
    decoder = av.CodecContext.create("h264", "r")
    (frame,) = decoder.decode(LiveEncoder()(picture(0), 0, 8))
    assert decoder.profile == "Constrained Baseline"
    assert (frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range) == (1,) * 4


@pytest.mark.parametrize(
    ("rate", "least_rate", "share"),
    [(5, 0, 1), (15, 0, 1), (30, 0, 1), (60, 0, 1), (15, 30, 0.5), (60, 30, 1)],
)
def test_noise_fills_its_share_of_the_bit_rate_and_no_more(rate, least_rate, share):
    encode, rng = LiveEncoder(least_rate), np.random.default_rng(0)
    noise = (rng.integers(96, 160, (192, 320, 3), np.uint8) for _ in range(4 * rate))
    sizes = [encode(each, n / rate, 1).size for n, each in enumerate(noise)]
    assert 0.7 < 8e-6 * sum(sizes[rate:]) / 3 / share < 1.1


def test_an_outage_ends_with_a_key_frame_and_is_not_taken_for_a_slow_camera():
    encode = LiveEncoder()
    packets = [encode(picture(n), n / 30 + 5 * (n >= 10), 8) for n in range(12)]
    assert [n for n, packet in enumerate(packets) if packet.is_keyframe] == [0, 10]
    assert packets[11].time_base == packets[0].time_base


@pytest.mark.parametrize(("shape", "coded"), [((95, 159), (96, 160)), ((1, 1), (2, 2))])
def test_a_new_size_starts_again_and_odd_sides_are_padded(shape, coded):
    encode, decoder = LiveEncoder(), PacketDecoder("h264")
    list(decoder(bytes(encode(picture(0)[:64], 0, 8))))
    small = picture(1)[: shape[0], : shape[1]]
    ((_, shown),) = decoder(bytes(encode(small, 0.03, 8)))
    assert shown.shape[:2] == coded
    assert np.abs(shown[: shape[0], : shape[1]].astype(int) - small).mean() < 5
