"""Live video over RTSP, or over bare RTP as BlueOS sends it."""

import errno
import ipaddress
import re
import socket
import struct
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

import av
import numpy as np

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags.timing import FrameClock
from uw_enhance_ros.media.video.colours import Converter
from uw_enhance_ros.media.video.decoder import Decoded, Decoder
from uw_enhance_ros.media.video.rtp import coded_frames

RTP_SCHEMES = ("rtp://", "udp://", "udp265://")
"""BlueOS writes the last for H.265."""
SCHEMES = ("rtsp://", "rtsps://", *RTP_SCHEMES)
SILENCE = 3.0
"""Seconds without a packet after which the stream has dropped."""
NO_PICTURE = 12.0
"""Seconds of packets without a picture that call for a warning. BlueOS can send its parameter sets
as seldom as every ten."""
MOST_BEHIND = 0.5
"""Seconds that a datagram may wait for the decoder. Old video would mislead a pilot, so what has
queued is then thrown away."""
RETRY = 0.5
WARNING_PERIOD = 10.0
"""Seconds between two of a kind, as on a tether that keeps losing packets."""
RECEIVE_BUFFER = 4 << 20
"""Bytes: a key frame comes in one burst."""
SO_TIMESTAMP, TIMEVAL = 29, struct.Struct("@ll")
"""Linux's option for each datagram's time of arrival, which Python has no name for."""
# Probing is cut short: a pilot wants the frames now. TCP loses no part of one.
RTSP = {"flags": "low_delay", "analyzeduration": "1", "fpsprobesize": "0", "rtsp_transport": "tcp"}


class LiveFrame(NamedTuple):
    frame: av.VideoFrame
    time: int
    """Nanoseconds that always advance, at the camera's pace where it has one."""


class Warner:
    """Warnings about one stream, each with the time, and none so often as to flood the log."""

    def __init__(self, url: str) -> None:
        self._url = shown(url)
        self._due: dict[str, float] = {}

    def __call__(self, trouble: str, detail: str) -> None:
        if time.monotonic() >= self._due.get(trouble, 0):
            self._due[trouble] = time.monotonic() + WARNING_PERIOD
            warnings.warn(f"{time.strftime('%X')} {self._url}: {trouble}; {detail}", stacklevel=2)


def is_stream(source: str) -> bool:
    return source.lower().startswith(SCHEMES)


def shown(url: str) -> str:
    """For a log, which must hold no password."""
    return re.sub(r"//.*@", "//", url).partition("?")[0]


def rtp_address(url: str) -> tuple[str, int] | None:
    """The host, which may be empty, and the port; None if the URL is not for bare RTP."""
    try:
        parts = urlsplit(url)
        if not url.lower().startswith(RTP_SCHEMES):
            return None
        if not parts.port:
            raise ValueError(f"give the port, as in udp://{parts.hostname or '0.0.0.0'}:5600")
        (parts.hostname or "").encode("idna")  # as a socket will
    except ValueError as error:
        raise MediaError(shown(url), error) from None
    return parts.hostname or "", parts.port


def live_pictures(url: str) -> Iterator[np.ndarray]:
    """`live_frames` as H×W×3 BGR."""
    convert = Converter()
    return (convert(live.frame) for live in live_frames(url))


def live_frames(url: str) -> Iterator[LiveFrame]:
    """Whole frames, without end: it reconnects whenever the stream drops."""
    address, warn = rtp_address(url), Warner(url)
    rtp = _RtpReceiver(address, warn) if address else None
    clock, start, warned = FrameClock(), None, False
    while True:
        cause, is_running = "it ended", False
        try:
            for stamp, frame, resumes in rtp.frames() if rtp else _rtsp(url):
                if resumes and is_running:
                    warn("packets were lost", "the frames up to the next key frame were left out")
                warned, is_running = False, True
                start = time.monotonic_ns() - stamp if start is None else start
                yield LiveFrame(frame, clock(stamp, time.monotonic_ns() - start))
        except (av.ExitError, TimeoutError):
            cause = "no packets"
        except (av.FFmpegError, OSError) as error:
            cause = str(error.strerror)
        except IndexError:
            cause = "no video"
        if not warned:
            warn(cause, "reconnecting")
            warned = True
        if cause != "no packets":  # a silence has been waited for already
            time.sleep(RETRY)


def _rtsp(url: str) -> Iterator[Decoded]:
    with av.open(url, "r", options=RTSP, timeout=SILENCE) as container:
        video = container.streams.video[0]
        if not video.codec_context:
            raise av.DecoderNotFoundError(0, "its video is in an unknown format")
        decoder: Decoder[int] = Decoder(video.codec_context)
        for packet in container.demux(video):
            if packet.size:
                when = None if packet.pts is None else round(packet.pts * packet.time_base * 10**9)
                yield from decoder.decode(packet, when or 0, when)


class _RtpReceiver:
    """Its decoder outlives an outage, so the next key frame will do, without parameter sets."""

    def __init__(self, address: tuple[str, int], warn: Warner) -> None:
        self._address, self._warn = address, warn
        self._codec: str | None = None
        self._decoder: Decoder[int] | None = None
        self._waiting_since: float | None = None

    def frames(self) -> Iterator[Decoded]:
        """Until a silence."""
        self._waiting_since = None
        yield from self._interrupted()
        with listening(*self._address) as receiver:
            for coded in coded_frames(self._datagrams(receiver), self._codec):
                if coded is None:
                    yield from self._interrupted()
                    continue
                if self._decoder is None or coded.codec != self._codec:
                    self._decoder = Decoder(av.CodecContext.create(coded.codec, "r"))
                    self._codec = coded.codec
                # Every loss is known, so a pause is only a pause.
                for decoded in self._decoder.decode(av.Packet(coded.data), coded.time):
                    self._waiting_since = None
                    yield decoded

    def _interrupted(self) -> Iterator[Decoded]:
        yield from self._decoder.interrupt() if self._decoder else ()

    def _datagrams(self, receiver: socket.socket) -> Iterator[tuple[float, bytes]]:
        while True:
            data, ((_, _, stamp),), _, _ = receiver.recvmsg(2**16, socket.CMSG_SPACE(TIMEVAL.size))
            seconds, microseconds = TIMEVAL.unpack(stamp)
            if time.time() - seconds - microseconds / 1e6 > MOST_BEHIND:
                raise OSError(errno.ENOBUFS, "this machine cannot keep up with the stream")
            now = time.monotonic()
            self._waiting_since = self._waiting_since or now
            if now - self._waiting_since > NO_PICTURE:
                self._warn(
                    "packets come, but no whole picture",
                    "send RTP with H.264 or H.265 and regular key frames, or JPEG of up to 2040 "
                    "pixels a side; if packets are lost, raise net.core.rmem_max",
                )
            yield now, data


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    """`host` is where to listen, or a multicast group. Receiving times out after SILENCE."""
    address = socket.gethostbyname(host or "0.0.0.0"), port
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
        receiver.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        if (group := ipaddress.ip_address(address[0])).is_multicast:
            receiver.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            receiver.setsockopt(
                socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group.packed + bytes(4)
            )
        try:
            receiver.bind(address)
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL:  # as when it is the vehicle's
                error.strerror = f"{host} is not this machine's address; listen on 0.0.0.0"
            raise
        receiver.settimeout(SILENCE)
        yield receiver
