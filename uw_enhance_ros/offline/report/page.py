"""The report as one self-contained page."""

import json
from collections.abc import Mapping

from uw_enhance_ros.media.recording import Recording
from uw_enhance_ros.offline.provenance import Note
from uw_enhance_ros.offline.report import wording
from uw_enhance_ros.offline.report.charts import Axis
from uw_enhance_ros.offline.report.clock import utc
from uw_enhance_ros.offline.report.rendering import render
from uw_enhance_ros.offline.report.section import Section
from uw_enhance_ros.offline.report.stretches import time_to_fly_again
from uw_enhance_ros.offline.report.summary import DiveSummary
from uw_enhance_ros.offline.report.survey import Survey
from uw_enhance_ros.offline.report_options import ReportOptions


def page(
    survey: Survey,
    source: Recording,
    note: Note,
    options: ReportOptions,
    hashes: Mapping[str, str],
) -> str:
    """`hashes` are those of the table and the track that go with it."""
    filmed = [timeline.stretches for timeline in survey.timelines.values() if timeline.frames]
    start, end = min(s.start for s in filmed), max(s.end for s in filmed)
    axis, threshold = Axis(start, end, survey.stills), note["settings"]["min_visibility"]
    sections = [
        Section(camera, timeline, survey.navigator.supplies[camera], axis, threshold)
        for camera, timeline in survey.timelines.items()
    ]
    length = filmed[0].total if survey.stills else end - start
    again = time_to_fly_again(stretch for each in filmed for stretch in each.listed)
    summary = DiveSummary(
        source=note["source"],
        started=utc(survey.first_time),
        stills=survey.stills,
        length=round(length, 3),
        again=round(again if len(filmed) == len(sections) else length, 3),
        cameras=[section.summary for section in sections],
        losses=source.all_losses(),
        options=options.recorded(),
    )
    return render(
        "page.html",
        summary=summary,
        sections=sections,
        axis=axis,
        details=options.details,
        note=note,
        meta={
            "note": json.dumps(note),
            "summary": summary.as_text(),
            **{f"{name}-sha256": digest for name, digest in hashes.items()},
        },
        remarks=source.remarks,
        wording=wording,
    )
