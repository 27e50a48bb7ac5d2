"""What to play of a recording, and when."""

from collections.abc import Iterable, Iterator

from uw_enhance_ros.media.bags.types import CAMERA_INFO
from uw_enhance_ros.media.recording import Frame, Record

EARLY = 5 * 10**8
"""Nanoseconds by which a message may go out early, rather than hold up frames that were taken
before it and logged after it. A tether's bursts are shorter."""


def after(items: Iterable[Record | Frame], seconds: float) -> Iterator[Record | Frame]:
    """The items from `seconds` on, led by the calibration and transforms that still hold then."""
    items, start = iter(items), None
    standing: dict[str | bytes, Record] = {}
    for item in items:
        start = item.time + round(seconds * 1e9) if start is None else start
        if item.time >= start:
            yield from (record._replace(time=item.time) for record in standing.values())
            yield item
            break
        if isinstance(item, Record) and item.topic.type == CAMERA_INFO:
            standing[item.topic.name] = item
        elif isinstance(item, Record) and item.topic.name.endswith("tf_static"):
            standing[item.data] = item
    yield from items


def scheduled(
    items: Iterable[Record | Frame], has_frames: bool
) -> Iterator[tuple[int, Record | Frame]]:
    """Each item after its moment, in nanoseconds that never go back. Frames keep the spacing at
    which they were taken, and messages that at which they were logged, as far as frames allow.
    """
    moment = delay = 0
    for item in items:
        if isinstance(item, Frame):
            delay = 0 if item.logged is None else item.logged - item.time
            moment = max(moment, item.time)
        else:
            moment = max(moment, item.time - delay - EARLY * has_frames)
        yield moment, item
