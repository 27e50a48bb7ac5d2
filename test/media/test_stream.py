"""Live streams, from a stand-in camera on loopback."""

import re
import socket
import struct
import threading
from contextlib import closing, suppress
from itertools import count, cycle, islice

import pytest
from support import difference, flyover, h264_packets

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media import stream

SDP = (
    "v=0\r\nc=IN IP4 127.0.0.1\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:0\r\n"
)


def rtp_frames(lose_every=None):
    """Each frame's RTP packets, one NAL unit in each."""
    sequence = count()
    for number, data in enumerate(cycle(h264_packets(flyover()))):
        units = [unit for unit in re.split(b"\x00?\x00\x00\x01", data) if unit]
        packets = [
            struct.pack(
                ">BBHII",
                0x80,
                96 | 128 * (unit is units[-1]),
                next(sequence) % 65536,
                3000 * number,
                1,
            )
            + unit
            for unit in units
        ]
        yield [] if lose_every and number % lose_every == 5 else packets


def assert_from_the_flyover(pictures):
    assert all(min(difference(picture, p).mean() for p in flyover()) < 3 for picture in pictures)


@pytest.fixture
def stop():
    event = threading.Event()
    yield event
    event.set()


def test_rtp_resumes_after_a_silence(monkeypatch, stop):
    monkeypatch.setattr(stream, "SILENCE", 0.7)
    with closing(socket.socket(type=socket.SOCK_DGRAM)) as finder:
        finder.bind(("127.0.0.1", 0))
        address = finder.getsockname()

    def camera():
        with closing(socket.socket(type=socket.SOCK_DGRAM)) as sender:
            for number, packets in enumerate(islice(rtp_frames(), 2000)):
                if stop.wait(1.5 if number == 40 else 0.02):
                    return
                for packet in packets:
                    sender.sendto(packet, address)

    threading.Thread(target=camera, daemon=True).start()
    with (
        pytest.warns(UserWarning, match="reconnecting"),
        closing(stream.live_pictures(f"udp://127.0.0.1:{address[1]}")) as frames,
    ):
        assert_from_the_flyover(list(islice(frames, 50)))


def test_rtsp_passes_no_smear_reconnects_and_keeps_the_password_out_of_the_log(stop):
    def serve(connection):
        lines = connection.makefile()
        while request := "".join(iter(lambda: lines.readline().strip("\r\n") + "\n", "\n")):
            body = SDP if request.startswith("DESCRIBE") else ""
            connection.sendall(
                f"RTSP/1.0 200 OK\r\n{re.search('CSeq: .*', request)[0]}\r\nSession: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if request.startswith("PLAY"):
                for packet in (
                    packet for frame in islice(rtp_frames(lose_every=12), 12) for packet in frame
                ):
                    connection.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                return

    def camera():
        with suppress(OSError):
            while not stop.is_set():
                with server.accept()[0] as connection:
                    serve(connection)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=camera, daemon=True).start()
        url = f"rtsp://pilot:secret@127.0.0.1:{server.getsockname()[1]}/video"
        with (
            pytest.warns(UserWarning, match="reconnecting|lost") as warned,
            closing(stream.live_pictures(url)) as frames,
        ):
            assert_from_the_flyover(list(islice(frames, 20)))
    assert "packets were lost" in str(warned[0].message)
    assert not any("secret" in str(warning.message) for warning in warned)


def test_rtp_needs_a_port():
    with pytest.raises(MediaError, match="give the port"):
        next(stream.live_pictures("udp://127.0.0.1"))
