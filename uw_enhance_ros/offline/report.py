"""The survey report: every frame's scores as CSV, and one page that sums them up."""

import csv
import json
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from uw_enhance_ros.media.recording import Recording
from uw_enhance_ros.offline.page import head, page
from uw_enhance_ros.offline.sinks import Enhanced, Sink
from uw_enhance_ros.offline.timeline import Timeline
from uw_enhance_ros.quality.scores import KEYS

COLUMNS = ("camera", "file", "frame", "seconds", "utc", "problem")


class ReportSink(Sink):
    def __init__(self, html: Path, table: Path, *, source: Recording, note: str) -> None:
        self._html, self._source, self._note = html, source, note
        self._timelines: dict[str, Timeline] = defaultdict(Timeline)
        self._file = table.open("w", newline="", encoding="utf-8", errors="replace")
        self._rows = csv.writer(self._file)
        self._rows.writerow([*COLUMNS, *KEYS])

    @staticmethod
    def describes(html: Path, source: Path) -> bool:
        """Whether `html` is an earlier report on a source of this name."""
        expected = head(source.resolve().name).encode(errors="replace")
        return html.is_file() and html.read_bytes().startswith(expected)

    def write(self, enhanced: Enhanced) -> None:
        assert enhanced.quality is not None
        frame, quality = enhanced.frame, enhanced.quality
        moment = self._timelines[frame.camera].add(enhanced, quality)
        names = map(_as_text, (frame.camera, getattr(frame.origin, "name", "")))
        place = moment.number, f"{moment.seconds:.3f}", moment.utc, quality.problem or ""
        self._rows.writerow([*names, *place, *quality.as_text().values()])

    def finish(self, note: str) -> None:
        self._file.close()
        text = page(json.loads(self._note), self._timelines, self._source.losses)
        self._html.write_text(text, encoding="utf-8", errors="replace")

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._file.close()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
