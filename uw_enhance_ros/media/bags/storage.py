"""One file of a bag."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from mcap.records import Attachment, Metadata

from uw_enhance_ros.media.recording import Record, Topic

Extra: TypeAlias = Attachment | Metadata
"""What an MCAP holds besides messages."""


@dataclass(frozen=True)
class Hole:
    """Stands where messages, of any topic, could not be read."""


class UnreadableError(Exception):
    """Nothing in the file can be read; the message says why."""


class Storage:
    def __init__(self) -> None:
        self.counts: Counter[Topic] = Counter()
        """As the file's index gives them, or without one as far as it can be read."""
        self.start = self.end = 0
        """The span of its log times, in nanoseconds."""
        self.cut = False
        """Whether it stops short of its end, as after a power loss."""

    def records(self, names: Collection[str] | None, since: int = 0) -> Iterator[Record | Hole]:
        """The whole messages of these topics, or of all, by log time from `since`."""
        raise NotImplementedError

    def extras(self) -> Iterator[Extra | Hole]:
        return iter(())
