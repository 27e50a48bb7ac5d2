"""How RTP carries a frame: H.264 (RFC 6184), H.265 (RFC 7798) and JPEG (RFC 2435)."""

import struct
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.video.syntax import SPS, START_CODE

H264_AGGREGATE, H264_FRAGMENT = 24, 28
H265_SPS, H265_AGGREGATE, H265_FRAGMENT = 33, 48, 49
FIRST, LAST = 0x80, 0x40
"""A fragment's flags."""
JPEG_SAMPLING = {0: 0x21, 1: 0x22}
"""Of luma, by the payload's type: 4:2:2 and 4:2:0."""
JPEG_RESTARTS = 64
JPEG_OWN_TABLES = 128
"""From this quality on, the first payload holds the quantisation tables."""
JPEG_END = b"\xff\xd9"
QUANTISATION, FRAME, RESTARTS, SCAN = 0xDB, 0xC0, 0xDD, 0xDA


def codec_of(payloads: list[bytes]) -> str | None:
    """Of one frame's payloads, if they show it. Bare RTP does not describe itself, and BlueOS sends
    all three as payload type 96. But no codec's start is a valid payload of another.
    """
    if _jpeg(payloads):
        return "mjpeg"
    if any(unit[0] & 0x9F == SPS for unit in _h264_units(payloads)):
        return "h264"
    if any(unit[:2] == bytes([H265_SPS << 1, 1]) for unit in _h265_units(payloads)):
        return "hevc"
    return None


def unpacked(codec: str, payloads: list[bytes]) -> bytes:
    """One frame, as its decoder takes it; empty if the payloads hold nothing of it."""
    if codec == "mjpeg":
        return _jpeg(payloads)
    units = _h264_units(payloads) if codec == "h264" else _h265_units(payloads)
    return b"".join(START_CODE + unit for unit in units)


def h264_payloads(data: bytes, size: int) -> Iterator[bytes]:
    """From one frame with start codes, payloads of at most `size` bytes."""
    for padded in data.split(START_CODE)[1:]:
        unit = padded.rstrip(b"\0")
        if len(unit) <= size:
            yield unit
            continue
        for start in range(1, len(unit), size - 2):
            end = start + size - 2
            flags = FIRST * (start == 1) | LAST * (end >= len(unit))
            yield bytes([unit[0] & 0xE0 | H264_FRAGMENT, flags | unit[0] & 31]) + unit[start:end]


def _h264_units(payloads: list[bytes]) -> list[bytearray]:
    def header(payload: bytes) -> bytes:
        return bytes([payload[0] & 0xE0 | payload[1] & 31])

    return _units(payloads, 1, lambda byte: byte & 31, H264_AGGREGATE, H264_FRAGMENT, header)


def _h265_units(payloads: list[bytes]) -> list[bytearray]:
    def header(payload: bytes) -> bytes:
        return bytes([payload[0] & 0x81 | (payload[2] & 63) << 1, payload[1]])

    return _units(payloads, 2, lambda byte: byte >> 1, H265_AGGREGATE, H265_FRAGMENT, header)


def _units(
    payloads: list[bytes],
    header_size: int,
    kind_of: Callable[[int], int],
    aggregate: int,
    fragment: int,
    fragment_header: Callable[[bytes], bytes],
) -> list[bytearray]:
    """The two codecs differ only in a unit's header."""
    units: list[bytearray] = []
    unfinished = bytearray()  # stays outside `units` if its first fragment was lost
    for payload in payloads:
        if len(payload) <= header_size:
            continue
        if (kind := kind_of(payload[0])) == fragment:
            if payload[header_size] & FIRST:
                units.append(unfinished := bytearray(fragment_header(payload)))
            unfinished += payload[header_size + 1 :]
        elif kind == aggregate:
            end = header_size
            while (start := end + 2) < len(payload):
                end = start + int.from_bytes(payload[end:start], "big")
                units.append(bytearray(payload[start:end]))
        else:
            units.append(bytearray(payload))
    return [unit for unit in units if unit]


def _jpeg(payloads: list[bytes]) -> bytes:
    """The sender strips the headers. The Huffman tables are the standard ones, which the decoder
    assumes.
    """
    first = payloads[0]
    if len(first) < 12 or any(first[:4]):  # its place in the frame is not 0
        return b""
    kind, quality, columns, rows = first[4:8]
    has_restarts = bool(kind & JPEG_RESTARTS)
    start = scan = 8 + 4 * has_restarts
    if quality >= JPEG_OWN_TABLES:
        scan = start + 4 + int.from_bytes(first[start + 2 : start + 4], "big")
    tables = first[start + 4 : scan] if quality >= JPEG_OWN_TABLES else _standard_tables(quality)
    sampling = JPEG_SAMPLING.get(kind & ~JPEG_RESTARTS)
    if not (sampling and columns and rows and len(tables) in (64, 128, 192)):
        return b""
    components = bytes([1, sampling, 0, 2, 0x11, 1, 3, 0x11, 1])
    chroma_table = tables[64:128] or tables
    segments = {
        QUANTISATION: b"\0" + tables[:64] + b"\1" + chroma_table,
        RESTARTS: first[8:10] if has_restarts else bytes(2),
        FRAME: struct.pack(">BHHB", 8, 8 * rows, 8 * columns, 3) + components,
        SCAN: bytes([3, 1, 0, 2, 0x11, 3, 0x11, 0, 63, 0]),
    }
    headers = (struct.pack(">BBH", 0xFF, n, len(body) + 2) + body for n, body in segments.items())
    rest = (payload[start:] for payload in payloads[1:])
    return b"".join([b"\xff\xd8", *headers, first[scan:], *rest, JPEG_END])


@cache
def _standard_tables(quality: int) -> bytes:
    """RFC 2435 scales them as libjpeg does, which writes each in a segment of its own."""
    sample = encode_jpeg(np.zeros((8, 8, 3), np.uint8), min(quality, 100)).tobytes()
    start = sample.index(bytes([0xFF, QUANTISATION])) + 5
    return sample[start : start + 64] + sample[start + 69 : start + 133]
