"""Reports of dives whose verdicts are given, so that long ones take no enhancing."""

import csv
import json
from contextlib import closing
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

from navigation_files import views

from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.provenance import Provenance, method_of
from uw_enhance_ros.offline.report.files import ReportFiles
from uw_enhance_ros.offline.report.sink import ReportSink
from uw_enhance_ros.offline.report_options import ReportOptions
from uw_enhance_ros.offline.sinks import Enhanced
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.quality.gate import UsabilityGate


@cache
def _judged():
    with Enhancer(model="clahe") as enhancer:
        [picture] = views(1)
        quality = UsabilityGate()(picture, enhancer(picture), 0, 0)
        return replace(quality, problem=None, visibility=0.7), method_of(enhancer, Choices())


def quality(problem):
    return replace(_judged()[0], problem=problem, visibility=0.1) if problem else _judged()[0]


def report(path, problem=lambda camera, t: None, **options):
    """Of the recording at `path`. `problem` gives each frame's cause; enhancing inverts it."""
    files, options = ReportFiles(path.with_suffix(".html")), ReportOptions(**options)
    with closing(open_recording(path)) as source:
        cameras = source.choose([])
        with closing(ReportSink(files.paths, source, cameras, False, options)) as sink:
            for item in source.items(cameras):
                if isinstance(item, Frame):
                    cause = problem(item.camera, round((item.time - source.origin) / 1e9, 6))
                    sink.write(Enhanced(item, SimpleNamespace(image=~item.picture), quality(cause)))
                else:
                    sink.copy(item)
            sink.finish(json.dumps(Provenance(source, _judged()[1]).note([])))
    return files


def rows(table):
    with table.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
