"""Running a generator on its own thread, so that decoding, enhancing and encoding overlap."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

Item = TypeVar("Item")

DEPTH = 3
"""Frames that may wait between two stages."""
LONGEST_BUNDLE = 256


@contextmanager
def prefetched(items: Iterable[Item], is_heavy: Callable[[Item], bool]) -> Iterator[Iterator[Item]]:
    """The same items, made on a thread that has stopped by the time the block is left.

    Light items travel with the next heavy one, or a fast sensor would fill the queue.
    """
    waiting: queue.Queue[Any] = queue.Queue(DEPTH)
    stop = threading.Event()

    def produce() -> None:
        bundle: list[Item] = []
        try:
            for item in items:
                bundle.append(item)
                if is_heavy(item) or len(bundle) == LONGEST_BUNDLE:
                    waiting.put(bundle)
                    bundle = []
                if stop.is_set():
                    return
            waiting.put(bundle)
            waiting.put(None)
        except BaseException as error:
            waiting.put(error)

    def consume() -> Iterator[Item]:
        while (bundle := waiting.get()) is not None:
            if isinstance(bundle, BaseException):
                raise bundle
            yield from bundle

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stop.set()
        while thread.is_alive():
            with suppress(queue.Empty):
                waiting.get(timeout=0.002)
