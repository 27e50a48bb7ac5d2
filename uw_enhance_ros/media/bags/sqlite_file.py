"""ROS 2's sqlite3 files. rosbags would miss what a power loss leaves in the write-ahead log."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from uw_enhance_ros.media.bags.sqlite_pages import SqlitePages, is_cut
from uw_enhance_ros.media.bags.storage import Hole, Storage, UnreadableError
from uw_enhance_ros.media.bags.types import QOS
from uw_enhance_ros.media.recording import Record, Topic
from uw_enhance_ros.media.searching import WINDOW, read_at

DAMAGE = (sqlite3.DatabaseError, sqlite3.DataError, sqlite3.OperationalError)
"""What a bad page, a bad size and a bad schema raise. The other kinds are faults of the caller."""


def write_ahead_log(path: Path) -> Path | None:
    """What a power loss leaves beside a database, with its latest messages or all of them."""
    log = Path(f"{path}-wal")
    return log if log.exists() and log.stat().st_size else None


def with_logs(files: list[Path]) -> list[Path]:
    return files + [log for file in files if (log := write_ahead_log(file))]


class SqliteFile(Storage):
    """SQLite reads it for as long as it finds nothing wrong; `SqlitePages` reads the rest.

    `file` is `path` opened. It is read in step with the rows, so that if it hashes what is read,
    the bytes come from the disk only once.
    """

    def __init__(self, path: Path, file: BinaryIO, cleanup: ExitStack) -> None:
        super().__init__()
        log, address = write_ahead_log(path), f"{path.absolute().as_uri()}?immutable=1"
        if log:  # recovery writes, so it is done on a copy
            scratch = Path(cleanup.enter_context(TemporaryDirectory()))
            shutil.copyfile(log, scratch / log.name)
            path = shutil.copyfile(path, scratch / path.name)
            address, file = path.as_uri(), cleanup.enter_context(path.open("rb"))
        self._file = file
        self.cut = not log and is_cut(self._file, path.stat().st_size)
        database = sqlite3.connect(address, uri=True, check_same_thread=False)
        database.text_factory = lambda text: text.decode(errors="replace")
        self._query = cleanup.enter_context(closing(database)).execute
        try:
            self._query("PRAGMA writable_schema = ON")  # or it refuses a file that is cut off
            self._query("PRAGMA cell_size_check = ON")
            self._topics = self._read_topics()
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise UnreadableError(f"its list of topics is missing or damaged ({error})") from None
        self._sound = not self.cut and self._count()
        if not self._sound:
            self.counts, self.start, self.end = (
                self._pages.counts,
                self._pages.start,
                self._pages.end,
            )

    def records(self, names: Collection[str] | None, since: int = 0) -> Iterator[Record | Hole]:
        done, passed = -1, 0
        if self._sound:
            for row in self._rows(names, since):
                yield row
                if isinstance(row, Hole):
                    break
                done, start, passed = row.time, passed, passed + len(row.data)
                for offset in range(start + -start % WINDOW, passed, WINDOW):
                    read_at(self._file, offset, offset + 1)
            else:
                return
        caught_up = done < 0
        for item in self._pages.records(names, since):
            caught_up |= isinstance(item, Record) and item.time > done
            if caught_up:
                yield item
        if not self._sound:
            yield Hole()  # the last rows may be the ones that are missing

    @cached_property
    def _pages(self) -> SqlitePages:
        return SqlitePages(self._file, self._topics)

    def _rows(self, names: Collection[str] | None, since: int) -> Iterator[Record | Hole]:
        """A Hole ends them. Each row waits for the next, as the damage may begin in its tail."""
        wanted = [key for key, t in self._topics.items() if names is None or t.name in names]
        missing = sum(self.counts[topic] for topic in {self._topics[key] for key in wanted})
        held = None
        try:
            for key, time, data in self._query(
                "SELECT topic_id, timestamp, data FROM messages WHERE timestamp >= ? "
                f"AND topic_id IN ({','.join('?' * len(wanted))}) ORDER BY timestamp, id",
                [since, *wanted],
            ):
                if not isinstance(time, int) or not isinstance(data, bytes):
                    break
                if held:
                    yield held
                held, missing = Record(self._topics[key], time, data), missing - 1
        except sqlite3.DatabaseError as error:
            if type(error) not in DAMAGE:
                raise
            missing = max(missing, 1)
        if missing and not since:
            yield Hole()
        elif held:
            yield held

    def _read_topics(self) -> dict[int, Topic]:
        schemas = {}
        with suppress(sqlite3.DatabaseError):  # before Iron there is no such table
            for kind, encoding, text in self._query(
                "SELECT topic_type, encoding, encoded_message_definition FROM message_definitions"
            ):
                schemas[kind] = str(encoding), str(text).encode()
        rows = self._query("SELECT * FROM topics")
        columns = [column[0] for column in rows.description]
        topics = {}
        for values in rows:
            row = dict(zip(columns, map(str, values), strict=True))
            kind = row.get("type", "")
            topics[values[0]] = Topic(
                row.get("name", ""),
                kind,
                row.get("serialization_format", ""),
                *schemas.get(kind, ("ros2msg", b"")),
                {QOS: row.get(QOS, "")},
            )
        return topics

    def _count(self) -> bool:
        """Whether every row could be counted."""
        try:
            rows = self._query(
                "SELECT topic_id, count(*), min(timestamp), max(timestamp) FROM messages "
                "GROUP BY topic_id"
            ).fetchall()
        except sqlite3.DatabaseError as error:
            if type(error) not in DAMAGE:
                raise
            return False
        if any(key not in self._topics or {*map(type, rest)} != {int} for key, *rest in rows):
            return False
        counts = {key: count for key, count, *_ in rows}
        for key, topic in self._topics.items():
            self.counts[topic] += counts.get(key, 0)
        self.start = min((row[2] for row in rows), default=0)
        self.end = max((row[3] for row in rows), default=0)
        return True
