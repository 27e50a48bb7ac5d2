"""The values at single frames, reading only the part of a bag around each."""

from collections.abc import Sequence

from uw_enhance_ros.media.bags.reader import Bag
from uw_enhance_ros.media.navigation.columns import Column, Values
from uw_enhance_ros.media.navigation.navigator import LOOK_AHEAD, Navigator, place_of
from uw_enhance_ros.media.recording import Frame, Recording


class Lookup:
    """Frames may come in any order. In order of time, no part of a bag is read twice."""

    def __init__(self, source: Recording, columns: Sequence[Column] = ()) -> None:
        cameras = list(source.image_topics) if isinstance(source, Bag) else source.cameras
        self._navigator = Navigator(source, cameras, columns)
        self._held = range(0)
        """The log times that the navigator has been given."""

    def at(self, frame: Frame) -> Values:
        place, navigator, held = place_of(frame), self._navigator, self._held
        if isinstance(place, int):
            since, until = place - LOOK_AHEAD, place + LOOK_AHEAD
            if since not in held or until not in held:
                is_next = since in held  # then more are likely to follow
                self._held = range(since, until + LOOK_AHEAD * is_next + 1)
                navigator.keep(since, self._held.stop)
                navigator.read(held.stop if is_next else since, self._held.stop)
        return navigator.at(frame.camera, place)
