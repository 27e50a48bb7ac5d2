"""The report as one self-contained HTML page. All text from the recording is escaped."""

import json
import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from uw_enhance_ros.offline.timeline import Sample, Stretch, Timeline

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2833 }
body { max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1 { margin-bottom: .1em; overflow-wrap: anywhere }
h2 { border-bottom: 1px solid #ccd; margin-top: 1.6em }
table { border-collapse: collapse } th, td { padding: .25em 1.4em .25em 0; text-align: left }
th { border-bottom: 1px solid #ccd } .loss { background: #fdf0d5; padding: .5em .8em }
svg { width: 100% } svg text { font-size: 12px; fill: #456 }
.samples { display: grid; gap: 1em }
.samples { grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)) }
figure { margin: 0; --split: 50% } figure div { position: relative }
figure input { width: 100%; margin: 0 }
figure img { display: block; width: 100% }
figure img + img { position: absolute; top: 0; clip-path: inset(0 0 0 var(--split)) }
code { overflow-wrap: anywhere }
"""
PLOTS = (
    ("Visibility", {"visibility": "#0b6fa4"}),
    ("Sharpness", {"sharpness": "#0b6fa4"}),
    ("Colour cast", {"color_cast": "#0b6fa4"}),
    ("UCIQE: raw in grey, enhanced in blue", {"uciqe_in": "#8896a2", "uciqe_out": "#0b6fa4"}),
)
LEFT, WIDTH, TOP, HEIGHT = 45, 1030, 22, 80


def head(source: str) -> str:
    title = f"<title>Survey report: {escape(source)}</title>"
    return f'<!doctype html>\n<html lang="en"><meta charset="utf-8">{title}'


def page(note: Mapping[str, Any], timelines: Mapping[str, Timeline], losses: Sequence[str]) -> str:
    parts = [
        head(note["source"]),
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">',
        f"<style>{STYLE}</style><h1>Survey report: {escape(note['source'])}</h1>",
        *(f'<p class="loss">{escape(loss)}</p>' for loss in losses),
    ]
    for camera, timeline in timelines.items():
        parts += [
            f"<h2>{escape(camera or 'Footage')}</h2>",
            f"<p>{timeline.usable} of {timeline.frames} frames are usable "
            f"({100 * timeline.usable // timeline.frames} %).</p><h3>Stretches to fly again</h3>",
            _stretches(timeline.stretches),
            "<h3>Scores over the dive</h3>",
            *(_plot(timeline, *plot, note["settings"]["min_visibility"]) for plot in PLOTS),
            '<h3>Raw on the left, enhanced on the right</h3><div class="samples">',
            *map(_slider, timeline.samples),
            "</div>",
        ]
    parts.append(
        f"<h2>How it was enhanced</h2><p><code>{escape(json.dumps(note))}</code></p></html>"
    )
    return "\n".join(parts)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(abs(seconds), 1), 60)
    return f"{'-' * (seconds < 0)}{minutes:.0f}:{rest:04.1f}"


def _stretches(stretches: Sequence[Stretch]) -> str:
    if not stretches:
        return "<p>None.</p>"
    rows = [("Cause", "From (UTC)", "To (UTC)", "Into the recording", "Frames")] + [
        (
            s.problem,
            s.first.utc or "not recorded",
            s.last.utc or "not recorded",
            f"{_clock(s.first.seconds)} to {_clock(s.last.seconds)}",
            f"{s.first.number} to {s.last.number}",
        )
        for s in stretches
    ]
    tags = ["th"] + ["td"] * len(stretches)
    lines = (
        "".join(f"<{t}>{cell}</{t}>" for cell in row) for t, row in zip(tags, rows, strict=True)
    )
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _plot(timeline: Timeline, title: str, series: Mapping[str, str], threshold: float) -> str:
    curves = {
        name: [(t, v) for t, scores in timeline.points if math.isfinite(v := getattr(scores, name))]
        for name in series
    }
    times = [t for t, _ in timeline.points] + [s.last.seconds for s in timeline.stretches]
    start, span = min(times), max(times) - min(times) or 1
    highest = max((v for curve in curves.values() for _, v in curve), default=0)
    top = 1 if "visibility" in series else float(f"{1.15 * highest:.2g}") or 1

    def x(seconds: float) -> float:
        return round(LEFT + WIDTH * (seconds - start) / span, 1)

    def y(value: float) -> float:
        return round(TOP + HEIGHT * (1 - value / top), 1)

    def band(left: float, right: float, fill: str) -> str:
        width = max(right - left, 2)
        return f'<rect x="{left}" y="{TOP}" width="{width:.1f}" height="{HEIGHT}" fill="{fill}"/>'

    shapes = [band(LEFT, LEFT + WIDTH, "#f2f5f8")]
    shapes += [band(x(s.first.seconds), x(s.last.seconds), "#f6c9c2") for s in timeline.stretches]
    if "visibility" in series:
        shapes.append(
            f'<path d="M{LEFT} {y(threshold)}h{WIDTH}" stroke="#c0392b" stroke-dasharray="4"/>'
        )
    for name, curve in curves.items():
        points = " ".join(f"{x(t)},{y(v)}" for t, v in curve)
        shapes.append(
            f'<polyline points="{points}" fill="none" stroke="{series[name]}" stroke-width="1.6"/>'
        )
    shapes.append(f'<text x="{LEFT}" y="15" font-weight="bold">{title}</text>')
    shapes += [
        f'<text x="{LEFT - 6}" y="{y(v) + 4}" text-anchor="end">{v:g}</text>' for v in (0, top)
    ]
    for seconds in (start + span * n / 5 for n in range(6)):
        shapes.append(
            f'<text x="{x(seconds)}" y="118" text-anchor="middle">{_clock(seconds)}</text>'
        )
    return f'<svg viewBox="0 0 1100 125" role="img" aria-label="{title}">{"".join(shapes)}</svg>'


def _slider(sample: Sample) -> str:
    moment = sample.moment
    facts = f"Frame {moment.number}", sample.name, moment.utc or _clock(moment.seconds)
    return (
        f'<figure><div><img alt="raw" src="data:image/jpeg;base64,{sample.before}">'
        f'<img alt="enhanced" src="data:image/jpeg;base64,{sample.after}"></div>'
        '<input type="range" aria-label="Raw or enhanced" '
        "oninput=\"this.parentNode.style.setProperty('--split', this.value + '%')\">"
        f"<figcaption>{escape(', '.join(filter(None, facts)))}, "
        f"visibility {sample.visibility:.2f}</figcaption></figure>"
    )
