"""ROS 1 bags, whose messages are converted to ROS 2's wire format as they are read."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from rosbags.convert.converter import LATCH
from rosbags.rosbag1 import Reader
from rosbags.rosbag2.metadata import dump_qos_v8
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from uw_enhance_ros.media.bags.storage import Storage
from uw_enhance_ros.media.bags.types import CAMERA_INFO, definition, store
from uw_enhance_ros.media.recording import Record, Topic

HEADER = "std_msgs/msg/Header"
RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}


class Ros1File(Storage):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._reader = Reader(path)
        self._reader.open()
        self._topics: dict[int, Topic] = {}
        self._types = get_typestore(Stores.EMPTY)
        for connection in self._reader.connections:
            kind = connection.msgtype
            fields = get_types_from_msg(connection.msgdef.data, kind)
            # With ROS 2's header in its place, the conversion drops ROS 1's sequence number.
            own = {
                name: store().fielddefs[name] for name in (HEADER, "builtin_interfaces/msg/Time")
            }
            self._types.register(fields | own)
            schema = self._types.generate_msgdef(kind, ros_version=2)[0].encode()
            if kind == CAMERA_INFO or kind in RENAMED:  # the same bytes under new names
                kind = RENAMED.get(kind, kind)
                schema = definition(kind)
            extension: Any = connection.ext
            qos = {"offered_qos_profiles": dump_qos_v8(LATCH if extension.latching else [])}
            topic = self._topics[connection.id] = Topic(
                connection.topic, kind, schema=schema, metadata=qos
            )
            self.counts[topic] = self.counts.get(topic, 0) + connection.msgcount

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        wanted = [c for c in self._reader.connections if names is None or c.topic in names]
        for connection, time, data in self._reader.messages(wanted) if wanted else ():
            converted = self._types.ros1_to_cdr(data, connection.msgtype)
            yield Record(self._topics[connection.id], time, bytes(converted))

    def close(self) -> None:
        self._reader.close()
