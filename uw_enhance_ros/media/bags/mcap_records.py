"""Walking an MCAP's records past damage. The mcap package stops at the first fault, and would
pass half a message as a whole one.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple, TypeAlias

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode

from uw_enhance_ros.media.bags.blocks import Message
from uw_enhance_ros.media.bags.compression import unpack
from uw_enhance_ros.media.bags.storage import Hole
from uw_enhance_ros.media.searching import read_at, search

Entry: TypeAlias = Message | records.McapRecord | Hole

PREFIX = struct.Struct("<BQ")
"""Every record's opcode and length."""
MESSAGE = struct.Struct("<HIQQ")
"""Channel, sequence, log time and publish time."""
CHUNK = struct.Struct("<BQQQQII")
"""The prefix, first and last log time, size, checksum, and its compression's length."""
UNFINISHED = (0, 2**64 - 1)
"""Lengths that writers put in a chunk's header until they have closed it."""
LONGEST = 2**32
DAY = 86_400 * 10**9

_PARSED: dict[int, Any] = {
    Opcode.SCHEMA: records.Schema,
    Opcode.CHANNEL: records.Channel,
    Opcode.ATTACHMENT: records.Attachment,
    Opcode.METADATA: records.Metadata,
    Opcode.DATA_END: records.DataEnd,
    Opcode.STATISTICS: records.Statistics,
    Opcode.CHUNK_INDEX: records.ChunkIndex,
    Opcode.ATTACHMENT_INDEX: records.AttachmentIndex,
    Opcode.METADATA_INDEX: records.MetadataIndex,
}
_IN_CHUNKS = (Message, records.Schema, records.Channel, Hole)
_OPCODES = {*Opcode, *range(0x80, 0x100)}  # the upper half is for private records
_CHUNK = rb"\x06(?=.{36}(?:\0\0\0\0|\x04\0\0\0zstd|\x03\0\0\0lz4))"
_CHUNK_START = re.compile(_CHUNK, re.DOTALL)
_RECORD_START = re.compile(_CHUNK + rb"|[\x03-\x05](?=.{4}\0{4})", re.DOTALL)


class _Chunk(NamedTuple):
    times: range
    size: int
    checksum: int
    compression: str
    offset: int
    end: int
    """Of its content. Past the file's end if the chunk is cut off."""


class Walker:
    """Reads the records of a file, or of a chunk's content, of `size` bytes.

    Most recorders write no checksums. So a record counts only if another starts where it ends,
    which rules out one that a hole begins in.
    """

    def __init__(self, file: BinaryIO, size: int, cut: bool, times: range | None = None) -> None:
        self._file, self._size, self._cut, self._times = file, size, cut, times
        self._latest = 0

    def parts(self, offset: int, end: int) -> Iterator[tuple[int, int, list[Entry]]]:
        """The offset, end and content of each record from `offset` to `end`, chunks unpacked."""
        while offset < end:
            stop, entries = self._part(offset, end) or (self._resume(offset + 1, end), [Hole()])
            yield offset, stop, entries
            offset = stop

    def entries(self, offset: int, end: int) -> list[Entry]:
        return [entry for *_, entries in self.parts(offset, end) for entry in entries]

    def _part(self, offset: int, end: int) -> tuple[int, list[Entry]] | None:
        if offset + PREFIX.size > end:
            return None
        self._file.seek(offset)
        opcode, length = PREFIX.unpack(self._file.read(PREFIX.size))
        if opcode == Opcode.CHUNK:
            chunk = self._chunk(offset) if self._times is None else None  # they do not nest
            return self._unpacked(chunk, end) if chunk else None
        stop = offset + PREFIX.size + length
        if opcode not in _OPCODES or stop > end:
            return None
        entries: list[Entry] = []
        if opcode == Opcode.MESSAGE:
            if length < MESSAGE.size:
                return None
            channel, sequence, time, sent = MESSAGE.unpack(self._file.read(MESSAGE.size))
            if self._times is not None and time not in self._times:
                return None
            data = self._file.read(length - MESSAGE.size)
            entries.append(Message(channel, time, data, sent, sequence))
        elif opcode in _PARSED:
            if (record := _parse(opcode, self._file.read(length))) is None:
                return None
            entries.append(record)
        if not self._is_boundary(stop):
            return None
        if opcode == Opcode.MESSAGE:
            self._latest = time
        return stop, entries

    def _is_boundary(self, offset: int) -> bool:
        prefix = read_at(self._file, offset, min(offset + PREFIX.size, self._size))
        if len(prefix) < PREFIX.size:
            return True
        opcode, length = PREFIX.unpack(prefix)
        return opcode in _OPCODES and (
            length < LONGEST or (opcode == Opcode.CHUNK and length in UNFINISHED)
        )

    def _chunk(self, offset: int) -> _Chunk | None:
        """The header of the chunk that starts here, if one does."""
        header = read_at(self._file, offset, min(offset + CHUNK.size + 12, self._size))
        if not _CHUNK_START.match(header):
            return None
        _, length, first, last, size, checksum, name = CHUNK.unpack_from(header)
        compression = header[CHUNK.size :][:name].decode()
        packed = int.from_bytes(header[CHUNK.size + name :][:8], "little")
        start = offset + CHUNK.size + name + 8
        if self._cut and packed in UNFINISHED and (length in UNFINISHED or length < CHUNK.size + 8):
            return _Chunk(range(2**64), 0, 0, compression, start, self._size + 1)
        if start + packed != offset + PREFIX.size + length or (packed != size and not name):
            return None
        times = range(first, last + 1) if last else range(2**64)
        return _Chunk(times, size, checksum, compression, start, start + packed)

    def _unpacked(self, chunk: _Chunk, end: int) -> tuple[int, list[Entry]]:
        stop = min(chunk.end, end)
        packed = read_at(self._file, chunk.offset, stop)
        followed = chunk.end <= end and self._is_boundary(stop)
        if not followed:  # bytes may be missing, so that the next chunk starts within this one
            starts = search(self._file, _CHUNK_START, chunk.offset, stop)
            stop = next((at for at in starts if (c := self._chunk(at)) and c.size), stop)
        short = stop < chunk.end
        cut = self._cut and short and stop == self._size
        content = unpack(chunk.compression, packed[: max(stop - chunk.offset, 0)], cut)
        if content is None or (
            chunk.checksum and not cut and zlib.crc32(content) != chunk.checksum
        ):
            return stop, [Hole()]
        if chunk.compression and not cut and len(content) != chunk.size:
            return stop, [Hole()]
        if chunk.compression and not (chunk.checksum or cut or followed):
            return stop, [Hole()]  # a hole at its end would unpack as wrong bytes
        walker = Walker(io.BytesIO(content), len(content), cut, chunk.times)
        entries: list[Entry] = [
            e for e in walker.entries(0, len(content)) if isinstance(e, _IN_CHUNKS)
        ]
        self._latest = walker._latest or self._latest
        if not (chunk.checksum or short or followed):
            entries[-1:] = [Hole()]
        return stop, [*entries, Hole()] if short else entries

    def _resume(self, offset: int, end: int) -> int:
        """Where the next whole record starts. Pixels can look like one, but not with its time."""
        for start in search(self._file, _RECORD_START, offset, end):
            header = read_at(self._file, start, start + PREFIX.size + MESSAGE.size)
            if header[0] == Opcode.CHUNK:
                if (
                    self._times is None
                    and (chunk := self._chunk(start))
                    and chunk.end > chunk.offset
                ):
                    return start
            elif header[0] != Opcode.MESSAGE:
                if PREFIX.unpack_from(header)[1] < 2**20 and self._part(start, end):
                    return start
            elif len(header) == PREFIX.size + MESSAGE.size:
                time, sent = MESSAGE.unpack_from(header, PREFIX.size)[2:]
                near = self._times is not None or abs(time - (self._latest or sent)) < DAY
                if time and near and self._part(start, end):
                    return start
        return end


def _parse(opcode: int, body: bytes) -> records.McapRecord | None:
    stream = ReadDataStream(io.BytesIO(body))
    try:
        record = _PARSED[opcode].read(stream)
    except (EndOfFile, struct.error, UnicodeDecodeError, OverflowError):
        return None
    if opcode == Opcode.ATTACHMENT:
        checksum = int.from_bytes(body[-4:], "little")
        return record if checksum in (0, zlib.crc32(body[:-4])) else None
    named = {Opcode.SCHEMA: "name", Opcode.CHANNEL: "topic"}.get(Opcode(opcode))
    if named and not ((name := getattr(record, named)) and name.isprintable()):
        return None
    return record
