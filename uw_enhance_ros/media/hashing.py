"""The SHA-256 of a file, taken from the bytes that its reader asks for anyway."""

import hashlib
import io
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

LONGEST_SKIP = 2**24
"""Bytes. A shorter jump ahead skips padding or an index, and is filled in at once. A longer one
visits the file's end, and the reader will be back."""
BLOCK = 2**20
LARGE_BLOCK = 2**26
"""For a thread of its own, which after each block waits 5 ms for its turn in the interpreter."""
FOLLOWING_SECONDS, FOLLOWING_BLOCK = 0.05, 2**23


def sha256_of(path: Path) -> str:
    """Unlike a ContentHash, it raises if the file cannot be read to its end."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(BLOCK):
            digest.update(block)
    return digest.hexdigest()


def combined(digests: Sequence[str]) -> str:
    """One file's own hash; for several, the hash of their hashes, one to a line."""
    lines = "".join(f"{digest}\n" for digest in digests)
    return digests[0] if len(digests) == 1 else hashlib.sha256(lines.encode()).hexdigest()


class ContentHash:
    """Whatever order the file is read in, each byte is hashed once, in the file's order."""

    def __init__(self, path: Path) -> None:
        self._path, self._hash, self._done = path, hashlib.sha256(), 0
        self._finishing = threading.Lock()

    def open(self) -> io.BufferedReader:
        return io.BufferedReader(_WatchedFile(self._path, self), 2**16)

    def hexdigest(self, block: int = BLOCK) -> str:
        """Reads what no reader has. Where the disk fails, it is the hash of what came before."""
        with self._finishing, suppress(OSError), self._path.open("rb") as file:
            self._catch_up(file.fileno(), os.fstat(file.fileno()).st_size, block)
        return self._hash.hexdigest()

    def saw(self, descriptor: int, offset: int, data: memoryview) -> None:
        if offset - self._done <= LONGEST_SKIP:
            self._catch_up(descriptor, offset)
        if offset <= self._done:
            self._add(data[self._done - offset :])

    def _catch_up(self, descriptor: int, end: int, block: int = BLOCK) -> None:
        room = memoryview(bytearray(max(min(block, end - self._done), 0)))
        while self._done < end and (
            count := os.preadv(descriptor, [room[: end - self._done]], self._done)
        ):
            self._add(room[:count])

    def _add(self, data: bytes | memoryview) -> None:
        self._hash.update(data)
        self._done += len(data)


@contextmanager
def followed(path: Path) -> Iterator[ContentHash]:
    """The hash of a file that only grows, kept up by a thread while the file is in the cache."""
    content, stop = ContentHash(path), threading.Event()

    def follow() -> None:
        while not stop.wait(FOLLOWING_SECONDS):
            content.hexdigest(FOLLOWING_BLOCK)

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield content
    finally:
        stop.set()
        thread.join()


class _WatchedFile(io.FileIO):
    def __init__(self, path: Path, content: ContentHash) -> None:
        super().__init__(os.fspath(path.absolute()))
        self._content = content

    def readinto(self, buffer: Any) -> int:
        offset, count = self.tell(), super().readinto(buffer) or 0
        self._content.saw(self.fileno(), offset, memoryview(buffer)[:count])
        return count

    def readall(self) -> bytes:
        offset, data = self.tell(), super().readall()
        self._content.saw(self.fileno(), offset, memoryview(data))
        return data
