"""Finding where a file is cut or holed. FFmpeg's readers step over such places without a word.

Matroska, AVI, MP4 and FLV are chains of elements that each state their length, so a hole shows
where one element does not lead to the next.
"""

import re
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from uw_enhance_ros.media.searching import read_at, search

BLOCK = 2**20
HEADER = 32
"""Bytes that hold any element's header, and the start of its content."""
HEAD = 256
"""Bytes within which a file states its own length."""


class Element(NamedTuple):
    next: int
    """Where the chain goes on: inside it if it holds other elements, and otherwise after it."""
    end: int
    """0 if it does not say."""
    is_whole: bool = True


class Structure:
    """A file whose layout tells nothing. The walk keeps pace with the reader, so the file is not
    read twice.
    """

    LANDMARK = re.compile(b"")
    """Where the chain can be taken up again after a hole."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, file.seek(0, 2)
        self.is_short = False
        """Whether the file is shorter than it says."""
        self.holes = 0
        """How many the walk has passed."""
        self._stated_end = 0
        self._steps, self._reached, self._hole = self._walk(0), 0, range(0)

    def is_damaged(self, position: int) -> bool:
        """Whether the element at `position` is in a hole, or at its edge. Ask in file order."""
        while self._reached <= position:
            span, is_whole = next(self._steps, (range(2**62), True))
            self._reached = span.stop
            if not is_whole:
                self.holes, self._hole = self.holes + 1, span
        return position in self._hole

    def skip_to(self, position: int) -> None:
        """Take the walk up a little before `position`, so that it is in step by then."""
        self.is_damaged(min(HEAD, position))
        if position - BLOCK > self._reached:
            self._steps = self._walk(self.landmark(position - BLOCK))
        self.is_damaged(position - 1)
        self.holes = 0

    def runs_on(self) -> bool:
        """Whether something, such as another file, follows the end that it states."""
        return False

    def starts_again(self, position: int) -> bool:
        """Whether the packet at `position` is the first of a file that was joined on."""
        return False

    def read(self, position: int, count: int) -> bytes:
        return read_at(self._file, position, position + count)

    def landmark(self, position: int) -> int:
        """The first from `position` on, or else the file's end."""
        return next(search(self._file, self.LANDMARK, position, self.size), self.size)

    def _element(self, position: int, head: bytes) -> Element | None:
        """None if `head` is no element's."""
        return Element(self.size, 0)

    def _walk(self, position: int) -> Iterator[tuple[range, bool]]:
        element = self._element(position, self.read(position, HEADER))
        while position < self.size:
            if element:
                self.is_short |= element.end > self.size
                if element.next < element.end:
                    self._stated_end = max(self._stated_end, element.end)
                after = element.next
                head = self.read(after, HEADER) if after < self.size else b""
                following = self._element(after, head) if head else None
                if following or after in (self.size, self._stated_end):
                    yield range(position, after), element.is_whole and after <= self.size
                    if not following:  # what a card leaves after the file's end is no part of it
                        return
                    position, element = after, following
                    continue
            after = self.landmark(position + 1)
            yield range(position, after), False
            position, element = after, self._element(after, self.read(after, HEADER))


class Matroska(Structure):
    SEGMENT, CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"
    LANDMARK = re.compile(re.escape(CLUSTER))
    NAMES = re.compile(
        rb"\x1a\x45\xdf\xa3|\x18\x53\x80\x67|\x11\x4d\x9b\x74|\x15\x49\xa9\x66|\x16\x54\xae\x6b"
        rb"|\x1c\x53\xbb\x6b|\x12\x54\xc3\x67|\x10\x43\xa7\x70|\x19\x41\xa4\x69|\x1f\x43\xb6\x75"
        rb"|\x58\x54|[\xa0\xa3\xa7\xab\xbf\xe7\xec]"
    )
    """Of the elements that a file, a segment or a cluster holds, from RFC 9559."""
    NUMBERS = (b"\xa7", b"\xab", b"\xbf", b"\xe7")

    CHECKSUM = b"\xbf\x84"
    LONGEST_CLUSTER = 2**26
    """Bytes that are checked at once. Recorders start a new cluster after 5 MB or 5 s."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._unsound = range(0)

    def runs_on(self) -> bool:
        self.is_damaged(HEAD)
        return self._stated_end < self.size

    def _element(self, position: int, head: bytes) -> Element | None:
        found = self.NAMES.match(head)
        if not found or not (rest := head[found.end() :]) or not rest[0]:
            return None
        name, width = found[0], 9 - rest[0].bit_length()
        unknown = (1 << 7 * width) - 1
        size, start = int.from_bytes(rest[:width], "big") & unknown, position + len(name) + width
        if name == self.CLUSTER and rest[width:].startswith(self.CHECKSUM):
            self._unsound = self._check(start, size)
        if name in (self.SEGMENT, self.CLUSTER):
            return Element(start, 0 if size in (0, unknown) else start + size)
        # One byte of name is easily met by chance, so ask for a likely size too.
        if size > (8 if name in self.NUMBERS else 2**32):
            return None
        return Element(start + size, start + size, start + size - 1 not in self._unsound)

    def _check(self, start: int, size: int) -> range:
        """The part of a cluster that its checksum puts in doubt."""
        end = start + size
        is_in_place = end == self.size or self.NAMES.match(self.read(end, 4))
        if not is_in_place or size > self.LONGEST_CLUSTER:  # the chain shows where bytes are gone
            return range(0)
        content = self.read(start, size)
        if zlib.crc32(memoryview(content)[6:]) == int.from_bytes(content[2:6], "little"):
            return range(0)
        return range(start + max(content.find(bytes(HEADER)), 0), end)


class Avi(Structure):
    LANDMARK = re.compile(rb"\d\d(dc|db|wb)|idx1")
    PADDING = re.compile(rb"\0*(?=%b)" % LANDMARK.pattern)

    def _element(self, position: int, head: bytes) -> Element | None:
        if len(head) < 8 or not re.fullmatch(rb"[\w ]{4}", head[:4]):
            return None
        end = position + 8 + int.from_bytes(head[4:8], "little")
        if head[:4] == b"RIFF" or (head[:4] == b"LIST" and head[8:12] in (b"movi", b"rec ")):
            is_stated = head[4:8] != b"\xff" * 4  # not if it was written to a pipe
            return Element(position + 12, end if is_stated else 0)
        # A chunk should be padded to an even length. Some recorders do not, and some fill a sector.
        if padding := self.PADDING.match(self.read(end, 516)):
            return Element(end + padding.end(), end)
        return Element(end + ((end - position) % 2 and end < self.size), end)


class Mp4(Structure):
    LANDMARK = re.compile(rb"(?s)....moof....mfhd")

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._sequence: int | None = None

    def _element(self, position: int, head: bytes) -> Element | None:
        if len(head) < 8 or not re.fullmatch(rb"[\w ]{4}", head[4:8]):
            return None
        size = int.from_bytes(head[:4], "big")
        size = int.from_bytes(head[8:16], "big") if size == 1 else size or self.size - position
        if head[4:8] == b"moof":
            last, self._sequence = self._sequence, int.from_bytes(head[20:24], "big")
            self.holes += last is not None and self._sequence > last + 1
        if head[4:8] == b"mfra":  # the index that a finished file ends with
            self._stated_end = position + size
        return Element(position + size, position + size) if size >= 8 else None


class Flv(Structure):
    LANDMARK = re.compile(rb"(?s)[\x08\x09].{7}\0\0\0")

    def _element(self, position: int, head: bytes) -> Element | None:
        if position == 0:
            return Element(13, 13)
        end = position + 15 + int.from_bytes(head[1:4], "big")
        return Element(end, end) if re.match(rb"(?s)[\x08\x09\x12].{7}\0\0\0", head) else None


class Asf(Structure):
    """Windows Media. Only its stated size is checked."""

    FILE_PROPERTIES = re.compile(rb"(?s)\xa1\xdc\xab\x8c\x47\xa9\xcf\x11.{32}(.{8})")

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        found = self.FILE_PROPERTIES.search(self.read(0, BLOCK))
        self.is_short = bool(found and int.from_bytes(found[1], "little") > self.size)
