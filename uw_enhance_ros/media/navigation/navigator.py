"""The values at each frame of a recording that is read from start to end."""

from collections.abc import Collection, Sequence
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags.reader import Bag
from uw_enhance_ros.media.bags.timing import LONGEST_DELAY
from uw_enhance_ros.media.navigation.bag_feeds import BagFeeds
from uw_enhance_ros.media.navigation.columns import (
    LOCAL,
    POSITION,
    STANDARD,
    Column,
    Values,
    wrapped,
)
from uw_enhance_ros.media.navigation.photos import photo_values
from uw_enhance_ros.media.navigation.series import REACH, Supply
from uw_enhance_ros.media.navigation.subtitles import subtitle_supplies
from uw_enhance_ros.media.pictures import Pictures
from uw_enhance_ros.media.recording import Frame, Record, Recording

LOOK_AHEAD = REACH + LONGEST_DELAY
"""Nanoseconds of log time, on each side of a frame, in which its samples were recorded."""


class Navigator:
    """Give it a bag's records, and ask about a moment once those `LOOK_AHEAD` later are in."""

    def __init__(
        self, source: Recording, cameras: Collection[str], columns: Sequence[Column] = ()
    ) -> None:
        self._feeds = BagFeeds(source, columns) if isinstance(source, Bag) else None
        if isinstance(source, Pictures) and columns:
            raise MediaError(source.path, f"pictures have no topics, for the column {columns[0]}")
        self.supplies: dict[str, list[Supply]] = {
            camera: self._feeds.supplies(camera)
            if self._feeds
            else subtitle_supplies(
                source.path, source.companions.get(".ass", b""), source.origin or 0, columns
            )
            for camera in cameras
        }
        """For each camera, since a bag may hold two vehicles. The first to have a value wins."""
        given = {name for each in self.supplies.values() for s in each for name in s.columns}
        local = LOCAL if given.intersection(LOCAL) else ()
        self.columns = tuple(dict.fromkeys((*STANDARD, *local, *(c.name for c in columns))))

    def read(self, since: int, until: int) -> None:
        """Take a bag's records between two log times. Nothing else may be reading it."""
        if self._feeds:
            self._feeds.read(since, until)

    def add(self, record: Record) -> None:
        if self._feeds:
            self._feeds.add(record)

    def keep(self, since: int, until: int) -> None:
        """Forget a bag's other samples."""
        for supplies in self.supplies.values() if self._feeds else ():
            for supply in supplies:
                supply.series.keep(since, until)

    def at(self, camera: str, place: int | Path) -> Values:
        """At a time, or at what `place_of` gives for a frame."""
        values = photo_values(place) if isinstance(place, Path) else self._between(camera, place)
        for pair in (POSITION, LOCAL):
            if (pair[0] in values) != (pair[1] in values):
                values = {name: value for name, value in values.items() if name not in pair}
        return {n: v if isinstance(v, str) else wrapped(n, v) for n, v in values.items()}

    def _between(self, camera: str, time: int) -> Values:
        values: Values = {}
        for _, columns, series in self.supplies[camera]:
            if missing := [name for name in columns if name not in values]:
                found = series.at(time)
                values.update((name, found[name]) for name in missing if name in found)
        return values


def place_of(frame: Frame) -> int | Path:
    """Its file, or its time. That runs on when a bag's clock is set back, as samples' do not."""
    if isinstance(frame.origin, Path):
        return frame.origin
    if frame.logged is not None and abs(frame.time - frame.logged) > LONGEST_DELAY:
        return frame.logged
    return frame.time
