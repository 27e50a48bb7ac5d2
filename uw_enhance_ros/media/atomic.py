"""Writing a file or a folder whole, or not at all."""

import os
import shutil
import signal
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from uw_enhance_ros.errors import MediaError

NAME_SHOWN = 48
"""Characters of a name that its hidden names repeat. At four bytes each, they fit in 255."""


def write_whole(path: Path, content: bytes) -> None:
    with whole_or_nothing(path) as partial:
        partial.write_bytes(content)


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """Gives a hidden name to write to, which becomes `path` only if the block finishes."""
    with staged(path) as draft, blamed_on(path):
        yield draft.partial
        draft.publish()


class Draft:
    """The sole right to write `path`. Write to `partial`, then publish it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.partial = _hidden(path, "partial")

    def flush(self) -> None:
        """Without this a power loss can leave the name on an empty file, and a network disk can
        turn out to be full. A bag's own index shows a cut, and a bag is too large to wait for.
        """
        if not self.partial.is_dir():
            with blamed_on(self.path), self.partial.open("rb+") as file:
                os.fsync(file.fileno())

    def publish(self) -> None:
        """A folder replaces a folder and all that is in it; a file never does."""
        self.flush()
        with blamed_on(self.path):
            if self.partial.is_dir() and self.path.is_dir():
                self.path.rename(_hidden(self.path, "old"))  # so a kill cannot leave half of it
            self.partial.replace(self.path)


@contextmanager
def staged(path: Path) -> Iterator[Draft]:
    """A draft of `path`, removed at the end unless it has been published."""
    with locked(path):
        _clear(path)  # after a run that was killed
        try:
            yield Draft(path)
        finally:
            _clear(path)


@contextmanager
def locked(path: Path, shown: Path | None = None) -> Iterator[None]:
    """Refused while another run holds `path`. The system frees a killed run's lock."""
    lock_file = _hidden(path, "lock")
    lock = FileLock(lock_file, timeout=0, thread_local=False)
    with blamed_on(shown or path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise MediaError(shown or path, "another run is writing it") from None
    try:
        yield
    finally:
        lock_file.unlink(missing_ok=True)  # while held; filelock refuses a file that has gone
        lock.release()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C waits for the block, so that files which belong together are put in place together."""
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: caught.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for late in caught:
            signal.raise_signal(late)


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """The system's errors name a hidden file or none; this names the one that the user knows."""
    try:
        yield
    except OSError as error:
        raise MediaError(path, error) from None


def shortened(name: str) -> str:
    """One that leaves room for a suffix."""
    if len(name) <= NAME_SHOWN:
        return name
    return f"{name[:NAME_SHOWN]}{zlib.crc32(os.fsencode(name)):08x}"


def _hidden(path: Path, purpose: str) -> Path:
    return path.with_name(f".{shortened(path.name)}.{purpose}")


def _clear(path: Path) -> None:
    for leftover in (_hidden(path, "partial"), _hidden(path, "old")):
        with blamed_on(path):
            if leftover.is_dir() and not leftover.is_symlink():
                shutil.rmtree(leftover)
            else:
                leftover.unlink(missing_ok=True)
