"""Unpacking chunks, messages and whole files, which may be cut off or damaged."""

import bz2
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, BinaryIO

import lz4.frame
import zstandard

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
PIECE = 2**14
"""Bytes of a file that are unpacked at once: an error loses what the same call would have given."""
EMPTY_PAGE = bytes(4096)
"""A hole: compression leaves no such run. Without a checksum it would unpack as wrong bytes."""
HAS_CHECKSUM = 0b100
"""In the fifth byte of a zstd or lz4 frame."""

_UNPACKERS: dict[str, Callable[[], Any]] = {
    "zstd": lambda: zstandard.ZstdDecompressor().decompressobj(),
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


def unpack(compression: str, data: bytes, cut: bool = False) -> bytes | None:
    """None if the data is damaged. Of data known to be `cut`, as much as there is."""
    if compression in ("", "none"):
        return data
    if compression not in _UNPACKERS:
        return None
    if EMPTY_PAGE in data and not data[4] & HAS_CHECKSUM:
        return None
    unpacker = _UNPACKERS[compression]()
    try:
        content = unpacker.decompress(data)
    except (zstandard.ZstdError, RuntimeError, OSError):  # those of zstd, lz4 and bz2
        return None
    return content if cut or unpacker.eof else None


def unpack_file(source: BinaryIO, target: BinaryIO) -> bool:
    """Writes what a zstd file holds before any damage, and says whether that is all of it."""
    unpacker, start = _UNPACKERS["zstd"](), 0
    for piece in _before_any_hole(source):
        while piece:
            if unpacker.eof:  # a file may hold several frames
                unpacker, start = _UNPACKERS["zstd"](), target.tell()
            try:
                target.write(unpacker.decompress(piece))
            except zstandard.ZstdError as error:
                if "checksum" in str(error):  # the damage could be anywhere in the frame
                    target.truncate(start)
                return False
            piece = unpacker.unused_data
    return unpacker.eof


def _before_any_hole(source: BinaryIO) -> Iterator[bytes]:
    zeros = b""  # held back, since a hole may begin with them
    for more in iter(partial(source.read, PIECE), b""):
        piece, hole, _ = (zeros + more).partition(EMPTY_PAGE)
        yield (written := piece.rstrip(b"\0"))
        if hole:
            return
        zeros = piece[len(written) :]
    yield zeros
