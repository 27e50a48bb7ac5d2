"""MCAP files of any profile, whole or cut off."""

import io
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import lz4.frame
import zstandard
from mcap.opcode import Opcode
from mcap.reader import SeekingReader
from mcap.records import Attachment, Channel, Chunk, Message, Metadata, Schema
from mcap.stream_reader import StreamReader, breakup_chunk

from uw_enhance_ros.media.bags.storage import Storage
from uw_enhance_ros.media.recording import Record, Topic

MAGIC = b"\x89MCAP0\r\n"
CHUNK_HEADER = struct.Struct("<B8x28xI")
"""The opcode and, past the times and sizes, the length of the compression's name."""


class McapFile(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._file = path.open("rb")
        if self._file.read(len(MAGIC)) != MAGIC:
            self.close()
            raise ValueError("it does not start as an MCAP file does")
        self._topics: dict[int, Topic] = {}
        self._indexed: SeekingReader | None = None
        self._file.seek(0)
        with suppress(Exception):  # a cut-off file has rubbish where its index would be
            reader = SeekingReader(self._file, validate_crcs=True)
            summary = reader.get_summary()
            if summary and summary.statistics and summary.chunk_indexes and summary.channels:
                schemas, channels = summary.schemas, list(summary.channels.values())
                self._indexed, counts = reader, summary.statistics.channel_message_counts
        if self._indexed is None:
            schemas, channels, counts = self._survey()
        for channel in channels:
            schema = schemas.get(channel.schema_id) or Schema(0, b"", "", "")
            topic = self._topics[channel.id] = Topic(
                channel.topic,
                schema.name,
                channel.message_encoding,
                schema.encoding,
                schema.data,
                channel.metadata,
            )
            self.counts[topic] = self.counts.get(topic, 0) + counts.get(channel.id, 0)

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        if self._indexed is not None:
            messages = (message for _, _, message in self._indexed.iter_messages(names))
        else:
            messages = (record for record in self._scan() if isinstance(record, Message))
        for m in messages:
            topic = self._topics[m.channel_id]
            if names is None or topic.name in names:
                yield Record(topic, m.log_time, m.data, m.publish_time, m.sequence)

    def extras(self) -> Iterator[Any]:
        if self._indexed is None:
            yield from (r for r in self._scan() if isinstance(r, Attachment | Metadata))
        else:
            yield from self._indexed.iter_attachments()
            yield from self._indexed.iter_metadata()

    def close(self) -> None:
        self._file.close()

    def _survey(self) -> tuple[dict[int, Schema], list[Channel], dict[int, int]]:
        schemas, channels = {}, {}
        counts: Counter[int] = Counter()
        for record in self._scan():
            if isinstance(record, Schema):
                schemas[record.id] = record
            elif isinstance(record, Channel):
                channels[record.id] = record
            elif isinstance(record, Message):
                counts[record.channel_id] += 1
        return schemas, list(channels.values()), counts

    def _scan(self) -> Iterator[Any]:
        """Every whole record from the start, those in a chunk that was cut short too."""
        self._file.seek(0)
        whole = len(MAGIC)
        try:
            for record in _whole_records(self._file, emit_chunks=True):
                inner = breakup_chunk(record, True) if isinstance(record, Chunk) else [record]
                whole = self._file.tell()
                yield from inner
        except Exception:
            self.loss = f"it is cut off or damaged after {whole} bytes; what came before was read"
            self._file.seek(whole)
            with suppress(Exception):
                yield from _whole_records(_cut_chunk(self._file), skip_magic=True)


class _Strict:
    """A short read is an error; the mcap package would pass half a message as a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError
        return data


def _whole_records(file: IO[bytes], **options: bool) -> Iterator[Any]:
    strict: Any = _Strict(file)
    return StreamReader(strict, **options).records


def _cut_chunk(file: IO[bytes]) -> IO[bytes]:
    """The records in the chunk that starts here, if the file ends within it."""
    opcode, name_length = CHUNK_HEADER.unpack(file.read(CHUNK_HEADER.size))
    if opcode != Opcode.CHUNK:
        return io.BytesIO()
    compression, length = file.read(name_length), int.from_bytes(file.read(8), "little")
    data = file.read(min(length, 2**30))
    if len(data) == length:  # it is all there, so it failed its checksum
        return io.BytesIO()
    if compression == b"zstd":
        data = zstandard.ZstdDecompressor().decompressobj().decompress(data)
    elif compression == b"lz4":
        data = lz4.frame.LZ4FrameDecompressor().decompress(data)
    return io.BytesIO(data)
