"""Live streams, from a stand-in camera on loopback."""

import re
import socket
import struct
import threading
import time
from contextlib import closing, contextmanager, suppress
from itertools import chain, count, cycle, islice

import pytest
from clips import identify, picture
from support import difference, flyover, h264_packets

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media import stream
from uw_enhance_ros.media.video.rtp import Packetiser
from uw_enhance_ros.tools.bench import rtp_camera
from uw_enhance_ros.tools.bench.relay import LOOPBACK, free_port

SDP = "v=0\r\nc=IN IP4 127.0.0.1\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 {}/90000\r\na=control:0\r\n"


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
    address = LOOPBACK, free_port()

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


@contextmanager
def rtsp_server(stop, encoding, frames):
    """Its address. It sends the frames' datagrams to each client, and hangs up."""

    def serve(connection):
        lines = connection.makefile()
        while request := "".join(iter(lambda: lines.readline().strip("\r\n") + "\n", "\n")):
            body = SDP.format(encoding) if request.startswith("DESCRIBE") else ""
            connection.sendall(
                f"RTSP/1.0 200 OK\r\n{re.search('CSeq: .*', request)[0]}\r\nSession: 1\r\n"
                "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if request.startswith("PLAY"):
                for packet in chain.from_iterable(frames):
                    connection.sendall(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
                return

    def camera():
        with suppress(OSError):
            while not stop.is_set():
                with server.accept()[0] as connection:
                    serve(connection)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=camera, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"


def test_rtsp_passes_no_smear_reconnects_and_keeps_the_password_out_of_the_log(stop):
    with (
        rtsp_server(stop, "H264", list(islice(rtp_frames(lose_every=12), 12))) as address,
        pytest.warns(UserWarning, match="reconnecting|lost") as warned,
        closing(stream.live_pictures(f"rtsp://pilot:secret@{address}/video")) as frames,
    ):
        assert_from_the_flyover(list(islice(frames, 20)))
    assert "packets were lost" in str(warned[0].message)
    assert not any("secret" in str(warning.message) for warning in warned)


@pytest.mark.parametrize("codec", ["H.265", "JPEG"])
def test_rtsp_takes_other_codecs(stop, codec):
    sent = rtp_camera.datagrams(rtp_camera.payloads([*map(picture, range(8))], codec))
    with (
        rtsp_server(stop, codec.replace(".", ""), [f for _, f in islice(sent, 8)]) as address,
        closing(stream.live_pictures(f"rtsp://{address}/video")) as frames,
    ):
        assert [identify(shown, 8) for shown in islice(frames, 6)] == list(range(6))


@contextmanager
def sending(datagrams):
    """The URL at which these come, a hundred a second."""
    address, stop = (LOOPBACK, free_port()), threading.Event()

    def camera():
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for datagram in datagrams:
                sender.sendto(datagram, address)
                if stop.wait(0.01):
                    return

    threading.Thread(target=camera, daemon=True).start()
    try:
        yield "udp://{}:{}".format(*address)
    finally:
        stop.set()


@pytest.mark.filterwarnings("ignore:.*(reconnecting|lost)")
def test_after_an_outage_a_key_frame_needs_no_parameter_sets(monkeypatch):
    monkeypatch.setattr(stream, "SILENCE", 0.3)
    before, after = (h264_packets([picture(number)])[0] for number in (0, 30))
    bare, packetise, cut = after[after.index(b"\0\0\1\x65") :], Packetiser(), threading.Event()

    def camera():
        while not cut.is_set():
            yield from packetise(before, time.monotonic_ns())
        time.sleep(1)
        while True:
            yield from packetise(bare, time.monotonic_ns())

    with sending(camera()) as url, closing(stream.live_pictures(url)) as frames:
        assert identify(next(frames), 31) == 0
        cut.set()
        assert next(n for shown in frames if (n := identify(shown, 31)) != 0) == 30


def test_what_queues_behind_a_slow_reader_is_thrown_away():
    key, packetise = h264_packets([picture(0)])[0], Packetiser()
    camera = chain.from_iterable(packetise(key, time.monotonic_ns()) for _ in count())
    with sending(camera) as url, closing(stream.live_frames(url)) as frames:
        first = next(frames)
        time.sleep(2 * stream.MOST_BEHIND)
        with pytest.warns(UserWarning, match="cannot keep up"):
            assert next(frames).time - first.time > stream.MOST_BEHIND * 1e9


@pytest.mark.filterwarnings("ignore:.*reconnecting", "error:.*no whole picture")
def test_a_stream_of_another_kind_is_called_so(monkeypatch):
    monkeypatch.setattr(stream, "NO_PICTURE", 0)
    with sending(cycle([b"G" + bytes(187)])) as url, pytest.raises(UserWarning, match="send RTP"):
        next(stream.live_frames(url))


def test_rtp_needs_a_port():
    with pytest.raises(MediaError, match="give the port"):
        next(stream.live_pictures("udp://127.0.0.1"))
