"""A report on disk: its page and its table, and whether they are ours."""

import html
import re
from contextlib import suppress
from pathlib import Path

from uw_enhance_ros.media.hashing import ContentHash
from uw_enhance_ros.offline.provenance import Note, parse_note

COLUMNS = ("camera", "file", "frame", "seconds", "utc", "problem")
"""The table's first columns; the quality keys follow."""
PAGE_START = b'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Survey report: '
TABLE_START = ",".join([*COLUMNS, "usable"]).encode()


class ReportFiles:
    def __init__(self, page: Path) -> None:
        self.page, self.table = self.paths = page, page.with_suffix(".csv")

    def note(self) -> Note | None:
        """The page's; None if there is no page of ours."""
        found = re.search("<code>(.*?)</code>", self._page_text())
        return parse_note(html.unescape(found[1])) if found else None

    def ours(self) -> list[Path]:
        """A table that someone has edited since is theirs."""
        paths = [self.page] if self.note() else []
        written = re.search('<meta name="table-sha256" content="(.*?)">', self._page_text())
        if _starts_with(self.table, TABLE_START) and (
            not written or written[1] == ContentHash(self.table).hexdigest()
        ):
            paths.append(self.table)
        return paths

    def _page_text(self) -> str:
        is_report = _starts_with(self.page, PAGE_START)
        return self.page.read_text("utf-8", errors="replace") if is_report else ""


def _starts_with(path: Path, start: bytes) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(start)) == start
    return False
