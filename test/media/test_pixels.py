import numpy as np
import pytest
from frames import BAD_COMPRESSED, BAD_RAW, COLOUR, HEIGHT, WIDTH, compressed, fields, raw_cases
from hypothesis import given, settings
from hypothesis import strategies as st

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.pixels import ENCODINGS, decode_compressed, decode_raw


@pytest.mark.parametrize("padding", [0, 1, 8])
def test_every_encoding_gives_its_colour(padding):
    for encoding, pixels, colour in raw_cases():
        picture = decode_raw(**fields(encoding, pixels, padding))
        assert picture.shape == (HEIGHT, WIDTH, 3), encoding
        assert np.abs(picture.astype(int) - colour).max() <= 2, encoding


def test_big_endian_words_are_swapped():
    assert decode_raw(b"\x01\x00", "mono16", 1, 1, 2, big_endian=True).tolist() == [[[1, 1, 1]]]
    assert decode_raw(b"\x01\x00", "mono16", 1, 1, 2).tolist() == [[[0, 0, 0]]]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp"])
def test_the_payload_decides_the_format(suffix):
    assert np.abs(decode_compressed(compressed(suffix) + bytes(3)).astype(int) - COLOUR).max() <= 3


@pytest.mark.parametrize(("message", "said"), BAD_RAW)
def test_a_bad_frame_is_refused_with_its_numbers(message, said):
    with pytest.raises(FrameError, match=said):
        decode_raw(**message)


@pytest.mark.parametrize(("payload", "said"), BAD_COMPRESSED, ids=lambda v: str(v)[:16])
def test_a_bad_payload_is_refused_with_the_cause(payload, said):
    with pytest.raises(FrameError, match=said):
        decode_compressed(payload)


sides = st.integers(0, 9) | st.integers(0, 2**32 - 1)


@settings(max_examples=1000)
@given(
    st.binary(max_size=40) | st.integers(0, 1200).map(bytes),
    st.sampled_from(sorted(ENCODINGS)) | st.text(max_size=5),
    sides,
    sides,
    st.integers(0, 80),
    st.booleans(),
)
def test_any_header_and_buffer_give_a_picture_or_a_named_error(
    data, encoding, width, height, step, big
):
    try:
        picture = decode_raw(data, encoding, width, height, step, big)
    except FrameError as error:
        assert str(error)
    else:
        assert (picture.shape, picture.dtype) == ((height, width, 3), np.uint8)


@settings(max_examples=400)
@given(
    st.sampled_from([".jpg", ".png", ".tif", ".webp", ".bmp"]),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), max_size=4),
    st.none() | st.integers(0, 700),
)
@pytest.mark.filterwarnings("ignore")
def test_any_damaged_payload_gives_a_picture_or_a_named_error(suffix, damage, cut):
    payload = bytearray(compressed(suffix))
    for place, value in damage:
        payload[place % len(payload)] = value
    try:
        picture = decode_compressed(payload[:cut])
    except FrameError as error:
        assert str(error)
    else:
        assert (picture.shape[2], picture.dtype) == (3, np.uint8)
