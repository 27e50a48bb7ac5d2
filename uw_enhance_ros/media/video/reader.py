"""A video file as a recording."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timezone
from pathlib import Path

import av

from uw_enhance_ros.errors import FrameError, MediaError
from uw_enhance_ros.media.recording import Item, ReadOptions, Recording
from uw_enhance_ros.media.video.clock import Timeline
from uw_enhance_ros.media.video.decoder import Decoded, Decoder
from uw_enhance_ros.media.video.demuxer import READ_ERRORS, Demuxer, Piece
from uw_enhance_ros.media.video.frame_maker import FrameMaker, Place

THREADS = min(max((os.cpu_count() or 1) // 2, 1), 8)
"""Enhancing and encoding need the other cores. The frames do not depend on this number."""
COMPANIONS = (".ass", ".srt")
"""Cockpit and QGroundControl write a dive's telemetry as subtitles beside its video."""


class Video(Recording):
    """Its items are Frames, and the packets of its other tracks, all on one timeline from 0."""

    def __init__(self, path: Path, options: ReadOptions | None = None) -> None:
        super().__init__(path, options)
        self._open()
        self._is_fresh = True
        self.created = self._creation_time()
        """When it starts, if it says."""
        self.origin = round(self.created.timestamp() * 1e6) * 1000 if self.created else 0
        for file in sorted(path.parent.glob(f"{glob.escape(path.stem)}.???")):
            if file.suffix.lower() in COMPANIONS:
                try:
                    self.companions[file.suffix.lower()] = file.read_bytes()
                except OSError as error:
                    self.lose(f"{file.name} cannot be read: {error.strerror}")

    def frame_count(self, cameras: Collection[str]) -> int | None:
        if self._demuxer.format != "mov":
            return self.stream.frames or None
        return sum(not entry.is_discard for entry in self.stream.index_entries) or None

    def items(self, cameras: Collection[str]) -> Iterator[Item]:
        if not self._is_fresh:
            self.close()
            self._open()
        self._is_fresh = False
        demuxer, timeline = self._demuxer, Timeline(self.container, self.stream)
        is_avi = demuxer.format == "avi"  # whose frames are timed by when they come out
        decoder: Decoder[Place] = Decoder(self.stream.codec_context, 1 if is_avi else THREADS)
        frames = FrameMaker(self.stream, self.created, timeline.start, by_order=is_avi)
        has_bad_sound = has_restarted = is_joined = False
        try:
            for piece in self._judged(timeline.continued(demuxer.pieces()), decoder):
                has_restarted |= piece.restarts_clock
                if piece.packet.stream is self.stream:
                    is_joined |= piece.is_join
                    frames.expect(piece.packet)
                    yield from frames.of(self._decode(piece, decoder))
                    continue
                has_bad_sound |= piece.is_damaged
                if not piece.is_damaged or demuxer.format == "mpegts":  # which marks joins too
                    yield piece.packet
            yield from frames.of(decoder.flush())
        except (*READ_ERRORS, FrameError) as error:
            self.lose(f"reading stopped at frame {frames.number}: {error}")
        if demuxer.is_cut:
            self.lose("the file is cut off, or a part of it is missing")
        if frames.first_break is not None:
            self.lose(
                f"frames are damaged or missing in {decoder.breaks} "
                f"place{'s' * (decoder.breaks > 1)}, first at {frames.first_break:.2f} s; "
                "the frames built on them were left out too"
            )
        elif decoder.breaks:
            self.lose(f"the frames after {frames.seconds:.2f} s are damaged, and were left out")
        elif not demuxer.is_cut and (demuxer.is_holed or (has_bad_sound and not is_joined)):
            self.lose("the file is damaged, and a part of it could not be read")
        if has_restarted:
            self.remark("its clock restarts; the timeline was continued")
        if frames.was_wide:
            self.remark("its HDR or BT.2020 colours were converted to BT.709")
        if decoder.deinterlacer.used:
            self.remark("it is interlaced, and was deinterlaced")

    def close(self) -> None:
        self._demuxer.close()

    def _open(self) -> None:
        try:
            self._demuxer = Demuxer(self.path, self.open_file(self.path))
        except READ_ERRORS as error:
            cause = f"it cannot be opened as a video, a bag or a picture ({error.strerror})"
            raise MediaError(self.path, cause) from None
        except FrameError as error:
            raise MediaError(self.path, error) from None
        self.container, self.stream = self._demuxer.container, self._demuxer.video

    def _creation_time(self) -> datetime | None:
        try:
            created = datetime.fromisoformat(self.container.metadata["creation_time"].rstrip("Z"))
        except (KeyError, ValueError):
            return None
        created = created.replace(tzinfo=created.tzinfo or self.options.time_zone or timezone.utc)
        return created if created.timestamp() > 0 else None

    def _judged(self, pieces: Iterable[Piece], decoder: Decoder[Place]) -> Iterator[Piece]:
        """The same pieces, the video's one late: what follows one tells if it is whole."""
        last = None
        for piece in pieces:
            packet = piece.packet
            if packet.stream is not self.stream:
                yield piece
                continue
            if last:
                if piece.is_join and self._demuxer.format == "mpegts":  # which breaks its count
                    last.is_damaged = last.follows_hole = False
                elif decoder.is_malformed(packet) or _is_wiped(piece, last):
                    last.is_damaged = True  # the damage may start in it
                yield last
            last = piece
        if last:
            yield last

    def _decode(self, piece: Piece, decoder: Decoder[Place]) -> Iterator[Decoded]:
        packet = piece.packet
        if packet.has_sidedata("new_extradata"):
            decoder.describe(bytes(packet.get_sidedata("new_extradata")))
        if piece.is_damaged or piece.follows_hole:
            yield from decoder.interrupt()
        elif piece.is_join:
            yield from decoder.flush()
        if piece.is_damaged:
            return
        place, time = Place(packet.pts, packet.dts, not packet.is_discard), None
        if self._demuxer.lacks_bytes and packet.pts is not None:
            time = round(packet.pts * packet.time_base * 10**9)
        if packet.is_discard:  # or the decoder would hide its frame, and any damage in it
            packet, is_key = av.Packet(bytes(packet)), packet.is_keyframe
            packet.is_keyframe = is_key
        yield from decoder.decode(packet, place, time)


def _is_wiped(piece: Piece, before: Piece) -> bool:
    """Whether a run of zeros spans the two. Uncompressed black is zeros too, but is a key frame."""
    return (
        not piece.packet.is_keyframe
        and not any(memoryview(piece.packet)[:8])
        and not memoryview(before.packet)[-1]
    )
