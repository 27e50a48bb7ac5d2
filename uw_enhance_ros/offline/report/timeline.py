"""What the report remembers of one camera. Points and pictures are thinned as it goes on."""

import math
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from uw_enhance_ros.offline.report import pictures
from uw_enhance_ros.offline.report.moments import Moment
from uw_enhance_ros.offline.report.stretches import SHORTEST_GAP, Stretches
from uw_enhance_ros.offline.report.thinning import Thinned
from uw_enhance_ros.offline.report.track import Track
from uw_enhance_ros.offline.sinks import Enhanced

MOST_POINTS = 1200
"""Up to two for each pixel of a chart's width."""
THUMBNAIL_SECONDS = 0.5
COMPARED_SECONDS = 2.0
"""Between pictures, until they are thinned."""
ALBUM_BYTES, MOST_STRETCHES, MOST_COMPARED = 6_000_000, 240, 8
"""Shared among the cameras. At their largest and in base 64 they come to 8, 5.1 and 2.6 MB."""
VALUES_BYTES = 4000
"""What a thumbnail counts as at least, so that black ones are not without number."""


class Compared(NamedTuple):
    moment: Moment
    raw: bytes
    enhanced: bytes


class Timeline:
    """`see` each frame as it passes, and `settle` it once its navigation is known."""

    def __init__(self, stills: bool, cameras: int) -> None:
        self.stills = stills
        self.frames = self.usable = 0
        self.before = self.after = 0.0
        """Seconds for which the recorder ran before the first frame, and after the last."""
        self.points: list[Moment] = []
        """The murkiest frame of each run of frames, so that no dip is lost."""
        self.stretches = Stretches(stills, max(MOST_STRETCHES // cameras, 2))
        self.track = Track()
        self.album = Thinned[Moment](THUMBNAIL_SECONDS, ALBUM_BYTES / cameras)
        self._compared = Thinned[Compared](
            1 if stills else COMPARED_SECONDS, max(MOST_COMPARED // cameras, 2)
        )
        self._opening: list[Compared] = []
        self._frames_a_point = 1
        self._standing: deque[Moment] = deque()
        """The frames since the picture last moved, while their verdicts may still change."""
        self._pictured: dict[str, float] = {}
        """Where each cause last had a thumbnail, so that a new stretch starts with one."""
        self._latest: tuple[Moment, Enhanced] | None = None
        """It gets a thumbnail if a gap follows."""

    @property
    def compared(self) -> list[Compared]:
        """Of usable frames, since each stretch has its picture; or else of the first."""
        return self._compared.items or self._opening

    def see(self, moment: Moment, enhanced: Enhanced) -> None:
        if not self.stills:
            self._follow(moment)
        frame, place, problem = enhanced.frame, moment.place, moment.quality.problem
        if place >= self.album.due:
            _picture(moment, enhanced)
            self.album.add(place, moment, max(len(moment.thumbnail), VALUES_BYTES))
        if problem and place - self._pictured.get(problem, -math.inf) >= THUMBNAIL_SECONDS:
            self._pictured[problem] = place
            _picture(moment, enhanced)
        if self._latest and not self.stills and place - self._latest[0].place >= SHORTEST_GAP:
            _picture(*self._latest)
        self._latest = moment, enhanced
        if not self.compared or (not problem and place >= self._compared.due):
            both = (frame.picture, enhanced.result.image)
            pair = Compared(moment, *(pictures.jpeg(p, frame, pictures.COMPARED) for p in both))
            if problem:
                self._opening = [pair]
            else:
                self._compared.add(place, pair)

    def settle(self, moment: Moment) -> None:
        if self._standing and self._standing[0] is moment:
            self._standing.popleft()
        self.stretches.add(moment, self.before)
        if self.stills and moment.place >= self.track.due:
            self.track.add(moment.place, moment.values)
        self._plot(replace(moment, thumbnail=b"") if moment.thumbnail else moment)
        self.frames += 1
        self.usable += moment.quality.usable

    def finish(self) -> None:
        if self._latest:
            _picture(*self._latest)
        self.stretches.finish(self.after)
        for stretch in self.stretches.listed:
            self.track.locate(stretch)

    def _follow(self, moment: Moment) -> None:
        """The gate knows a freeze only once it has lasted; the report dates it from its start."""
        if self._latest:
            self.stretches.expect(moment.seconds - self._latest[0].seconds)
        if not moment.quality.standing:
            self._standing.clear()
        self._standing.append(moment)
        while moment.quality.problem == "frozen" and self._standing:
            earlier = self._standing.pop()
            earlier.quality = replace(earlier.quality, problem="frozen")

    def _plot(self, point: Moment) -> None:
        if self.frames % self._frames_a_point:
            self.points[-1] = min(self.points[-1], point, key=lambda m: m.murk)
            return
        if len(self.points) == MOST_POINTS:
            pairs = zip(self.points[::2], self.points[1::2], strict=True)
            self.points = [min(pair, key=lambda m: m.murk) for pair in pairs]
            self._frames_a_point *= 2
        self.points.append(point)


def _picture(moment: Moment, enhanced: Enhanced) -> None:
    if not moment.thumbnail:
        moment.thumbnail = pictures.jpeg(enhanced.result.image, enhanced.frame, pictures.THUMBNAIL)
