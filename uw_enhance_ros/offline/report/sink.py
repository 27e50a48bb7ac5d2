"""Writing the table as the frames pass, and the page at the end."""

import csv
import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from uw_enhance_ros.media.hashing import ContentHash
from uw_enhance_ros.media.recording import Beside, Record, Recording
from uw_enhance_ros.offline.report.files import COLUMNS
from uw_enhance_ros.offline.report.page import page
from uw_enhance_ros.offline.report.stretches import elapsed
from uw_enhance_ros.offline.report.timeline import Timeline
from uw_enhance_ros.offline.sinks import Enhanced, Sink
from uw_enhance_ros.quality.scores import KEYS


class ReportSink(Sink):
    def __init__(self, html: Path, table: Path, source: Recording, stills: bool) -> None:
        self._html, self._table, self._source = html, table, source
        self._timelines: dict[str, Timeline] = defaultdict(lambda: Timeline(stills))
        self._logged: dict[str, int] = {}
        """When a bag's recorder logged each camera's latest frame."""
        self._span: tuple[int, int] | None = None
        """When it logged its first and its latest message of any topic."""
        self._file = table.open("w", newline="", encoding="utf-8", errors="replace")
        self._rows = csv.writer(self._file)
        self._rows.writerow([*COLUMNS, *KEYS])

    def copy(self, item: Beside) -> None:
        if isinstance(item, Record):
            self._span = self._span[0] if self._span else item.time, item.time

    def write(self, enhanced: Enhanced) -> None:
        assert enhanced.quality is not None
        frame, quality = enhanced.frame, enhanced.quality
        timeline = self._timelines[frame.camera]
        if self._span and frame.logged is not None:
            if not timeline.frames:
                timeline.before = elapsed(self._span[0], frame.logged)
            self._logged[frame.camera] = frame.logged
        moment = timeline.add(enhanced, quality)
        names = map(_as_text, (frame.camera, enhanced.file_name))
        place = moment.number, f"{moment.seconds:.3f}", moment.utc, quality.problem or ""
        self._rows.writerow([*names, *place, *quality.as_text().values()])

    def finish(self, note: str) -> None:
        self._file.close()
        for camera, timeline in self._timelines.items():
            if self._span and camera in self._logged:
                timeline.after = elapsed(self._logged[camera], self._span[1])
        table_hash = ContentHash(self._table).hexdigest()
        text = page(json.loads(note), self._timelines, self._source, table_hash)
        self._html.write_text(text, encoding="utf-8", errors="replace")

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._file.close()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
