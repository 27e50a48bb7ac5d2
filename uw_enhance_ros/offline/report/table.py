"""The CSV: a row for each frame."""

import csv
from collections.abc import Sequence
from pathlib import Path

from uw_enhance_ros.media.navigation.columns import Value, cell
from uw_enhance_ros.offline.report.clock import utc
from uw_enhance_ros.offline.report.files import COLUMNS
from uw_enhance_ros.offline.report.moments import Moment
from uw_enhance_ros.quality.scores import KEYS


class Table:
    def __init__(self, path: Path, navigation: Sequence[str]) -> None:
        self._navigation = navigation
        self._file = path.open("w", newline="", encoding="utf-8", errors="replace")
        self._rows = csv.writer(self._file)
        self._rows.writerow([*COLUMNS, *KEYS, *navigation])

    def write(self, moment: Moment) -> None:
        quality, scores = moment.quality, moment.quality.as_text()
        scores["model"] = _as_text(scores["model"])
        self._rows.writerow(
            [
                *map(_as_text, (moment.camera, moment.name)),
                *(moment.number, f"{moment.seconds:.3f}", utc(moment.time), quality.problem),
                *scores.values(),
                *(_cell(name, moment.values.get(name)) for name in self._navigation),
            ]
        )

    def close(self) -> None:
        self._file.close()


def _cell(name: str, value: Value | None) -> str:
    return _as_text(value) if isinstance(value, str) else cell(name, value)


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running it as a formula. Python 3.10 cannot write a NUL."""
    text = text.replace("\0", "")
    is_formula = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if is_formula else text
