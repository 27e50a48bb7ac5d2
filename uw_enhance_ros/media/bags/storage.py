"""One file of a bag."""

from collections.abc import Collection, Iterator
from typing import Any

from uw_enhance_ros.media.recording import Record, Topic


class Storage:
    def __init__(self) -> None:
        self.counts: dict[Topic, int] = {}
        self.loss: str | None = None
        """What is known, on opening, to be missing."""

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        """The messages of these topics, or of all."""
        raise NotImplementedError

    def extras(self) -> Iterator[Any]:
        """MCAP attachments and metadata."""
        return iter(())

    def close(self) -> None:
        raise NotImplementedError
