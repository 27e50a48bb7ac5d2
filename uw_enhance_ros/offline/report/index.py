"""A campaign's page: a row for each dive, the worst first."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from uw_enhance_ros.offline.report.files import starts_with
from uw_enhance_ros.offline.report.rendering import render
from uw_enhance_ros.offline.report.summary import DiveSummary

INDEX_START = (
    b'<!doctype html>\n<html lang="en"><meta charset="utf-8">'
    b'<meta name="generator" content="uw_enhance_ros"><title>Survey campaign'
)
GRADES = ("poor", "fair", "good")


def index_page(
    dives: Sequence[tuple[str, DiveSummary]], failures: Sequence[tuple[str, str]]
) -> str:
    """`dives` has each page's path from the index; `failures` each input's name and the cause.

    Dives of one name, as from two cards, are told apart by their paths.
    """

    def rank(dive: tuple[str, DiveSummary]) -> tuple[int, float, int, float, str]:
        link, summary = dive
        grade = GRADES.index(summary.grade)
        return grade, summary.worst.share, -len(summary.losses), -summary.again, link

    summaries = [summary for _, summary in dives]
    flown = [summary for summary in summaries if not summary.stills]
    shared = {
        name: values.pop()
        for name in ("client", "asset", "operator")
        if len(values := {summary.options.get(name) for summary in summaries}) == 1
    }
    names = Counter(summary.source for summary in summaries)
    return render(
        "index.html",
        dives=[
            (quote(os.fsencode(link)), summary, link if names[summary.source] > 1 else "")
            for link, summary in sorted(dives, key=rank)
        ],
        failures=sorted(failures),
        details={name: text for name, text in shared.items() if text},
        started=min(filter(None, (summary.started for summary in summaries)), default=""),
        length=sum(sorted(summary.length for summary in flown)),
        again=sum(sorted(summary.again for summary in flown)),
    )


def is_index(path: Path) -> bool:
    """Whether it is one of ours."""
    return starts_with(path, INDEX_START)
