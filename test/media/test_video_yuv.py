"""Our colour conversions beside FFmpeg's exact ones."""

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace, Interpolation
from hypothesis import given
from hypothesis import strategies as st

from uw_enhance_ros.media.video import yuv
from uw_enhance_ros.media.video.colours import EXACT

COLOURS = st.tuples(*[st.integers(0, 255)] * 3)
FLAGS = Interpolation.POINT | EXACT


def by_ffmpeg(picture, name, space=Colorspace.ITU709, extent=ColorRange.MPEG):
    return av.VideoFrame.from_ndarray(picture, "bgr24").reformat(
        format=name, dst_colorspace=space, dst_color_range=extent, interpolation=FLAGS
    )


@given(
    COLOURS,
    st.sampled_from(sorted(yuv.FORMATS)),
    st.sampled_from([Colorspace.ITU709, Colorspace.ITU601]),
    st.booleans(),
    st.tuples(st.integers(2, 40), st.integers(2, 40)),
)
def test_a_colour_is_read_by_its_matrix_and_range(colour, name, space, is_full, size):
    extent = ColorRange.JPEG if is_full or "j" in name else ColorRange.MPEG
    picture = np.full((*size, 3), colour, np.uint8)
    frame = by_ffmpeg(picture, name, space, extent)
    assert yuv.is_plain_yuv(frame)
    assert np.abs(yuv.to_bgr(frame).astype(int) - picture).max() <= 2  # 8-bit YUV's own rounding


@given(COLOURS)
def test_a_colour_is_written_as_limited_bt709(colour):
    picture = np.full((6, 34, 3), colour, np.uint8)
    ours, theirs = yuv.to_yuv420(picture), by_ffmpeg(picture, "yuv420p")
    assert np.abs(ours.to_ndarray().astype(int) - theirs.to_ndarray()).max() <= 1


def test_a_round_trip_moves_no_edge_and_darkens_nothing():
    blocks = np.random.default_rng(0).integers(20, 236, (40, 50, 3), np.uint8)
    picture = blocks.repeat(2, 0).repeat(2, 1)
    error = yuv.to_bgr(yuv.to_yuv420(picture)).astype(int) - picture
    assert np.abs(error).max() <= 2
    assert np.abs(error.mean((0, 1))).max() < 0.15


@pytest.mark.parametrize("name", ["yuv420p10le", "nv12", "gray", "bgr24"])
def test_other_formats_are_left_to_ffmpeg(name):
    assert not yuv.is_plain_yuv(av.VideoFrame(16, 16, name))
