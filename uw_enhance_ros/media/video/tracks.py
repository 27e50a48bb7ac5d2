"""Carrying a video's other tracks into the output: copied, converted, or reported."""

import io
from fractions import Fraction
from typing import Any

import av
from av.stream import Disposition

from uw_enhance_ros.media.kinds import CONTAINERS
from uw_enhance_ros.media.video.reader import Video
from uw_enhance_ros.media.video.seeking import shown_at

AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
AAC_BITS = 96_000
"""A second, for each channel: more than a commentary needs."""
SOUND_GAP = 0.1
"""Seconds. Sound that is less out of step than this is run on, since containers round its times."""


class Tracks:
    def __init__(self, source: Video, output: Any, suffix: str) -> None:
        self._source, self._output = source, output
        self._tracks: dict[int, _Copied] = {}
        track: Any
        for track in source.container.streams:
            kind = _describe(track)
            if track is source.stream or _is_bookkeeping(track):
                continue
            if track.type != "video" and _can_hold(output.format.name, track):
                self._tracks[track.index] = _Copied(output.add_stream_from_template(track), track)
            elif track.type == "audio" and track.codec_context and track.codec_context.sample_rate:
                self._tracks[track.index] = _Converted(output, track)
                source.remark(f"its {kind} was converted to AAC, since {suffix} cannot hold it")
            elif track.disposition & Disposition.attached_pic:
                source.remark("its thumbnail was not copied")
            elif track.type == "video":
                source.lose("it has several video tracks, and only the first was enhanced")
            else:
                fitting = [s for s, name in CONTAINERS.items() if _can_hold(name, track)]
                advice = f"; {fitting[0]} can hold it" if fitting else ""
                source.lose(f"its {kind} was not copied{advice}")

    def add(self, packet: Any) -> None:
        if skipped := round(self._source.skipped / packet.time_base):
            packet.pts = packet.dts = shown_at(packet) - skipped
        if (track := self._tracks.get(packet.stream_index)) and not (skipped and packet.pts < 0):
            try:
                self._output.mux(track.packets(packet))
            except (av.InvalidDataError, av.ArgumentError, av.PatchWelcomeError):
                self._source.lose(f"damaged parts of its {track.kind} were left out")

    def finish(self) -> None:
        for track in self._tracks.values():
            self._output.mux(track.rest())


class _Copied:
    def __init__(self, stream: Any, track: Any) -> None:
        self.kind, self._stream = _describe(track), stream
        stream.metadata.update(track.metadata)
        stream.disposition = track.disposition.value
        self._last: int | None = None

    def packets(self, packet: Any) -> list[Any]:
        if _is_trimmed(packet):
            return []
        time = packet.dts if packet.dts is not None else packet.pts
        if self._last is not None and (time is None or time <= self._last):
            time = self._last + max(round(1 / (1000 * packet.time_base)), 1)  # Matroska's tick
        packet.pts = packet.dts = self._last = time or 0
        packet.stream = self._stream
        return [packet]

    def rest(self) -> list[Any]:
        return []


class _Converted(_Copied):
    def __init__(self, output: Any, track: Any) -> None:
        self._decoder = track.codec_context
        rate, channels = self._decoder.sample_rate, self._decoder.channels
        self._rate = rate if rate in AAC_RATES else 48000
        self._layout = {1: "mono", 4: "4.0", 6: "5.1", 8: "7.1"}.get(channels, "stereo")
        super().__init__(output.add_stream("aac", self._rate, layout=self._layout), track)
        encoder = self._stream.codec_context
        encoder.bit_rate = min(AAC_BITS, 4 * self._rate) * encoder.channels
        encoder.time_base = Fraction(1, self._rate)
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}

    def packets(self, packet: Any) -> list[Any]:
        encoded = []
        for frame in self._decoder.decode(packet):
            stated = None if frame.pts is None else round(frame.pts * packet.time_base * self._rate)
            if self._last is None or (stated or 0) > self._last + SOUND_GAP * self._rate:
                self._last = stated or 0
            encoded += self._encode(frame)
        return encoded

    def rest(self) -> list[Any]:
        frames = self._decoder.decode(None) if self._last is not None else []
        return [
            packet for frame in frames for packet in self._encode(frame)
        ] + self._stream.encode()

    def _encode(self, frame: av.AudioFrame) -> list[Any]:
        kind = frame.format.name, frame.layout.name, frame.sample_rate
        if kind not in self._resamplers:
            self._resamplers[kind] = av.AudioResampler("fltp", self._layout, self._rate)
        frame.pts, frame.time_base, encoded = None, Fraction(1, frame.sample_rate), []
        for part in self._resamplers[kind].resample(frame):
            part.pts, part.time_base = self._last, Fraction(1, self._rate)
            self._last = (self._last or 0) + part.samples
            encoded += self._stream.encode(part)
        return encoded


def _can_hold(format_name: str, track: Any) -> bool:
    """By trying: FFmpeg's table of what goes where is wrong both ways."""
    try:
        with av.open(io.BytesIO(), "w", format_name) as trial:
            trial.add_stream_from_template(track)
            trial.start_encoding()
    except (av.FFmpegError, ValueError):
        return False
    return True


def _is_trimmed(packet: Any) -> bool:
    """Whether an edit list cuts it out. The last one before the start primes the decoder."""
    return packet.is_discard and not -2 * (packet.duration or 0) < (packet.pts or 0) < 0


def _is_bookkeeping(track: Any) -> bool:
    """Timecode and chapter tracks are written anew. GoPro's SOS locates the original's bytes."""
    handler = track.metadata.get("handler_name", "")
    is_chapters = handler == "SubtitleHandler" or "Text" in handler
    return track.type == "data" and (
        "timecode" in track.metadata
        or "GoPro SOS" in handler
        or (is_chapters and bool(track.container.chapters()))
    )


def _describe(track: Any) -> str:
    if track.type == "attachment":
        return f"attachment ({track.name})"
    if track.type == "data":
        handler = track.metadata.get("handler_name", "").encode(errors="replace").decode()
        return f"data track ({handler.strip() or track.name})"
    return f"{track.name if track.codec_context else 'unknown'} {track.type} track"
