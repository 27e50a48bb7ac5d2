"""The messages of a damaged sqlite3 file, straight from its pages.

SQLite reaches a row through pages that were written after it, so a cut can hide a whole dive; and
it pads a page that is cut with zeros. The layout is that of sqlite.org/fileformat2.html.
"""

import struct
from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from uw_enhance_ros.media.bags.blocks import Block, BlockFile, Message, written_size
from uw_enhance_ros.media.bags.storage import Hole
from uw_enhance_ros.media.recording import Topic
from uw_enhance_ros.media.searching import read_at

HEADER = struct.Struct(">16xH2xB7xI")
"""The size of a page, the bytes reserved on each, and their number."""
TABLE_LEAF = 13
INTEGER_BYTES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 8: 0, 9: 0}
"""By a column's serial type; 8 and 9 stand for the values 0 and 1."""


class _Row(NamedTuple):
    key: int
    channel: int
    time: int
    head: bytes
    """The part of the message on the row's own page."""
    rest: int
    next_page: int


def is_cut(file: BinaryIO, size: int) -> bool:
    page, _, pages = HEADER.unpack(read_at(file, 0, HEADER.size).ljust(HEADER.size, b"\0"))
    return size < pages * (2**16 if page == 1 else page)


class SqlitePages(BlockFile):
    def __init__(self, file: BinaryIO, topics: dict[int, Topic]) -> None:
        super().__init__(file)
        self._topics = topics
        page, reserved, _ = HEADER.unpack(read_at(file, 0, HEADER.size))
        self._page = 2**16 if page == 1 else page
        self._usable = self._page - reserved
        self._size = written_size(file, self._size)
        counts: Counter[int] = Counter()
        leaves = []
        for offset in range(self._page, self._size, self._page):
            if rows := list(self._rows(offset)):
                counts.update(row.channel for row in rows)
                times = [row.time for row in rows]
                block = Block(min(times), max(times), offset, offset + self._page, frozenset())
                leaves.append((rows[0].key, rows[-1].key, block))
                self.end = max(self.end, block.last)
        self._expected: dict[int, int] = {}  # by a leaf's offset, the key that it should start with
        following = 1
        for _, last, block in sorted(leaves):
            self._blocks.append(block)
            self._expected[block.offset], following = following, last + 1
        self.start = min((block.time for block in self._blocks), default=0)
        self._count(counts)

    def _read(self, block: Block) -> Iterator[Message | Hole]:
        expected = self._expected[block.offset]
        for row in self._rows(block.offset):
            if row.key != expected:
                yield Hole()
            expected, data = row.key + 1, self._data(row)
            yield Hole() if data is None else Message(row.channel, row.time, data)

    def _whole_page(self, offset: int) -> bytes:
        """Empty if it is cut off, or if a hole that takes the next page may begin in it."""
        page = read_at(self._file, offset, offset + self._page)
        if len(page) < self._page:
            return b""
        if page.endswith(b"\0") and offset + self._page < self._file.seek(0, 2):
            following = read_at(self._file, offset + self._page, offset + 2 * self._page)
            return page if any(following) else b""
        return page

    def _rows(self, offset: int) -> Iterator[_Row]:
        """Those of the table of messages, if this page is one of its leaves."""
        if read_at(self._file, offset, offset + 1) != bytes([TABLE_LEAF]):
            return
        page = self._whole_page(offset)
        count = min(int.from_bytes(page[3:5], "big"), len(page) // 4)
        for (cell,) in struct.iter_unpack(">H", page[8 : 8 + 2 * count]):
            if row := self._row(page, cell):
                yield row

    def _row(self, page: bytes, offset: int) -> _Row | None:
        size, offset = _varint(page, offset)
        key, start = _varint(page, offset)
        columns, offset = [], start + 1
        for _ in range(4):  # id, topic_id, timestamp, data
            kind, offset = _varint(page, offset)
            columns.append(kind)
        null, *integers, blob = columns
        if null or blob < 12 or blob % 2 or any(kind not in INTEGER_BYTES for kind in integers):
            return None
        values = []
        for kind in integers:
            end = offset + INTEGER_BYTES[kind]
            values.append(kind - 8 if kind >= 8 else int.from_bytes(page[offset:end], "big"))
            offset = end
        channel, time = values
        if channel not in self._topics or size != offset - start + (blob - 12) // 2:
            return None
        local, most = size, self._usable - 35
        if size > most:
            least = (self._usable - 12) * 32 // 255 - 23
            local = least + (size - least) % (self._usable - 4)
            local = local if local <= most else least
        end = start + local
        if end > len(page):
            return None
        next_page = int.from_bytes(page[end : end + 4], "big") if local < size else 0
        return _Row(key, channel, time, page[offset:end], size - local, next_page)

    def _data(self, row: _Row) -> bytes | None:
        parts, rest, number = [row.head], row.rest, row.next_page
        while rest:
            offset = (number - 1) * self._page
            page = self._whole_page(offset) if 0 < offset < self._size else b""
            if not any(page):
                return None
            parts.append(page[4 : self._usable][:rest])
            rest, number = rest - len(parts[-1]), int.from_bytes(page[:4], "big")
        return None if number else b"".join(parts)


def _varint(page: bytes, offset: int) -> tuple[int, int]:
    """The value, and the offset after it. No size or key here needs the ninth byte."""
    value = 0
    for byte in page[offset : offset + 8]:
        value, offset = value << 7 | byte & 0x7F, offset + 1
        if byte < 0x80:
            break
    return value, offset
