"""A report on disk: its page, its table and its track, and whether they are ours."""

import html
import re
from contextlib import suppress
from pathlib import Path

from uw_enhance_ros.media.hashing import ContentHash
from uw_enhance_ros.offline.provenance import Note, parse_note

COLUMNS = ("camera", "file", "frame", "seconds", "utc", "problem")
"""The table's first columns; the quality keys and the navigation follow."""
PAGE_START = b'<!doctype html>\n<html lang="en"><meta charset="utf-8"><title>Survey report: '
TABLE_START = ",".join([*COLUMNS, "usable"]).encode()
TRACK_START = b'{"type": "FeatureCollection", "generator": "uw_enhance_ros", "features": [\n'


class ReportFiles:
    def __init__(self, page: Path) -> None:
        self.paths = page, page.with_suffix(".csv"), page.with_suffix(".geojson")
        self.page, self.table, self.track = self.paths

    def note(self) -> Note | None:
        """The page's; None if there is no page of ours."""
        if (text := self.meta("note")) is None and starts_with(self.page, PAGE_START):
            # Release 0.1.0 gave it at the foot.
            found = re.search("<code>(.*?)</code>", self.page.read_text("utf-8", errors="replace"))
            text = found and html.unescape(found[1])
        return parse_note(text)

    def ours(self) -> list[Path]:
        """A table or a track that someone has edited since is theirs."""
        paths = [self.page] if self.note() else []
        for name, path, start in (
            ("table", self.table, TABLE_START),
            ("track", self.track, TRACK_START),
        ):
            written = self.meta(f"{name}-sha256")
            if starts_with(path, start) and (
                not written or written == ContentHash(path).hexdigest()
            ):
                paths.append(path)
        return paths

    def is_whole(self) -> bool:
        return self.table.exists() and (self.track.exists() or not self.meta("track-sha256"))

    def meta(self, name: str) -> str | None:
        """From the head of a page of ours, which ends long before its pictures."""
        if not starts_with(self.page, PAGE_START):
            return None
        with self.page.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if found := re.match(f'<meta name="{name}" content="(.*?)">', line):
                    return html.unescape(found[1])
                if line.startswith("<style>"):
                    break
        return None


def starts_with(path: Path, start: bytes) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(start)) == start
    return False
