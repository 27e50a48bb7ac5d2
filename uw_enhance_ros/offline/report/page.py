"""The report as one self-contained page. The template escapes all that it is given."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import jinja2

from uw_enhance_ros.media.recording import Recording
from uw_enhance_ros.offline.provenance import Note
from uw_enhance_ros.offline.report import charts
from uw_enhance_ros.offline.report.stretches import NO_VIDEO, Summary
from uw_enhance_ros.offline.report.timeline import Timeline


class Section(NamedTuple):
    camera: str
    timeline: Timeline
    summary: Summary
    charts: charts.Charts

    @property
    def usable_percent(self) -> int:
        """Of the time, or of the frames if they have none. Rounded down, so 100 means all."""
        part, whole = self.summary.usable_seconds, self.summary.seconds
        if self.timeline.stills or not whole:
            part, whole = self.timeline.usable, self.timeline.frames
        return math.floor(round(100 * part / whole, 6))


def page(note: Note, timelines: Mapping[str, Timeline], source: Recording, table_hash: str) -> str:
    sections = []
    for camera, timeline in timelines.items():
        summary = timeline.summary()
        drawn = charts.Charts(timeline, summary.stretches, note["settings"]["min_visibility"])
        sections.append(Section(camera, timeline, summary, drawn))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["clock"] = _clock
    return environment.get_template("page.html").render(
        note=note,
        note_text=json.dumps(note),
        table_hash=table_hash,
        losses=source.all_losses(),
        remarks=source.remarks,
        sections=sections,
        box=charts,
        NO_VIDEO=NO_VIDEO,
    )


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds), 1), 60)
    return f"{'-' * (round(seconds, 1) < 0)}{minutes:.0f}:{rest:04.1f}"
