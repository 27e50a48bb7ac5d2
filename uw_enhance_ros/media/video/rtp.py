"""Between frames and RTP datagrams (RFC 3550).

FFmpeg joins what is left of a frame when a datagram is lost, and tells no one. Its decoder does
not always notice.
"""

import secrets
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from uw_enhance_ros.media.video.rtp_formats import codec_of, h264_payloads, unpacked

CLOCK = 90_000
PATIENCE = 0.1
"""Seconds to wait for a datagram that was overtaken."""
MOST_OVERTAKEN = 100
"""A datagram further behind than this is from a sender that has restarted (RFC 3550, A.1)."""
MOST_DATAGRAMS = 2**14
"""In one frame: 20 MB. A sender that never ends a frame must not fill the memory."""
PAYLOAD_SIZE = 1340
"""Bytes: with its headers, a datagram still passes whole through a VPN."""
PAYLOAD_TYPE = 96
"""What BlueOS sends, and ground stations expect."""
HEADER = struct.Struct(">BBHII")
RTCP = range(200, 205)


class Datagram(NamedTuple):
    sender: int
    number: int
    ticks: int
    ends_frame: bool
    payload: bytes


class Coded(NamedTuple):
    data: bytes
    """One frame, as its decoder takes it."""
    time: int
    """Nanoseconds on the sender's clock."""
    codec: str
    """FFmpeg's name for it."""


def coded_frames(
    arrivals: Iterable[tuple[float, bytes]], codec: str | None = None
) -> Iterator[Coded | None]:
    """From datagrams with their arrival times in seconds. None stands for each loss. `codec` holds
    until a frame shows its own.
    """
    for frame in _frames(_in_order(arrivals)):
        if frame is None:
            yield None
            continue
        payloads = [datagram.payload for datagram in frame]
        codec = codec_of(payloads) or codec
        if codec and (data := unpacked(codec, payloads)):
            yield Coded(data, frame[0].ticks * 10**9 // CLOCK, codec)


class Packetiser:
    """One sender's H.264."""

    def __init__(self) -> None:
        # At random, so that a receiver can tell a sender that has restarted.
        self._sender, self._number = secrets.randbits(32), secrets.randbits(16)

    def __call__(self, data: bytes, time: int) -> Iterator[bytes]:
        """The datagrams of one frame with start codes, taken at `time` nanoseconds."""
        payloads = list(h264_payloads(data, PAYLOAD_SIZE))
        ticks = (time * CLOCK + 10**9 // 2) // 10**9 % 2**32
        for place, payload in enumerate(payloads, 1):
            self._number = (self._number + 1) % 2**16
            kind = PAYLOAD_TYPE | 0x80 * (place == len(payloads))
            yield HEADER.pack(0x80, kind, self._number, ticks, self._sender) + payload


def _frames(datagrams: Iterable[Datagram | None]) -> Iterator[list[Datagram] | None]:
    frame: list[Datagram] = []
    ticks = spoilt = None
    for datagram in datagrams:
        if datagram is None or len(frame) > MOST_DATAGRAMS:
            frame, spoilt = [], ticks
            yield None
        if datagram is None or datagram.ticks == spoilt:
            continue
        if frame and datagram.ticks != ticks:  # the sender marks no ends
            yield frame
            frame = []
        ticks, spoilt = datagram.ticks, None
        frame.append(datagram)
        if datagram.ends_frame:
            yield frame
            frame = []


def _in_order(arrivals: Iterable[tuple[float, bytes]]) -> Iterator[Datagram | None]:
    early: dict[int, Datagram] = {}
    sender, expected, since = None, 0, 0.0
    for now, data in arrivals:
        if not (datagram := _parsed(data)):
            continue
        behind = (expected - datagram.number) % 2**16
        if datagram.sender != sender or MOST_OVERTAKEN < behind < 2**15:
            if sender is not None:
                yield None
            early, sender, expected = {}, datagram.sender, datagram.number
        elif 0 < behind <= MOST_OVERTAKEN:
            continue
        since = since if early else now
        early[datagram.number] = datagram
        while early and (expected in early or now - since > PATIENCE):
            if expected not in early:
                expected += min((number - expected) % 2**16 for number in early)
                yield None
            yield early.pop(expected % 2**16)
            expected = (expected + 1) % 2**16


def _parsed(data: bytes) -> Datagram | None:
    if len(data) < 12 or data[0] >> 6 != 2 or data[1] in RTCP:
        return None
    flags, kind, number, ticks, sender = HEADER.unpack_from(data)
    start, end = 12 + 4 * (flags & 15), len(data) - data[-1] * bool(flags & 0x20)
    if flags & 0x10:
        start += 4 + 4 * int.from_bytes(data[start + 2 : start + 4], "big")
    return Datagram(sender, number, ticks, bool(kind & 0x80), data[start:end])
