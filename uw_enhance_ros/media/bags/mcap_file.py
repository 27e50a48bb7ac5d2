"""MCAP files of any profile: whole, damaged or cut off."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from mcap import records

from uw_enhance_ros.media.bags.blocks import Block, BlockFile, Message, written_size
from uw_enhance_ros.media.bags.mcap_records import Entry, Walker
from uw_enhance_ros.media.bags.storage import Extra, Hole, UnreadableError
from uw_enhance_ros.media.recording import FOREVER, Topic
from uw_enhance_ros.media.searching import read_at

MAGIC = b"\x89MCAP0\r\n"
FOOTER = struct.Struct("<9xQ8xI8s")
"""Where the summary starts, its checksum, and the magic."""
AFTER_CHECKED = 12
"""The footer's last bytes, which the summary's checksum does not cover."""
NO_SCHEMA = records.Schema(0, b"", "", "")


class McapFile(BlockFile):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._schemas: dict[int, records.Schema] = {}
        self._channels: dict[int, records.Channel] = {}
        self._extras: list[tuple[int, int]] = []
        closed = read_at(file, max(self._size - len(MAGIC), 0), self._size) == MAGIC
        if not closed and read_at(file, 0, len(MAGIC)) != MAGIC:
            raise UnreadableError("it does not start as an MCAP file does")
        self.cut = not closed or self._size < len(MAGIC) + FOOTER.size
        if self.cut:
            self._size = written_size(file, self._size)
        self._walker = Walker(file, self._size, self.cut)
        counts = None if self.cut else self._use_index()
        if counts is None:
            counts = self._survey(self._data())
        self._topics = {key: self._topic(channel) for key, channel in self._channels.items()}
        self._count(counts)

    def extras(self) -> Iterator[Extra | Hole]:
        for offset, end in self._extras:
            entries = self._walker.entries(offset, end)
            yield from (entry for entry in entries if isinstance(entry, Extra | Hole))

    def _read(self, block: Block) -> list[Message | Hole]:
        return _messages(self._walker.entries(block.offset, block.end))

    def _use_index(self) -> dict[int, int] | None:
        """Each channel's count; None if the summary is missing, damaged or incomplete."""
        footer = self._size - FOOTER.size
        start, checksum, _ = FOOTER.unpack(read_at(self._file, footer, self._size))
        first = read_at(self._file, start, start + 1) if len(MAGIC) < start < footer else b""
        if not first or first[0] not in range(3, 16):
            return None
        summary = read_at(self._file, start, self._size - AFTER_CHECKED)
        if checksum not in (0, zlib.crc32(summary)):
            return None
        entries = Walker(io.BytesIO(summary), len(summary), False).entries(0, footer - start)
        chunks = [entry for entry in entries if isinstance(entry, records.ChunkIndex)]
        totals = next((entry for entry in entries if isinstance(entry, records.Statistics)), None)
        if not chunks or not totals or totals.chunk_count != len(chunks) or Hole() in entries:
            return None
        if any(chunk.chunk_start_offset + chunk.chunk_length > start for chunk in chunks):
            return None
        for entry in entries:
            self._learn(entry)
        if not self._channels or totals.channel_message_counts.keys() - self._channels.keys():
            return None
        shared: dict[frozenset[int], frozenset[int]] = {}
        for chunk in chunks:
            offset, channels = chunk.chunk_start_offset, frozenset(chunk.message_index_offsets)
            channels = shared.setdefault(channels, channels)
            times = chunk.message_start_time, chunk.message_end_time or FOREVER
            self._blocks.append(Block(*times, offset, offset + chunk.chunk_length, channels))
        self._extras = [
            (entry.offset, min(entry.offset + entry.length, start))
            for entry in entries
            if isinstance(entry, records.AttachmentIndex | records.MetadataIndex)
        ]
        self.start, self.end = totals.message_start_time, totals.message_end_time
        return totals.channel_message_counts or None

    def _data(self) -> Iterator[tuple[int, int, list[Message | Hole]]]:
        """The file from its start. Past the data, only the topics are of use."""
        self._blocks, self._extras, ended = [], [], False
        for offset, end, entries in self._walker.parts(len(MAGIC), self._size):
            for entry in entries:
                self._learn(entry)
                if isinstance(entry, Extra):
                    self._extras.append((offset, end))
                elif isinstance(entry, records.DataEnd):
                    ended, self.cut = True, False
            if not ended:
                yield offset, end, _messages(entries)

    def _learn(self, entry: Entry) -> None:
        if isinstance(entry, records.Schema):
            self._schemas.setdefault(entry.id, entry)
        elif isinstance(entry, records.Channel):
            self._channels.setdefault(entry.id, entry)

    def _topic(self, channel: records.Channel) -> Topic:
        schema = self._schemas.get(channel.schema_id, NO_SCHEMA)
        if channel.message_encoding == "ros1" and schema.name:
            latched = channel.metadata.get("latching") in ("1", "true")
            return self._convert.topic(channel.topic, schema.name, schema.data, latched)
        return Topic(
            channel.topic,
            schema.name,
            channel.message_encoding,
            schema.encoding,
            schema.data,
            channel.metadata,
        )


def _messages(entries: list[Entry]) -> list[Message | Hole]:
    return [entry for entry in entries if isinstance(entry, Message | Hole)]
