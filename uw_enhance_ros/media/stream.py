"""Live video over RTSP, or H.264 over RTP as a BlueROV2 sends it."""

import ipaddress
import re
import socket
import time
import warnings
from collections.abc import Iterator
from urllib.parse import urlsplit

import av
import numpy as np

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.video.colours import Converter
from uw_enhance_ros.media.video.decoder import Decoded, Decoder
from uw_enhance_ros.media.video.rtp import coded_frames

SCHEMES = ("rtsp://", "rtsps://", "rtp://", "udp://")
SILENCE = 3.0
"""Seconds without a packet after which the stream has dropped."""
RETRY = 0.5
LOSS_WARNINGS = 10.0
"""Seconds between two, on a tether that keeps losing packets."""
RECEIVE_BUFFER = 4 << 20
"""Bytes: a key frame comes in one burst."""
# Probing is cut short: a pilot wants the frames now. TCP loses no part of one.
RTSP = {"flags": "low_delay", "analyzeduration": "1", "fpsprobesize": "0", "rtsp_transport": "tcp"}


def is_stream(source: str) -> bool:
    return source.lower().startswith(SCHEMES)


def live_frames(url: str) -> Iterator[np.ndarray]:
    """Whole H×W×3 BGR frames, without end: it reconnects whenever the stream drops."""
    shown = re.sub(r"//.*@", "//", url).partition("?")[0]  # no passwords in logs
    try:
        address = urlsplit(url)
        port = address.port if address.scheme in ("rtp", "udp") else None
        if address.scheme in ("rtp", "udp") and not port:
            raise ValueError("give the port, as in udp://0.0.0.0:5600")
    except ValueError as error:
        raise MediaError(shown, error) from None

    def warn(text: str) -> None:
        warnings.warn(f"{time.strftime('%X')} {shown}: {text}", stacklevel=3)

    convert, warned, next_warning = Converter(), False, 0.0
    while True:
        cause, is_running = "it ended", False
        try:
            for decoded in _rtp(address.hostname or "0.0.0.0", port) if port else _rtsp(url):
                if decoded.resumes and is_running and time.monotonic() >= next_warning:
                    warn("packets were lost; the frames up to the next key frame were left out")
                    next_warning = time.monotonic() + LOSS_WARNINGS
                warned, is_running = False, True
                yield convert(decoded.frame)
        except (av.ExitError, TimeoutError):
            cause = "no packets"
        except (av.FFmpegError, OSError) as error:
            cause = str(error.strerror)
        except IndexError:
            cause = "no video"
        if not warned:
            warn(f"{cause}; reconnecting")
            warned = True
        time.sleep(RETRY)


def _rtsp(url: str) -> Iterator[Decoded]:
    with av.open(url, "r", options=RTSP, timeout=SILENCE) as container:
        video = container.streams.video[0]
        if not video.codec_context:
            raise av.DecoderNotFoundError(0, "its video is in an unknown format")
        decoder: Decoder[None] = Decoder(video.codec_context)
        for packet in container.demux(video):
            if packet.size:
                when = None if packet.pts is None else round(packet.pts * packet.time_base * 10**9)
                yield from decoder.decode(packet, None, when)


def _rtp(host: str, port: int) -> Iterator[Decoded]:
    """Bare RTP does not describe itself. BlueOS and GStreamer's rtph264pay send H.264."""
    decoder: Decoder[None] = Decoder(av.CodecContext.create("h264", "r"))
    for coded in coded_frames(_datagrams(host, port)):
        if coded is None:
            yield from decoder.interrupt()
        else:  # every loss is known, so a pause is only a pause
            yield from decoder.decode(av.Packet(coded.data), None)


def _datagrams(host: str, port: int) -> Iterator[tuple[float, bytes]]:
    """`host` is where to listen, or a multicast group."""
    address = socket.gethostbyname(host), port
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
        if (group := ipaddress.ip_address(address[0])).is_multicast:
            receiver.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            receiver.setsockopt(
                socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group.packed + bytes(4)
            )
        receiver.bind(address)
        receiver.settimeout(SILENCE)
        while True:
            data = receiver.recv(2**16)
            yield time.monotonic(), data
