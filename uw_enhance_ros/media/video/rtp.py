"""H.264 from RTP datagrams (RFC 3550 and 6184).

FFmpeg joins what is left of a frame when a datagram is lost, and tells no one. Its decoder does
not always notice.
"""

import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from uw_enhance_ros.media.video.syntax import START_CODE

CLOCK = 90_000
PATIENCE = 0.1
"""Seconds to wait for a datagram that was overtaken."""
MOST_OVERTAKEN = 100
"""A datagram further behind than this is from a sender that has restarted (RFC 3550, A.1)."""
AGGREGATE, FRAGMENT = 24, 28
RTCP = range(200, 205)


class Datagram(NamedTuple):
    sender: int
    number: int
    ticks: int
    ends_frame: bool
    payload: bytes


class Coded(NamedTuple):
    data: bytes
    """One frame, with start codes."""
    time: int
    """Nanoseconds on the sender's clock."""


def coded_frames(arrivals: Iterable[tuple[float, bytes]]) -> Iterator[Coded | None]:
    """From datagrams with their arrival times in seconds. None stands for each loss."""
    parts: list[bytes] = []
    ticks = spoilt = None
    for datagram in _in_order(arrivals):
        if datagram is None:
            parts, spoilt = [], ticks
            yield None
        if datagram is None or datagram.ticks == spoilt:
            continue
        if parts and ticks is not None and datagram.ticks != ticks:  # the sender marks no ends
            yield Coded(b"".join(parts), ticks * 10**9 // CLOCK)
            parts = []
        ticks, spoilt = datagram.ticks, None
        parts += _unpacked(datagram.payload, continues=bool(parts))
        if parts and datagram.ends_frame:
            yield Coded(b"".join(parts), ticks * 10**9 // CLOCK)
            parts = []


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
    flags, kind, number, ticks, sender = struct.unpack_from(">BBHII", data)
    start, end = 12 + 4 * (flags & 15), len(data) - data[-1] * bool(flags & 0x20)
    if flags & 0x10:
        start += 4 + 4 * int.from_bytes(data[start + 2 : start + 4], "big")
    return Datagram(sender, number, ticks, bool(kind & 0x80), data[start:end])


def _unpacked(payload: bytes, continues: bool) -> Iterator[bytes]:
    if len(payload) < 2:
        return
    if payload[0] & 31 == FRAGMENT:
        if payload[1] & 0x80:
            yield START_CODE + bytes([payload[0] & 0xE0 | payload[1] & 31]) + payload[2:]
        elif continues:
            yield payload[2:]
    elif payload[0] & 31 == AGGREGATE:
        end = 1
        while (start := end + 2) < len(payload):
            end = start + int.from_bytes(payload[end:start], "big")
            yield START_CODE + payload[start:end]
    else:
        yield START_CODE + payload
