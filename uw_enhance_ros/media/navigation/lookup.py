"""The values at single frames, reading only the part of a bag around each."""

from collections.abc import Sequence

from uw_enhance_ros.media.bags.reader import Bag
from uw_enhance_ros.media.navigation.columns import Column, Values
from uw_enhance_ros.media.navigation.navigator import LOOK_AHEAD, Navigator, place_of
from uw_enhance_ros.media.recording import Frame, Recording


class Lookup:
    """Frames may come in any order. In order of time, no part of a bag is read twice."""

    def __init__(self, source: Recording, columns: Sequence[Column] = ()) -> None:
        self._source = source
        cameras = list(source.image_topics) if isinstance(source, Bag) else source.cameras
        self._navigator = Navigator(source, cameras, columns)
        self._held = range(0)
        """The log times that the navigator has been given."""

    def at(self, frame: Frame) -> Values:
        place, navigator = place_of(frame), self._navigator
        if isinstance(self._source, Bag) and isinstance(place, int) and navigator.topics:
            since, until = max(place - LOOK_AHEAD, 0), place + LOOK_AHEAD
            if since not in self._held or until not in self._held:
                start = self._held.stop if since in self._held else since
                self._held = range(since, until + LOOK_AHEAD * (since in self._held) + 1)
                navigator.keep(since, self._held.stop)
                for record in self._source.records(navigator.topics, start):
                    if record.time >= self._held.stop:
                        break
                    navigator.add(record)
        return navigator.at(frame.camera, place)
