"""How one camera's time divides into usable footage and stretches to fly again."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from uw_enhance_ros.media.navigation.columns import Values
from uw_enhance_ros.offline.report.moments import Moment

NO_VIDEO = "no video"
SHORTEST_GAP = 1.0
"""Seconds. A shorter wait for a frame is a hiccup, in which a vehicle passes little unseen."""
GAP_INTERVALS = 3
"""A gap is also this many of the camera's usual intervals, so a time lapse is not all gaps."""
JOIN_SECONDS = 2.0
"""A shorter glimpse between two unusable stretches is too short to inspect anything by."""


@dataclass
class Stretch:
    spans: list[tuple[float, float]]
    """From and to, on the page's axis. Several only if there were too many stretches to list."""
    first: Moment
    last: Moment
    """Its first and last frames, or where it has none the frames next to it."""
    causes: dict[str, float]
    """How long each lasts."""
    pictures: dict[str, Moment] = field(default_factory=dict)
    """The murkiest thumbnail of each cause."""
    frames: tuple[int, int] | None = None
    start_values: Values = field(default_factory=dict)
    end_values: Values = field(default_factory=dict)
    """The first and the last that are known in it."""

    @property
    def start(self) -> float:
        return self.spans[0][0]

    @property
    def end(self) -> float:
        return self.spans[-1][1]

    @property
    def again(self) -> float:
        """How much is to be done again."""
        return sum(end - start for start, end in self.spans)

    @property
    def ranked_causes(self) -> list[str]:
        return sorted(self.causes, key=lambda cause: -round(self.causes[cause], 6))

    @property
    def picture(self) -> Moment | None:
        return next((self.pictures[c] for c in self.ranked_causes if c in self.pictures), None)

    @property
    def times(self) -> tuple[int, int]:
        """Of its start and its end, on the recording's clock."""
        start, end = self.start - self.first.place, self.end - self.last.place
        return self.first.time + round(start * 1e9), self.last.time + round(end * 1e9)

    def extend(self, later: "Stretch", is_near: bool) -> None:
        """If it is near, the usable footage between them is to be done again too."""
        if is_near:
            self.spans[-1] = self.spans[-1][0], later.end
        else:
            self.spans += later.spans
        self.last = later.last
        for cause, length in later.causes.items():
            self.causes[cause] = self.causes.get(cause, 0) + length
        for cause, moment in later.pictures.items():
            self.pictures[cause] = min(
                self.pictures.get(cause, moment), moment, key=lambda m: m.murk
            )
        if later.frames:
            self.frames = (self.frames or later.frames)[0], later.frames[1]
        self.start_values = later.start_values | self.start_values
        self.end_values = self.end_values | later.end_values


class Stretches:
    """A frame lasts until the next one, or a gap. A still lasts 1."""

    def __init__(self, stills: bool, most: int) -> None:
        self._stills, self._most = stills, most
        self.listed: list[Stretch] = []
        self.gaps: list[tuple[float, float]] = []
        """The times with no video."""
        self.start = self.end = self.total = self.usable = 0.0
        self._intervals: Counter[float] = Counter()
        self._latest: Moment | None = None

    @property
    def spans(self) -> list[tuple[float, float]]:
        return [span for stretch in self.listed for span in stretch.spans]

    def expect(self, interval: float) -> None:
        """Say how far apart frames are, well before they are added."""
        if interval > 0:
            self._intervals[float(f"{interval:.3g}")] += 1  # rounded, so that there are few

    def add(self, moment: Moment, before: float = 0) -> None:
        """For the first frame, `before` is how long the recorder ran without the camera."""
        if self._latest is None:
            self.start = moment.place
            if self._is_gap(before):
                self.start -= before
                self._add_gap(self.start, moment.place, moment, moment)
        else:
            self._pass(self._latest, moment.place - self._latest.place, moment)
        self._latest = moment

    def finish(self, after: float) -> None:
        """The recorder ran for `after` seconds past the last frame."""
        if last := self._latest:
            wait = after if self._is_gap(after) else self.usual_interval()
            self._pass(last, wait, last)
            self.end = last.place + wait

    def _pass(self, moment: Moment, wait: float, following: Moment) -> None:
        is_gap, start = self._is_gap(wait), moment.place
        length = self.usual_interval() if is_gap or self._stills else max(wait, 0)
        self.total += length
        if cause := moment.quality.problem:
            stretch = Stretch([(start, start + length)], moment, moment, {cause: length})
            stretch.pictures = {cause: moment} if moment.thumbnail else {}
            stretch.frames = moment.number, moment.number
            stretch.start_values = stretch.end_values = moment.values
            self._list(stretch)
        else:
            self.usable += length
        if is_gap:
            self._add_gap(start + length, start + wait, moment, following)

    def _add_gap(self, start: float, end: float, first: Moment, last: Moment) -> None:
        self.total += end - start
        self.gaps.append((start, end))
        stretch = Stretch([(start, end)], first, last, {NO_VIDEO: end - start})
        stretch.pictures = {NO_VIDEO: first}
        stretch.start_values = first.values if first.place <= start else {}
        stretch.end_values = last.values if last.place > start else {}
        self._list(stretch)

    def _list(self, stretch: Stretch) -> None:
        listed = self.listed
        between = stretch.start - listed[-1].end if listed else math.inf
        if round(between, 3) < JOIN_SECONDS and not self._stills:
            listed[-1].extend(stretch, is_near=True)
            return
        if len(listed) >= self._most:
            lengths = [later.end - earlier.start for earlier, later in pairwise(listed)]
            place = lengths.index(min(lengths))
            listed[place].extend(listed.pop(place + 1), is_near=False)
        listed.append(stretch)

    def _is_gap(self, wait: float) -> bool:
        if self._stills or wait < SHORTEST_GAP:
            return False
        return wait >= GAP_INTERVALS * self.usual_interval()

    def usual_interval(self) -> float:
        """The median."""
        if self._stills:
            return 1
        intervals = sorted(self._intervals)
        counts = list(accumulate(self._intervals[interval] for interval in intervals))
        return next((i for i, n in zip(intervals, counts, strict=True) if 2 * n >= counts[-1]), 0)


def time_to_fly_again(stretches: Iterable[Stretch]) -> float:
    """Of several cameras: a time that two of them missed is flown once."""
    total, covered = 0.0, -math.inf
    for start, end in sorted(span for stretch in stretches for span in stretch.spans):
        total, covered = total + max(end - max(start, covered), 0), max(covered, end)
    return total
