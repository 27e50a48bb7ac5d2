"""Finding a place in a file that is too large to read at once."""

import re
from collections.abc import Iterator
from typing import BinaryIO

WINDOW = 2**20
"""Bytes that are searched at once."""
OVERLAP = 1024
"""Bytes shared by neighbouring windows; nothing that is searched for is longer."""
HEAD = 2**12
"""Bytes of the first window, since what is searched for is usually near."""


def read_at(file: BinaryIO, offset: int, end: int) -> bytes:
    file.seek(offset)
    return file.read(max(end - offset, 0))


def search(file: BinaryIO, pattern: re.Pattern[bytes], offset: int, end: int) -> Iterator[int]:
    """Each place from `offset` to `end` where the pattern matches."""
    step = HEAD
    while offset < end:
        window = read_at(file, offset, min(offset + step + OVERLAP, end))
        yield from (offset + m.start() for m in pattern.finditer(window) if m.start() < step)
        offset, step = offset + step, WINDOW
