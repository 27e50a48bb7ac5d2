"""ROS 1 bags: whole, damaged or cut off. rosbags needs the index, and stops at the first fault."""

import io
import re
import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import BinaryIO, NamedTuple

from rosbags.rosbag1.reader import RecordType

from uw_enhance_ros.media.bags.blocks import Block, BlockFile, Message, written_size
from uw_enhance_ros.media.bags.compression import unpack
from uw_enhance_ros.media.bags.storage import Hole, UnreadableError
from uw_enhance_ros.media.searching import read_at, search

MAGIC = b"#ROSBAG V2.0\n"
LONGEST_HEADER = 2**12
"""Bytes; a record's header holds a few numbers and at most a topic's name."""

_RECORD_START = re.compile(rb"[\x26\x28\x29]\0\0\0(?=.{0,40}\x04\0\0\0op=[\x02\x05])", re.DOTALL)
"""A message's header, or a chunk's, whose fields may come in any order."""


class _Header(NamedTuple):
    kind: int
    fields: dict[bytes, bytes]
    offset: int
    end: int
    """Of the record's data."""

    def number(self, name: bytes) -> int:
        return int.from_bytes(self.fields.get(name, b""), "little")

    def time(self, name: bytes) -> int:
        nanoseconds, seconds = divmod(self.number(name), 2**32)
        return seconds * 10**9 + nanoseconds


class Ros1File(BlockFile):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        if read_at(file, 0, len(MAGIC)) != MAGIC:
            raise UnreadableError("it does not start as a ROS 1 bag of version 2.0 does")
        header = _header(file, len(MAGIC), self._size)
        if header and header.fields.get(b"encryptor"):
            raise UnreadableError("it is encrypted")
        index = header.number(b"index_pos") if header else 0
        counts = self._use_index(index, header) if header and index else None
        if counts is None:
            self._topics.clear()  # the chunks describe them too
            self.cut = not 0 < index <= self._size
            if self.cut:
                self._size = written_size(file, self._size)
            counts = self._survey(self._parts(file, len(MAGIC), self._size, self._size))
        self._count(counts)

    def _read(self, block: Block) -> Iterator[Message | Hole]:
        for *_, items in self._parts(self._file, block.offset, block.end, self._size):
            yield from items

    def _use_index(self, index: int, bag: _Header) -> Counter[int] | None:
        """Each connection's count; None if the index is missing or damaged."""
        chunks: list[Block] = []
        counts: Counter[int] = Counter()
        offset = index
        while (header := _header(self._file, offset, self._size)) and header.end <= self._size:
            data, offset = read_at(self._file, header.offset, header.end), header.end
            if header.kind == RecordType.CONNECTION:
                self._connect(header, data)
            elif header.kind == RecordType.CHUNK_INFO and not len(data) % 8:
                found = dict(struct.iter_unpack("<II", data))
                counts.update(found)
                times = header.time(b"start_time"), header.time(b"end_time")
                chunks.append(Block(*times, header.number(b"chunk_pos"), index, frozenset(found)))
        chunks.sort(key=lambda chunk: chunk.offset)
        if not chunks or len(chunks) != bag.number(b"chunk_count") or offset != self._size:
            return None
        if (
            counts.keys() - self._topics.keys()
            or not bag.end <= chunks[0].offset <= chunks[-1].offset < index
        ):
            return None
        self._blocks = [chunk._replace(end=after.offset) for chunk, after in pairwise(chunks)]
        self._blocks.append(chunks[-1])
        self.start, self.end = min(c.time for c in chunks), max(c.last for c in chunks)
        return counts

    def _parts(
        self, file: BinaryIO, offset: int, end: int, size: int
    ) -> Iterator[tuple[int, int, list[Message | Hole]]]:
        """The offset, end and messages of each record, in the file or a chunk of `size` bytes.

        There are no checksums. So a record counts only if another starts where it ends, which
        rules out one that a hole begins in.
        """
        while offset < end:
            header = _header(file, offset, end)
            items: list[Message | Hole] = []
            if header and header.kind == RecordType.CHUNK and file is self._file:
                stop, items = self._chunk(header, end)
            elif header and (data := _data(file, header, end, size)) is not None:
                stop = header.end
                if header.kind == RecordType.MSGDATA:
                    items = [Message(header.number(b"conn"), header.time(b"time"), data)]
                elif header.kind == RecordType.CONNECTION:
                    self._connect(header, data)
            else:
                starts = search(file, _RECORD_START, offset + 1, end)
                stop, items = next((at for at in starts if _header(file, at, end)), end), [Hole()]
            yield offset, stop, items
            offset = stop

    def _chunk(self, header: _Header, end: int) -> tuple[int, list[Message | Hole]]:
        compression = header.fields.get(b"compression", b"").decode("latin-1")
        if compression == "none":  # its records are read as if they were loose in the file
            return header.offset, []
        # The chunk that is being written has no length yet.
        cut = self.cut and not header.offset < header.end <= self._size
        stop = self._size if cut else header.end
        packed = _data(self._file, header._replace(end=stop), end, self._size)
        content = None if packed is None else unpack(compression, packed, cut)
        if content is None:
            return header.offset, [Hole()]
        parts = self._parts(io.BytesIO(content), 0, len(content), len(content))
        return stop, [item for *_, items in parts for item in items]

    def _connect(self, header: _Header, data: bytes) -> None:
        key, fields = header.number(b"conn"), _fields(data)
        if key not in self._topics:
            with suppress(KeyError, UnicodeDecodeError):  # its messages are then holes
                self._topics[key] = self._convert.topic(
                    header.fields[b"topic"].decode(),
                    fields[b"type"].decode(),
                    fields[b"message_definition"],
                    fields.get(b"latching") == b"1",
                )


def _fields(data: bytes) -> dict[bytes, bytes]:
    """Empty unless the bytes are exactly a list of `name=value`, each after its length."""
    fields, offset = {}, 0
    while offset < len(data):
        start = offset + 4
        offset = start + int.from_bytes(data[offset:start], "little")
        name, equals, fields[name] = data[start:offset].partition(b"=")
        if not equals or offset > len(data):
            return {}
    return fields


def _header(file: BinaryIO, offset: int, end: int) -> _Header | None:
    """That of the record which starts here, if one does."""
    length = int.from_bytes(read_at(file, offset, offset + 4), "little") if offset < end else 0
    start = offset + 8 + length
    if not 0 < length < LONGEST_HEADER or start > end:
        return None
    data = file.read(length + 4)
    fields = _fields(data[:length])
    if len(fields.get(b"op", b"")) != 1 or len(fields.get(b"time", bytes(8))) != 8:
        return None
    return _Header(fields[b"op"][0], fields, start, start + int.from_bytes(data[length:], "little"))


def _data(file: BinaryIO, header: _Header, end: int, size: int) -> bytes | None:
    """None if the record runs past `end`, or is followed by something that is no record."""
    if header.end > end:
        return None
    data = read_at(file, header.offset, header.end)
    length = read_at(file, header.end, min(header.end + 4, size))
    followed = len(length) < 4 or 0 < int.from_bytes(length, "little") < LONGEST_HEADER
    return data if followed else None
