"""Writing the table as the frames pass, and the track and the page at the end."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from uw_enhance_ros.media.hashing import ContentHash
from uw_enhance_ros.media.navigation.navigator import LOOK_AHEAD, Navigator
from uw_enhance_ros.media.recording import FOREVER, Beside, Record, Recording
from uw_enhance_ros.offline.report.geojson import geojson
from uw_enhance_ros.offline.report.page import page
from uw_enhance_ros.offline.report.survey import Survey
from uw_enhance_ros.offline.report.table import Table
from uw_enhance_ros.offline.report_options import ReportOptions
from uw_enhance_ros.offline.sinks import Enhanced, Sink


class ReportSink(Sink):
    def __init__(
        self,
        paths: Sequence[Path],
        source: Recording,
        cameras: Sequence[str],
        stills: bool,
        options: ReportOptions,
    ) -> None:
        """`paths` are those of the page, the table and the track."""
        self._page_path, self._table_path, self._track_path = paths
        self._source, self._options = source, options
        navigator = Navigator(source, cameras, options.columns)
        if source.span.start:  # a part's first frames lie after samples that are not in it
            start = (source.origin or 0) + source.span.start
            navigator.read(start - LOOK_AHEAD, start + LOOK_AHEAD)
        self._table = Table(self._table_path, navigator.columns)
        self._survey = Survey(navigator, cameras, source.origin, stills, self._table.write)

    def copy(self, item: Beside) -> None:
        if isinstance(item, Record):
            self._survey.record(item)

    def write(self, enhanced: Enhanced) -> None:
        self._survey.frame(enhanced)

    def finish(self, note: str) -> None:
        if self._source.span.end != FOREVER:
            end = (self._source.origin or 0) + self._source.span.end
            self._survey.navigator.read(end - LOOK_AHEAD, end + LOOK_AHEAD)
        self._survey.finish()
        self._table.close()
        parsed, hashes = json.loads(note), {"table": ContentHash(self._table_path).hexdigest()}
        job = {"source": parsed["source"], **self._options.details}
        if track := geojson(self._survey.timelines, job):
            content = track.encode(errors="replace")
            self._track_path.write_bytes(content)
            hashes["track"] = hashlib.sha256(content).hexdigest()
        text = page(self._survey, self._source, parsed, self._options, hashes)
        self._page_path.write_bytes(text.encode(errors="replace"))

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._table.close()
