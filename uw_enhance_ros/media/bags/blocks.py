"""Files that are read a block at a time, so that damage costs only the block that it is in."""

import heapq
import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO, NamedTuple

from uw_enhance_ros.media.bags.ros1_messages import Ros1Converter
from uw_enhance_ros.media.bags.storage import Hole, Storage
from uw_enhance_ros.media.recording import Record, Topic
from uw_enhance_ros.media.searching import HEAD, WINDOW, read_at


class Message(NamedTuple):
    channel: int
    time: int
    data: bytes
    publish_time: int | None = None
    sequence: int = 0


class Block(NamedTuple):
    time: int
    """Its earliest log time."""
    last: int
    """Its latest."""
    offset: int
    end: int
    channels: frozenset[int]
    """Empty if any may be there."""


class BlockFile(Storage):
    """A subclass fills in the topics and the blocks, from the file's index or with `_survey`."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        self._file = file
        self._size = file.seek(0, os.SEEK_END)
        self._convert = Ros1Converter()
        self._topics: dict[int, Topic] = {}
        self._blocks: list[Block] = []

    def records(self, names: Collection[str] | None, since: int = 0) -> Iterator[Record | Hole]:
        wanted = {key for key, t in self._topics.items() if names is None or t.name in names}
        blocks = [
            (block.time, place, block)
            for place, block in enumerate(self._blocks)
            if block.last >= since
            and (names is None or not block.channels or block.channels & wanted)
        ]
        waiting: list[tuple[int, int, int, Record | Hole]] = []  # blocks may overlap in time
        for time, place, block in sorted(blocks):
            while waiting and waiting[0][:2] < (time, place):
                yield heapq.heappop(waiting)[-1]
            for number, item in enumerate(self._read(block)):
                if isinstance(item, Hole) or item.channel not in self._topics:
                    heapq.heappush(waiting, (time, place, number, Hole()))
                    continue
                time = max(time, item.time)
                if item.channel in wanted and item.time >= since:
                    heapq.heappush(waiting, (item.time, place, number, self._record(item)))
        while waiting:
            yield heapq.heappop(waiting)[-1]

    def _read(self, block: Block) -> Iterable[Message | Hole]:
        raise NotImplementedError

    def _record(self, message: Message) -> Record | Hole:
        return self._convert(Record(self._topics[message.channel], *message[1:]))

    def _survey(self, parts: Iterable[tuple[int, int, list[Message | Hole]]]) -> Counter[int]:
        """Makes the blocks from each part's offset, end and content. Gives each channel's count."""
        counts: Counter[int] = Counter()
        shared: dict[frozenset[int], frozenset[int]] = {}  # a set for every block would add up
        for offset, end, items in parts:
            if not items:
                continue
            messages = [item for item in items if isinstance(item, Message)]
            counts.update(message.channel for message in messages)
            times = [message.time for message in messages] or [self.end]
            whole = len(messages) == len(items)
            channels = frozenset(message.channel for message in messages if whole)
            block = Block(min(times), max(times), offset, end, channels)
            last = self._blocks[-1] if self._blocks else None
            if last and last.end == offset and end - last.offset < WINDOW:
                channels = channels | last.channels if channels and last.channels else frozenset()
                span = min(block.time, last.time), max(block.last, last.last)
                block = Block(*span, self._blocks.pop().offset, end, channels)
            self._blocks.append(block._replace(channels=shared.setdefault(channels, channels)))
            self.start, self.end = self.start or min(times), max(self.end, *times)
        return counts

    def _count(self, counts: dict[int, int]) -> None:
        for key, topic in self._topics.items():
            self.counts[topic] += counts.get(key, 0)


def written_size(file: BinaryIO, size: int) -> int:
    """Without the zeros that a power loss leaves where the file had grown but was not written."""
    while size:
        offset = max(size - HEAD, 0)
        if written := len(read_at(file, offset, size).rstrip(b"\0")):
            return offset + written
        size = offset
    return 0
