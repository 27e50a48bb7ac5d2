"""One camera's part of the page."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import starmap
from typing import Any

from uw_enhance_ros.media.navigation.columns import Values
from uw_enhance_ros.media.navigation.series import Supply
from uw_enhance_ros.offline.report import wording
from uw_enhance_ros.offline.report.charts import Axis, charts
from uw_enhance_ros.offline.report.clock import utc
from uw_enhance_ros.offline.report.moments import Moment
from uw_enhance_ros.offline.report.rendering import jpeg_url
from uw_enhance_ros.offline.report.stretches import NO_VIDEO, Stretch
from uw_enhance_ros.offline.report.summary import CameraSummary
from uw_enhance_ros.offline.report.timeline import Timeline
from uw_enhance_ros.offline.report.track_map import TrackMap

MOST_OUTLINED = 50
"""An outline keeps one bad frame in an hour in sight, but many would cover the usable time."""
MOST_UNFILMED = 400
"""Moments with no video that can be pointed at: one for every other pixel of a chart."""


class Section:
    def __init__(
        self,
        camera: str,
        timeline: Timeline,
        supplies: Sequence[Supply],
        axis: Axis,
        min_visibility: float,
    ) -> None:
        self.timeline, self.stretches, self._axis = timeline, timeline.stretches.listed, axis
        self.summary = _summary(camera, timeline)
        self.charts = list(charts(timeline, axis, min_visibility)) if timeline.frames else []
        self.map = TrackMap(timeline)
        spans, gaps = timeline.stretches.spans, timeline.stretches.gaps
        self.bands = {
            "unusable": axis.bands(spans),
            "gap": axis.bands(gaps if timeline.frames else [axis.whole]),
        }
        self.is_outlined = len(spans) <= MOST_OUTLINED
        self.sources = [
            (name, ", ".join(dict.fromkeys(wording.NAMES.get(c, c) for c in columns)))
            for name, columns, _ in supplies
        ]
        """Where its navigation was looked for, and what each place gives."""

    def title(self, moment: Moment) -> str:
        return moment.name if self.timeline.stills else self._axis.label(moment.place)

    def span(self, stretch: Stretch) -> str:
        if self.timeline.stills:
            return " to ".join(dict.fromkeys((stretch.first.name, stretch.last.name)))
        return f"{self._axis.label(stretch.start)} to {self._axis.label(stretch.end)}"

    def utc_span(self, stretch: Stretch) -> str:
        start, end = map(utc, (stretch.first.time, stretch.last.time))
        if not self.timeline.stills:
            start, end = map(utc, stretch.times)
        return " to ".join(dict.fromkeys(t[11:19] for t in (start, end) if t))

    def picture_note(self, stretch: Stretch) -> str:
        """Where there is no video, the picture is of another time."""
        moment = stretch.picture
        if moment is None or moment is not stretch.pictures.get(NO_VIDEO):
            return ""
        return "before the gap" if moment.place < stretch.end - 1e-3 else "after the gap"

    def pointed(self) -> dict[str, Any]:
        """What the page's script shows for a moment or a stretch that is pointed at."""
        stretches = []
        for stretch in self.stretches:
            shown = self._shown(stretch.picture or stretch.first)
            if note := self.picture_note(stretch):
                shown = self._unfilmed(stretch.start, stretch.start_values)
                shown["title"] = f"{self.span(stretch)} (picture from {note})"
            spans = [[*map(self._axis.x, span)] for span in stretch.spans]
            stretches.append(shown | {"spans": spans})
        timeline = self.timeline
        filmed = [self._shown(m) | {"picture": jpeg_url(m.thumbnail)} for m in timeline.album.items]
        unfilmed = timeline.track.within(timeline.stretches.gaps, MOST_UNFILMED)
        return {"moments": [*filmed, *starmap(self._unfilmed, unfilmed)], "stretches": stretches}

    def _unfilmed(self, place: float, values: Values) -> dict[str, Any]:
        return {
            "x": self._axis.x(place),
            "title": self._axis.label(place),
            "problem": NO_VIDEO,
            "values": wording.navigation(values),
            "spot": self.map.spot(values),
        }

    def _shown(self, moment: Moment) -> dict[str, Any]:
        when = [("UTC", text[11:19])] if (text := utc(moment.time)) else []
        frame = [] if self.timeline.stills else [("Frame", moment.name or str(moment.number))]
        return {
            "x": self._axis.x(moment.place + self.timeline.stills / 2),
            "title": self.title(moment),
            "problem": moment.quality.problem,
            "values": [
                *wording.navigation(moment.values),
                *wording.scores(moment.quality),
                *frame,
                *when,
            ],
            "spot": self.map.spot(moment.values),
        }


def _summary(camera: str, timeline: Timeline) -> CameraSummary:
    stretches = timeline.stretches
    if not timeline.frames:
        return CameraSummary(camera, 0, timeline.after, 1, [NO_VIDEO])
    lengths: dict[str, float] = defaultdict(float)
    for stretch in stretches.listed:
        for cause, length in stretch.causes.items():
            lengths[cause] += length
    return CameraSummary(
        camera,
        stretches.usable / stretches.total
        if stretches.total
        else timeline.usable / timeline.frames,
        round(sum(stretch.again for stretch in stretches.listed), 3),
        len(stretches.spans),
        sorted(lengths, key=lambda cause: -lengths[cause]),
    )
