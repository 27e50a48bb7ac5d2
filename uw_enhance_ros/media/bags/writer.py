"""Writing a ROS 2 MCAP bag folder. rosbags' writer cannot keep non-ROS channels or send times."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from mcap.records import Attachment
from mcap.writer import CompressionType, Writer
from rosbags.rosbag2 import ReaderError
from rosbags.rosbag2.metadata import dump_qos_v8, parse_qos

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.storage import Extra
from uw_enhance_ros.media.bags.types import QOS
from uw_enhance_ros.media.recording import Record, Topic

NOTE = "uw_enhance"
"""The key of the note, in the bag's custom data and in the MCAP's own metadata."""


class BagWriter:
    def __init__(
        self, folder: Path, name: str, custom_data: Mapping[str, str] | None = None
    ) -> None:
        folder.mkdir()
        self._path = folder / f"{name}_0.mcap"
        self._file = self._path.open("wb")
        self._mcap = Writer(self._file, compression=CompressionType.NONE)
        self._mcap.start("ros2", "uw_enhance_ros")
        self._custom_data = custom_data or {}
        self._schemas: dict[tuple[str, bytes], int] = {}
        self._channels: dict[Topic, int] = {}
        self._counts: Counter[Topic] = Counter()
        self._start, self._end = 2**63 - 1, 0

    def channel(self, topic: Topic) -> int:
        if topic not in self._channels:
            encoding, schema = topic.schema_encoding, topic.schema
            if topic.encoding == "cdr" and not schema:
                encoding, schema = "ros2msg", types.definition(topic.type)
            if topic.type and (topic.type, schema) not in self._schemas:
                self._schemas[topic.type, schema] = self._mcap.register_schema(
                    topic.type, encoding, schema
                )
            self._channels[topic] = self._mcap.register_channel(
                topic.name,
                topic.encoding,
                self._schemas.get((topic.type, schema), 0),
                {**topic.metadata, QOS: _qos(topic)},
            )
        return self._channels[topic]

    def write(self, record: Record) -> None:
        sent = record.time if record.publish_time is None else record.publish_time
        self._mcap.add_message(
            self.channel(record.topic), record.time, record.data, sent, record.sequence
        )
        self._counts[record.topic] += 1
        self._start, self._end = min(self._start, record.time), max(self._end, record.time)

    def write_message(self, name: str, time: int, message: Any) -> None:
        """Add a message made by `types.make`."""
        data: Any = types.store().serialize_cdr(message, message.__msgtype__)
        self.write(Record(Topic(name, message.__msgtype__), time, data))

    def _write_extra(self, extra: Extra) -> None:
        if isinstance(extra, Attachment):
            self._mcap.add_attachment(
                extra.create_time, extra.log_time, extra.name, extra.media_type, extra.data
            )
        elif extra.name != "rosbag2":  # that one describes the old file
            self._mcap.add_metadata(extra.name, extra.metadata)

    def finish(self, note: str = "", extras: Iterable[Extra] = ()) -> None:
        self._mcap.add_metadata(NOTE, {NOTE: note})  # before that of a source which was ours too
        for extra in extras:
            self._write_extra(extra)
        # ROS refuses a bag that lists other serialisations; they stay in the MCAP for Foxglove.
        topics = [topic for topic in self._channels if topic.encoding == "cdr"]

        def span() -> dict[str, Any]:
            return {
                "starting_time": {"nanoseconds_since_epoch": self._start},
                "duration": {"nanoseconds": self._end - self._start},
                "message_count": sum(self._counts[topic] for topic in topics),
            }

        information = {
            "version": 8,  # the last whose QoS Humble can read
            "storage_identifier": "mcap",
            **span(),
            "topics_with_message_count": [
                {
                    "topic_metadata": {
                        "name": topic.name,
                        "type": topic.type,
                        "serialization_format": "cdr",
                        QOS: _qos(topic),
                        "type_description_hash": topic.metadata.get("topic_type_hash", ""),
                    },
                    "message_count": self._counts[topic],
                }
                for topic in topics
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [self._path.name],
            "files": [{"path": self._path.name, **span()}],
            "custom_data": {**self._custom_data, NOTE: note},
            "ros_distro": "",
        }
        self._mcap.add_metadata("rosbag2", {"serialized_metadata": yaml.safe_dump(information)})
        self._mcap.finish()
        self._file.close()
        described = yaml.safe_dump({"rosbag2_bagfile_information": information}, sort_keys=False)
        self._path.with_name("metadata.yaml").write_text(described)

    def close(self) -> None:
        with suppress(OSError):  # a full disk has been reported already
            self._file.close()


def bag_note(folder: Path) -> str | None:
    described = yaml.safe_load((folder / "metadata.yaml").read_bytes())
    return described["rosbag2_bagfile_information"]["custom_data"].get(NOTE)


def _qos(topic: Topic) -> str:
    """As Humble reads it. A damaged profile becomes none, which ROS takes as its default."""
    try:
        return dump_qos_v8(parse_qos(topic.metadata.get(QOS, "")))
    except (ReaderError, KeyError, TypeError, AttributeError):
        return ""
