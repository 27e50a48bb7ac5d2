"""Handing work to a thread so that the newest item wins."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Mailbox(Generic[Item]):
    """Runs `handle` on its own thread, with room for one item to wait."""

    def __init__(self, handle: Callable[[Item], None]) -> None:
        self._handle = handle
        self._changed = threading.Condition()
        self._item: Item | None = None
        self._closed = False
        self._busy_since: float | None = None
        self._thread = threading.Thread(target=self._run, name="worker", daemon=True)
        self._thread.start()

    @property
    def waiting(self) -> bool:
        return self._item is not None

    @property
    def busy_for(self) -> float:
        """Seconds for which `handle` has had its present item; 0 with none."""
        since = self._busy_since
        return 0 if since is None else time.monotonic() - since

    def put(self, item: Item) -> bool:
        """Returns whether this displaced an item that was waiting."""
        with self._changed:
            displaced, self._item = self.waiting, item
            self._changed.notify()
        return displaced

    def close(self, timeout: float) -> bool:
        """Returns whether the thread finished in time."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(timeout)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while (item := self._take()) is not None:
            self._busy_since = time.monotonic()
            self._handle(item)
            self._busy_since = None

    def _take(self) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self.waiting or self._closed)
            item, self._item = self._item, None
            return None if self._closed else item
