"""Finding the holes in an MPEG transport stream. FFmpeg's mark for one is often lost or early."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from uw_enhance_ros.media.video.structure import BLOCK, Structure

SYNC, PACKET = ord("G"), 188
STRIDES = (PACKET, 192, 204)
"""AVCHD adds 4 bytes to each packet, and DVB 16."""
FIRST_TABLE = b"G\x40\x00\x10"
"""The header of a program table whose count is 0."""


class TransportStream(Structure):
    """Each track counts its packets. The elements are the video's frames, of many packets each."""

    def __init__(self, file: BinaryIO, video_id: int) -> None:
        super().__init__(file)
        self._video_id = video_id
        head = self.read(0, BLOCK)
        self._stride = max(STRIDES, key=lambda stride: len(_run(stride).findall(head)))
        self.LANDMARK = _run(self._stride)

    def is_damaged(self, position: int) -> bool:
        return super().is_damaged(position + self._stride - PACKET)  # FFmpeg counts those bytes

    def starts_again(self, position: int) -> bool:
        start = max(position - 4 * self._stride, 0)
        packets = self.read(start, position + self._stride - PACKET + 4 - start)
        return not packets[-1] & 15 and FIRST_TABLE in packets

    def _walk(self, position: int) -> Iterator[tuple[range, bool]]:
        stride, position = self._stride, self.landmark(position)
        start, is_whole, counts = 0, True, _Counts()
        while position < self.size:
            data = self.read(position, BLOCK // stride * stride) + bytes(stride - PACKET)
            rows = np.frombuffer(data, np.uint8, len(data) // stride * stride).reshape(-1, stride)
            in_step = int(np.append(rows[:, 0] == SYNC, False).argmin())
            ids = (rows[:in_step, 1] & 31).astype(int) << 8 | rows[:in_step, 2]
            places = np.flatnonzero((ids == self._video_id) & (rows[:in_step, 3] & 0x10 > 0))
            heads = rows[places, :6].astype(int)
            starts = heads[:, 1] & 0x40 > 0
            breaks = counts.breaks(heads, starts)
            for index in np.flatnonzero(starts | breaks):
                is_whole &= not breaks[index]
                if starts[index]:
                    end = position + int(places[index]) * stride
                    yield range(start, end), is_whole
                    start, is_whole = end, True
            position += in_step * stride
            if position < self.size and (in_step < len(rows) or not in_step):
                position, is_whole = self.landmark(position + 1), False
                self.is_short = position == self.size
        yield range(start, self.size), is_whole


class _Counts:
    """Follows the video's packet count, unless the recorder leaves it at 0 or restarts it with
    each frame. The steps from one frame to the next show which.
    """

    def __init__(self) -> None:
        self._last: int | None = None
        self._trust = 0

    def breaks(self, heads: np.ndarray, starts: np.ndarray) -> np.ndarray:
        """For N×6 first bytes of packets, whether each is marked bad or comes after lost ones."""
        counts = heads[:, 3]
        steps = np.diff(counts, prepend=counts[:1] - 1 if self._last is None else self._last) & 15
        self._last = counts[-1] if len(counts) else self._last
        self._trust += int(np.where(steps[starts] == 1, 1, -1).sum())
        is_announced = (counts & 0x20 > 0) & (heads[:, 4] > 0) & (heads[:, 5] & 0x80 > 0)
        return (heads[:, 1] & 0x80 > 0) | ((steps != 1) & ~is_announced & (self._trust >= 0))


def _run(stride: int) -> re.Pattern[bytes]:
    return re.compile(rb"(?s)G(?:.{%d}G){3}" % (stride - 1))
