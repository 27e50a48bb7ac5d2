"""A video file's packets, with the damaged ones marked."""

from bisect import bisect_left
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer
from av.stream import Disposition

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.grid.area import check_size
from uw_enhance_ros.media.video.fragments import Fragments
from uw_enhance_ros.media.video.opening import open_container
from uw_enhance_ros.media.video.structure import Asf, Avi, Flv, Matroska, Structure
from uw_enhance_ros.media.video.transport import TransportStream

READ_ERRORS = (av.FFmpegError, OSError)
"""A wild offset in a damaged file comes back from Python's `seek`."""
STRUCTURES: dict[str, type[Structure]] = {"matroska": Matroska, "avi": Avi, "flv": Flv, "asf": Asf}
RETRIES = 100
"""Failed reads in a row, after which the rest of the file is given up."""


@dataclass
class Piece:
    packet: Any
    is_damaged: bool = False
    follows_hole: bool = False
    restarts_clock: bool = False
    starts_file: bool = False

    @property
    def is_join(self) -> bool:
        """Whether another recording starts with it."""
        return self.starts_file or (self.restarts_clock and self.packet.is_keyframe)


class Demuxer:
    """Raises FrameError, or one of READ_ERRORS, if the file cannot be opened as video."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.is_holed = self.is_cut = False
        """Known when all has been read. A file that lacks a middle part may be both."""
        self._has_sought = False
        with ExitStack() as stack:
            stack.enter_context(file)
            layout = stack.enter_context(path.open("rb"))
            self._fragments = Fragments(layout)
            self.container = stack.enter_context(self._open(file))
            self.format = self.container.format.name.split(",")[0]
            pictures = self.container.streams.video
            videos = [s for s in pictures if not s.disposition & Disposition.attached_pic]
            if not videos:
                raise FrameError("it has no video track")
            self.video: Any = videos[0]
            if not (codec := self.video.codec_context) or not codec.width:
                raise FrameError("its video is in an unknown format, or has no whole key frame")
            check_size(codec.width, codec.height)
            self._structure = (
                TransportStream(layout, self.video.id)
                if self.format == "mpegts"
                else STRUCTURES.get(self.format, Structure)(layout)
            )
            self._stack = stack.pop_all()

    @property
    def lacks_bytes(self) -> bool:
        """Whether a pause in the video is likelier a hole than a dropout."""
        return self._structure.is_short and self.format != "mpegts"

    @property
    def size(self) -> int:
        return self._structure.size

    @property
    def is_one_file(self) -> bool:
        """Whether its index, if it has one, covers all of it."""
        return not self._fragments.are_damaged and not self._structure.runs_on()

    def seek(self, ticks: int) -> None:
        """Call it before `pieces`. What comes before the video's `ticks` is not checked."""
        self.container.seek(ticks, stream=self.video)
        self._has_sought = True

    def pieces(self) -> Iterator[Piece]:
        return self._from_fragments() if self._fragments.are_damaged else self._from_file()

    def close(self) -> None:
        self._stack.close()

    def _open(self, file: BinaryIO) -> InputContainer:
        try:
            return open_container(file)
        except READ_ERRORS:
            if not self._fragments.exist:
                raise
            self._fragments.are_damaged = True
            for _, container in self._fragments.containers():
                return container
            raise

    def _from_file(self) -> Iterator[Piece]:
        structure, holes, count, position = self._structure, 0, 0, 0
        is_stream = self.format == "mpegts"
        for piece in self._read(self.container):
            packet = piece.packet
            if self._has_sought and not position and packet.pos:
                structure.skip_to(position := packet.pos)
            if packet.stream is not self.video:
                piece.is_damaged |= not is_stream and structure.is_damaged(packet.pos or 0)
                yield piece
                continue
            position = packet.pos or position
            is_marked = piece.is_damaged and not is_stream
            piece.is_damaged = structure.is_damaged(position) or is_marked
            piece.follows_hole |= structure.holes > holes
            if packet.is_keyframe:
                piece.starts_file = count > 0 and structure.starts_again(position)
            elif is_stream:
                piece.follows_hole |= count == 0
            if self.format == "avi" and structure.holes:
                _time_from_index(packet)
            holes, count = structure.holes, count + 1
            yield piece
        structure.is_damaged(structure.size)
        self.is_holed |= structure.holes > 0 and not is_stream  # where a join is one too
        self.is_cut = structure.is_short
        if self.format == "mov":
            lasts = [s.index_entries[-1] for s in self.container.streams if len(s.index_entries)]
            self.is_cut = any(last.pos + last.size > structure.size for last in lasts)
            self.is_holed |= not self._has_sought and count < len(self.video.index_entries)

    def _from_fragments(self) -> Iterator[Piece]:
        self.is_holed, last = True, 0
        for number, container in self._fragments.containers():
            with container:
                follows_hole = number is not None and number > last + 1 and last > 0
                last = number or last
                for piece in self._read(container):
                    piece.packet.stream = self.container.streams[piece.packet.stream_index]
                    if piece.packet.stream is self.video:
                        piece.follows_hole |= follows_hole
                        follows_hole = False
                    yield piece

    def _read(self, container: InputContainer) -> Iterator[Piece]:
        failures, follows_hole = 0, False
        while failures < RETRIES:
            try:
                for packet in container.demux():
                    if packet.size:
                        is_video = packet.stream_index == self.video.index
                        yield Piece(packet, packet.is_corrupt, follows_hole and is_video)
                        failures, follows_hole = 0, follows_hole and not is_video
                return
            except READ_ERRORS:
                failures, follows_hole, self.is_holed = failures + 1, True, True


def _time_from_index(packet: Any) -> None:
    """AVI's packets are timed by counting them, which runs early after a hole."""
    entries = packet.stream.index_entries
    header = (packet.pos or 0) - 8
    place = bisect_left(range(len(entries)), header, key=lambda index: entries[index].pos)
    if place < len(entries) and entries[place].pos == header:
        packet.pts = packet.dts = entries[place].timestamp
