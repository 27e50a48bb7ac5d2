"""A bag as a recording: its cameras decoded, among its other messages."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from uw_enhance_ros.errors import FrameError, MediaError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.cameras import OUR_TOPICS, is_depth, transports
from uw_enhance_ros.media.bags.decoding import CameraDecoder, stamp_and_frame_id
from uw_enhance_ros.media.bags.files import BagFiles, unpacked
from uw_enhance_ros.media.bags.sqlite_file import with_logs
from uw_enhance_ros.media.bags.storage import Extra, Hole
from uw_enhance_ros.media.bags.timing import FrameClock
from uw_enhance_ros.media.recording import FOREVER, Frame, ReadOptions, Record, Recording, Topic

SAMPLES = 16
"""Frames that are looked at beforehand for the depth of 16-bit data."""
FIRST_LEAD = 10**9
"""Nanoseconds before a span in which a key frame is first looked for: most cameras' interval."""
LATCHED = re.compile(r"durability: (1|transient_local)\b")


class Bag(Recording):
    """Its items are Records, each camera's followed by its Frame. A span is of log times."""

    def __init__(
        self, path: Path, options: ReadOptions | None = None, joined: Sequence[Path] = ()
    ) -> None:
        super().__init__(path, options)
        with ExitStack() as cleanup:
            files = self._files = BagFiles([path, *joined], self, cleanup)
            self.path, self.files = files.parts[0], files.files
            self.counts, self.custom_data = files.counts, files.custom_data
            self._transports = transports(self.counts)
            self.image_topics = {t.name: t for group in self._transports.values() for t in group}
            self.cameras = [
                best.name for best, *_ in self._transports.values() if self._is_camera(best.name)
            ]
            self.origin, self._first_logged = self._first_frame_times()
            self._cleanup = cleanup.pop_all()

    def choose(self, names: Collection[str]) -> list[str]:
        """The named image topics, or with none named every camera, from its best transport."""
        known = {base.lstrip("/"): group[0].name for base, group in self._transports.items()}
        known |= {name.lstrip("/"): name for name in self.image_topics}
        if missing := [name for name in names if name.lstrip("/") not in known]:
            raise MediaError(self.path, f"{missing[0]} is not an image topic; {self.describe()}")
        if names:
            return list(dict.fromkeys(known[name.lstrip("/")] for name in names))
        if not self.cameras:
            causes = "; ".join([self.describe(), *self.losses])
            raise MediaError(self.path, f"it has no camera topic; {causes}")
        for best, *others in self._transports.values():
            if others and best.name in self.cameras:
                same = ", ".join(topic.name for topic in others)
                self.remark(f"{best.name} is used; the same camera is on {same}")
        return self.cameras

    def content_files(self) -> list[Path]:
        return with_logs(self.files)

    def describe(self) -> str:
        listed = ", ".join(f"{topic.name} ({topic.type})" for topic in self.counts)
        return f"its topics are {listed}" if listed else "it has no topics"

    def frame_count(self, cameras: Collection[str]) -> int:
        return self._share_in_span(sum(self.counts[self.image_topics[name]] for name in cameras))

    def length(self) -> int:
        return self._files.end + 1 - self._first_logged

    def items(
        self, cameras: Collection[str], names: Collection[str] | None = None
    ) -> Iterator[Record | Frame]:
        """`names` limits the topics that are read at all."""
        start = self.span.start and self._first_logged + self.span.start
        decoders = {self.image_topics[name]: self._decoder(name, start) for name in cameras}
        leads = {topic: self._lead_in(topic, start) for topic in decoders}
        if start and names is None:
            yield from self._latched(start)
        for item in self._files.records(names, min(leads.values(), default=start)):
            if isinstance(item, Hole):
                for decoder in decoders.values():
                    yield from decoder.interrupt()
                continue
            if self.span.end < FOREVER and item.time - self._first_logged >= self.span.end:
                break
            if item.topic in decoders and item.time >= leads[item.topic]:
                # With the packets that lead up to the span, or its raw video could not be played.
                yield item if item.time >= start else item._replace(time=start)
                yield from decoders[item.topic].frames(item)
            elif item.time >= start:
                yield item
        for topic, decoder in decoders.items():
            yield from decoder.flush()
            decoder.report(self, self.counts[topic] if self.span.is_whole else 0)

    def frames(self, cameras: Collection[str]) -> Iterator[Frame]:
        return (item for item in self.items(cameras, cameras) if isinstance(item, Frame))

    def records(self, names: Collection[str] | None = None, since: int = 0) -> Iterator[Record]:
        """Those logged from `since` on, whatever the span."""
        return (item for item in self._files.records(names, since) if isinstance(item, Record))

    def extras(self) -> Iterator[Extra]:
        return self._files.extras()

    def close(self) -> None:
        self._cleanup.close()

    def _first_frame_times(self) -> tuple[int | None, int]:
        """When it was taken, and when it was logged."""
        for record in self.records(self.cameras or self.image_topics):
            if record.topic == self.image_topics[record.topic.name]:
                with suppress(FrameError):
                    stamp, _ = stamp_and_frame_id(record, types.parse(record))
                    return FrameClock()(stamp, record.time), record.time
        return None, 0

    def _lead_in(self, topic: Topic, start: int) -> int:
        """The log time to decode from, for the frame at `start` to be whole."""
        if topic.type not in types.PACKETS:
            return start
        lead = FIRST_LEAD
        while (since := start - lead) > self._first_logged:
            decoder, is_silent = CameraDecoder(topic, 0), True
            for record in self._between([topic.name], since, start):
                is_silent = False
                if any(decoder.frames(record)):
                    return since
            if is_silent and lead > FIRST_LEAD:  # video resumes at a key frame after so long a gap
                return since
            lead *= 4
        return 0

    def _latched(self, start: int) -> Iterator[Record]:
        """What was sent once, before `start`, and still holds then."""
        names = [
            topic.name
            for topic in self.counts
            if topic.name.endswith("tf_static") or LATCHED.search(topic.metadata.get(types.QOS, ""))
        ]
        standing = {
            record.data if record.topic.name.endswith("tf_static") else record.topic: record
            for record in (self._between(names, 0, start) if names else ())
        }
        return (record._replace(time=start) for record in standing.values())

    def _between(self, names: Collection[str], since: int, until: int) -> Iterator[Record]:
        return takewhile(lambda record: record.time < until, self.records(names, since))

    def _decoder(self, name: str, start: int) -> CameraDecoder:
        decoder = CameraDecoder(self.image_topics[name], self.options.bit_depth or 0, start)
        if decoder.topic.type not in types.PACKETS:
            decoder.images.preview(self._samples(name))
        return decoder

    def _samples(self, name: str) -> Iterator[Any]:
        """The topic's first message, then others from all through the bag."""
        storages = list(self._files.storages.values())
        for part in range(SAMPLES):
            place, share = divmod(part * len(storages), SAMPLES)
            start, end = storages[place].start, storages[place].end
            since = start + (end - start) * share // SAMPLES if share else 0
            items = (unpacked(i) for s in storages[place:] for i in s.records([name], since))
            for item in items:
                if isinstance(item, Record) and item.topic == self.image_topics[name]:
                    with suppress(FrameError):
                        yield types.parse(item)
                    break

    def _is_camera(self, name: str) -> bool:
        """Neither our own output nor a depth image."""
        return not OUR_TOPICS.search(name) and not is_depth(next(self._samples(name), None))
