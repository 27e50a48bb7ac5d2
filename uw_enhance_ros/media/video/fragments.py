"""Reading a damaged fragmented MP4 a fragment at a time. FFmpeg stops at the first hole."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

import av
from av.container import InputContainer

from uw_enhance_ros.media.video.opening import open_container
from uw_enhance_ros.media.video.structure import Mp4

LONGEST_HEADER = 2**20
"""Bytes. A fragmented file's `moov` lists no samples, so it is short."""
LONGEST_FRAGMENT = 2**28
"""Bytes that are read of one: 20 s at 100 Mbit/s."""
ABSOLUTE_OFFSET = re.compile(rb"(?s)tfhd\0..(.)....(.{8})")


class Fragments:
    def __init__(self, file: BinaryIO) -> None:
        self._boxes = Mp4(file)
        head = self._boxes.read(0, LONGEST_HEADER)
        moov = head.find(b"moov") - 4
        self._header = head[: moov + int.from_bytes(head[moov : moov + 4], "big")]
        self.exist = head[4:8] == b"ftyp" and moov > 0 and b"mvex" in self._header[moov:]
        if self.exist:
            self._boxes.is_damaged(self._boxes.size)
        self.are_damaged = self._boxes.holes > 0

    def containers(self) -> Iterator[tuple[int | None, InputContainer]]:
        """Each fragment that opens, as a file of its own, with its number in the sequence."""
        boxes = self._boxes
        start, stop = len(self._header), boxes.landmark(len(self._header))
        if b"mdat" in boxes.read(start, min(stop - start, 64)):  # the header lists a first part
            yield from self._opened(None, boxes.read(0, min(stop, LONGEST_FRAGMENT)))
        while stop < boxes.size:
            start, stop = stop, boxes.landmark(stop + 1)
            fragment = bytearray(boxes.read(start, min(stop - start, LONGEST_FRAGMENT)))
            self._rebase(fragment)
            yield from self._opened(int.from_bytes(fragment[20:24], "big"), self._header + fragment)

    def _rebase(self, fragment: bytearray) -> None:
        """Offsets from the start of the file are made to count from the fragment's new place."""
        moof = bytes(fragment[: int.from_bytes(fragment[:4], "big")])
        for found in ABSOLUTE_OFFSET.finditer(moof):
            if found[1][0] & 1:
                fragment[found.start(2) : found.end(2)] = len(self._header).to_bytes(8, "big")

    def _opened(
        self, number: int | None, data: bytes
    ) -> Iterator[tuple[int | None, InputContainer]]:
        with suppress(av.FFmpegError):
            yield number, open_container(io.BytesIO(data), "mp4")
