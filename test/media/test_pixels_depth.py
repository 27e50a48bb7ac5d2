"""16-bit data of unknown depth, labelled payloads, and picture files as cameras write them."""

import io
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from frames import COLOUR
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.levels import Levels
from uw_enhance_ros.media.pixels import MessageDecoder, decode_compressed, decode_still

SCENE = cv2.GaussianBlur(np.random.default_rng(0).random((48, 64)), None, 2)
SCENE = cv2.normalize(SCENE, None, 0.1, 0.8, cv2.NORM_MINMAX)
PICTURE = np.random.default_rng(1).integers(0, 256, (64, 64, 3), np.uint8)


def words(bits, light=1.0):
    return (SCENE * light * (2**bits - 1)).round().astype(np.uint16)


def message(data, encoding="mono16"):
    height, width = data.shape[:2]
    return SimpleNamespace(
        data=data.tobytes(),
        encoding=encoding,
        width=width,
        height=height,
        step=data[0].nbytes,
        is_bigendian=0,
    )


def encoded(suffix, picture, *options):
    return cv2.imencode(suffix, picture, options)[1].tobytes()


def error(picture, light=1.0):
    return np.percentile(np.abs(np.atleast_3d(picture)[..., 0] - SCENE * light * 255), 99)


@given(st.sampled_from([10, 12, 14, 16]), st.lists(st.floats(0, 1.2), max_size=6))
def test_once_the_scene_has_been_lit_every_frame_has_its_true_brightness(bits, lights):
    decode = MessageDecoder()
    for light in (1, *lights):
        assert error(decode(message(words(bits, light))), light) < 1


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_pictures_and_compressed_messages_have_their_true_brightness(bits):
    for suffix in ".png", ".tif":
        assert error(decode_still(encoded(suffix, words(bits)))) < 1
    decode = MessageDecoder()
    for light in 1, 0.1:
        sent = SimpleNamespace(format="mono16; png", data=encoded(".png", words(bits, light)))
        assert error(decode(sent), light) < 1


def test_a_stream_that_starts_dark_is_right_as_soon_as_the_lamps_come_on():
    decode = MessageDecoder()
    assert decode(message(words(12, 0.02))).mean() < 12
    assert error(decode(message(words(12)))) < 1
    assert error(decode(message(words(12, 0.02))), 0.02) < 1


def test_a_slow_dawn_has_no_jump():
    levels = Levels()
    means = np.array([levels(words(12, light)).mean() for light in np.linspace(0.2, 1, 100)])
    assert np.abs(np.diff(np.log(means))).max() < 0.06
    assert error(levels(words(12))) < 1


@pytest.mark.parametrize(("bits", "light"), [(12, 0.2), (12, 1), (10, 0.5), (8, 0.1)])
def test_left_aligned_data_is_not_brightened(bits, light):
    assert error(Levels()(words(bits, light) << 16 - bits), light) < 1


@pytest.mark.parametrize(("factor", "light"), [(4, 1), (16, 1), (16, 0.2), (64, 1), (257, 0.2)])
def test_eight_bits_that_were_widened_come_back(factor, light):
    assert error(Levels()(words(8, light) * np.uint16(factor)), light) < 1.5


def test_stuck_pixels_an_embedded_counter_and_alpha_do_not_darken_the_picture():
    marked = words(12)
    marked[20, 20], marked[0, :6] = 65535, (9000, 51234, 7, 30000, 12, 16000)
    assert error(Levels()(marked)) < 1
    opaque = np.dstack([words(12)] * 3 + [np.full(SCENE.shape, 65535, np.uint16)])
    assert error(MessageDecoder()(message(opaque, "rgba16"))) < 1


def test_a_hot_pixel_tells_the_depth_of_a_dark_frame():
    dark = words(12, 0.1)
    dark[20, 20] = 4095
    assert error(Levels()(dark), 0.1) < 1


def test_bit_depth_overrides_the_data_and_may_change():
    decode = MessageDecoder(14)
    assert error(decode(message(words(12))), 0.25) < 1
    decode.bit_depth = 0
    assert error(decode(message(words(12)))) < 1


def test_history_outlives_a_bad_frame_but_not_a_change_of_camera():
    decode = MessageDecoder()
    decode(message(words(14)))
    with pytest.raises(FrameError):
        decode(message(words(14), "16UC1"))
    assert error(decode(message(words(14, 0.05))), 0.05) < 1
    assert error(decode(message(np.dstack([words(10)] * 3), "bgr16"))) < 1


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
@pytest.mark.parametrize(
    ("label", "white"),
    [
        ("bayer_{0}8; png compressed ", np.uint8(255)),
        ("bayer_{0}8; png compressed bayer_{0}8", np.uint8(255)),
        ("bayer_{0}16; png compressed ", np.uint16(4095)),
    ],
)
def test_a_compressed_red_mosaic_is_red(pattern, label, white):
    tile = np.array([site == "r" for site in pattern]).reshape(2, 2) * white
    picture = decode_compressed(encoded(".png", np.tile(tile, (4, 4))), label.format(pattern))
    assert (picture == (0, 0, 255)).all()


@pytest.mark.parametrize(
    ("label", "stored", "shown"),
    [
        ("rgb8; png compressed bgr8", COLOUR, COLOUR),
        ("rgb8; png compressed rgb8", COLOUR[::-1], COLOUR),
        ("bgr8; png compressed rgb8", COLOUR[::-1], COLOUR),
        ("rgb8; png compressed ", COLOUR[::-1], COLOUR),
        ("bayer_rggb8; png compressed bgr8", COLOUR, COLOUR),
        ("yuv422_yuy2; jpeg compressed mono8", (90,), (90, 90, 90)),
        ("png", COLOUR, COLOUR),
    ],
)
def test_the_format_says_what_the_channels_are(label, stored, shown):
    payload = encoded(".png", np.full((8, 8, len(stored)), stored, np.uint8))
    assert (decode_compressed(payload, label) == shown).all()


def test_a_jpeg_ends_at_its_own_end():
    jpeg = encoded(".jpg", PICTURE)
    assert np.array_equal(decode_still(jpeg + b"video\xff\xda" + bytes(999)), decode_still(jpeg))
    with pytest.raises(FrameError, match="broken"):
        decode_still(jpeg[:-200])


def test_a_jpeg_with_a_hole_is_refused_but_a_black_one_is_not():
    holed = bytearray(encoded(".jpg", PICTURE))
    holed[1024:1536] = bytes(512)
    with pytest.raises(FrameError, match="broken"):
        decode_compressed(holed)
    black = encoded(".jpg", np.zeros((720, 1280, 3), np.uint8), cv2.IMWRITE_JPEG_OPTIMIZE, 1)
    assert bytes(512) in black
    assert not decode_compressed(black).any()


@pytest.mark.parametrize("white", [1, 255, 65535])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_float_tiff_keeps_its_colours(white, channels):
    colour = COLOUR if channels > 1 else (200, 200, 200)
    values = np.full((8, 8, channels), (*colour, 128)[:channels], np.float32) * white / 255
    values[0, 0] = np.nan
    picture = decode_still(encoded(".tif", values, cv2.IMWRITE_TIFF_COMPRESSION, 1))
    assert picture[4, 4].tolist() == list(colour)


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_half_transparent_pixels_keep_their_colours(kind):
    file = io.BytesIO()
    Image.new("RGBA", (8, 8), (*COLOUR[::-1], 128)).save(file, kind, lossless=True)
    assert (decode_still(file.getvalue()) == COLOUR).all()


@pytest.mark.parametrize(("kind", "mode"), [("PNG", "RGB"), ("TIFF", "RGB"), ("TIFF", "RGBA")])
def test_a_still_is_turned_upright_once(kind, mode):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PICTURE[:32, :, ::-1]).convert(mode).save(file, kind, exif=exif)
    assert np.array_equal(decode_still(file.getvalue()), np.rot90(PICTURE[:32], -1))


@pytest.mark.parametrize("kind", ["PNG", "WEBP"])
@pytest.mark.parametrize("orientation", range(10))
def test_every_orientation_is_applied_as_pillow_does(kind, orientation):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(PICTURE[:32]).save(file, kind, exif=exif, lossless=True)
    upright = np.asarray(ImageOps.exif_transpose(Image.open(file)))
    assert np.array_equal(decode_still(file.getvalue()), upright[..., ::-1])


def test_a_still_may_be_larger_than_a_message():
    wide = encoded(".jpg", np.zeros((8, 8256, 3), np.uint8))
    assert decode_still(wide).shape == (8, 8256, 3)
    with pytest.raises(FrameError, match="limit is 8192"):
        decode_compressed(wide)
    with pytest.raises(FrameError, match="limit is 16384"):
        decode_still(encoded(".png", np.zeros((1, 16385), np.uint8)))
