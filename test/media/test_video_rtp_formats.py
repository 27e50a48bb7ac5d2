"""H.264, H.265 and JPEG over RTP, as GStreamer and FFmpeg send them and as we do."""

import io
import struct
from functools import cache
from itertools import islice

import av
import gstreamer
import pytest
from clips import HEIGHT, WIDTH, is_whole, picture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from uw_enhance_ros.media.video import Converter
from uw_enhance_ros.media.video.decoder import Decoder
from uw_enhance_ros.media.video.rtp import PAYLOAD_SIZE, Packetiser, coded_frames
from uw_enhance_ros.media.video.rtp_formats import codec_of, unpacked
from uw_enhance_ros.media.video.syntax import START_CODE
from uw_enhance_ros.tools.bench import rtp_camera

COUNT, GROUP = 30, 10


@cache
def by_gstreamer(codec, sampling="I420"):
    return gstreamer.sent([*map(picture, range(COUNT))], codec, sampling)


def received(frames):
    """The codec, and the numbers of the frames that come out, each checked to be whole."""
    arrivals = [(number / 30, data) for number, frame in enumerate(frames) for data in frame]
    first, decoder, shown = int.from_bytes(frames[0][0][4:8], "big"), None, []
    for coded in coded_frames(arrivals):
        if coded:
            codec = coded.codec
            decoder = decoder or Decoder(av.CodecContext.create(codec, "r"))
            number = round((round(coded.time * 9e-5) - first) % 2**32 / 3000)
            shown += decoder.decode(av.Packet(coded.data), number)
        elif decoder:
            shown += decoder.interrupt()
    assert all(is_whole(Converter()(frame), number) for number, frame, _ in shown)
    return codec, [number for number, _, _ in shown]


def assert_decodes(payloads):
    assert codec_of(payloads) == "mjpeg"
    (frame,) = av.CodecContext.create("mjpeg", "r").decode(av.Packet(unpacked("mjpeg", payloads)))
    assert is_whole(Converter()(frame), 0)


@gstreamer.needs_gstreamer
@pytest.mark.parametrize(
    ("codec", "sampling"), [*((codec, "I420") for codec in gstreamer.SENDERS), ("mjpeg", "Y42B")]
)
def test_gstreamers_codec_is_found_from_its_payloads(codec, sampling):
    assert received(by_gstreamer(codec, sampling)) == (codec, list(range(COUNT)))


@gstreamer.needs_gstreamer
@given(st.sampled_from(sorted(gstreamer.SENDERS)), st.integers(1, 2 * GROUP - 1), st.data())
def test_a_lost_datagram_costs_its_frame_and_those_built_on_it(codec, number, data):
    frames = [list(frame) for frame in by_gstreamer(codec)]
    frames[number].pop(data.draw(st.integers(0, len(frames[number]) - 1)))
    resumes = number + 1 if codec == "mjpeg" else (number // GROUP + 1) * GROUP
    shown = received(frames)[1]
    # A key frame can do without a lost delimiter or a repeated parameter set.
    assert shown in ([*range(number), *range(resumes, COUNT)], list(range(COUNT)))
    assert shown != list(range(COUNT)) or (codec != "mjpeg" and number % GROUP == 0)


@pytest.mark.parametrize(
    ("name", "codec"), [("H.264", "h264"), ("H.265", "hevc"), ("JPEG", "mjpeg")]
)
def test_ffmpegs_codec_is_found_from_its_payloads(name, codec):
    frames = rtp_camera.datagrams(rtp_camera.payloads([*map(picture, range(5))], name))
    assert received([frame for _, frame in islice(frames, 5)]) == (codec, list(range(5)))


@pytest.mark.parametrize("restarts", [0, 4])
def test_jpeg_with_a_quality_in_place_of_tables(restarts):
    Image.fromarray(picture(0)[..., ::-1]).save(
        file := io.BytesIO(), "JPEG", quality=93, subsampling=2, restart_marker_blocks=restarts
    )
    scan = file.getvalue().partition(b"\xff\xda")[2][12:]
    header = bytes([1 + 64 * bool(restarts), 93, WIDTH // 8, HEIGHT // 8])
    header += struct.pack(">HH", restarts, 0xFFFF) if restarts else b""
    places = range(0, len(scan), 500)
    assert_decodes([struct.pack(">I", at) + header + scan[at : at + 500] for at in places])


@given(st.lists(st.binary(max_size=40), min_size=1, max_size=5))
def test_any_payloads_are_survived(payloads):
    assert codec_of(payloads) in (None, "h264", "hevc", "mjpeg")
    assert all(isinstance(unpacked(codec, payloads), bytes) for codec in gstreamer.SENDERS)


@given(
    st.lists(st.integers(2, 4 * PAYLOAD_SIZE) | st.integers(-3, 3).map(PAYLOAD_SIZE.__add__)),
    st.integers(0, 2**32 - 1),
)
def test_what_we_send_comes_back_whole(sizes, ticks):
    data = b"".join(START_CODE + b"\x67" + bytes([n % 255 + 1]) * (n - 1) for n in [9, *sizes])
    time = ticks * 10**9 // 90_000
    datagrams = list(Packetiser()(data, time))
    assert max(map(len, datagrams)) <= PAYLOAD_SIZE + 12
    assert list(coded_frames((0, each) for each in datagrams)) == [(data, time, "h264")]
