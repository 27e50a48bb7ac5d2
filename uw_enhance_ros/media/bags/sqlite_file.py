"""ROS 2's sqlite3 files. rosbags would miss what a power loss leaves in the write-ahead log."""

import shutil
import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

from uw_enhance_ros.media.bags.storage import Storage
from uw_enhance_ros.media.recording import Record, Topic


class SqliteFile(Storage):
    def __init__(self, path: Path, scratch: Path) -> None:
        super().__init__()
        log, address = Path(f"{path}-wal"), f"{path.absolute().as_uri()}?immutable=1"
        if log.exists() and log.stat().st_size:  # recovery writes, so it is done on a copy
            shutil.copyfile(log, scratch / log.name)
            address = shutil.copyfile(path, scratch / path.name).as_uri()
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._database.row_factory = sqlite3.Row
        query = self._database.execute
        schemas = {}
        if query("SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'").fetchone():
            schemas = {
                row["topic_type"]: (row["encoding"], row["encoded_message_definition"].encode())
                for row in query("SELECT * FROM message_definitions")
            }
        counts = dict(query("SELECT topic_id, count(*) FROM messages GROUP BY topic_id").fetchall())
        self._topics: dict[int, Topic] = {}
        for row in map(dict, query("SELECT * FROM topics")):
            topic = self._topics[row["id"]] = Topic(
                row["name"],
                row["type"],
                row["serialization_format"],
                *schemas.get(row["type"], ("ros2msg", b"")),
                {"offered_qos_profiles": row.get("offered_qos_profiles", "")},
            )
            self.counts[topic] = self.counts.get(topic, 0) + counts.get(row["id"], 0)

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        wanted = [
            key for key, topic in self._topics.items() if names is None or topic.name in names
        ]
        rows = self._database.execute(
            "SELECT topic_id, timestamp, data FROM messages "
            f"WHERE topic_id IN ({','.join('?' * len(wanted))}) ORDER BY timestamp, id",
            wanted,
        )
        return (Record(self._topics[key], time, data) for key, time, data in rows)

    def close(self) -> None:
        self._database.close()
