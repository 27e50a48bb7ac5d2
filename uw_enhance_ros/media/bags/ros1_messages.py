"""Converting ROS 1 messages to ROS 2's wire format."""

from contextlib import suppress

from rosbags.convert.converter import LATCH
from rosbags.rosbag2.metadata import dump_qos_v8
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.msg import normalize_msgtype
from rosbags.typesys.store import Typestore

from uw_enhance_ros.media.bags.storage import Hole
from uw_enhance_ros.media.bags.types import CAMERA_INFO, QOS, definition, store
from uw_enhance_ros.media.recording import Record, Topic

RENAMED = {"tf/msg/tfMessage": "tf2_msgs/msg/TFMessage"}
OF_ROS_2 = ("std_msgs/msg/Header", "builtin_interfaces/msg/Time")
"""With ROS 2's header in its place, the conversion drops ROS 1's sequence number."""


class Ros1Converter:
    def __init__(self) -> None:
        self._types: dict[Topic, tuple[Typestore, str]] = {}

    def topic(self, name: str, kind: str, schema: bytes, latched: bool) -> Topic:
        """The ROS 2 topic; or, if its definition cannot be read, one that is copied as it is."""
        with suppress(TypesysError, UnicodeDecodeError):
            old, types = normalize_msgtype(kind), get_typestore(Stores.EMPTY)
            fields = get_types_from_msg(schema.decode(), old)
            types.register(fields | {own: store().fielddefs[own] for own in OF_ROS_2})
            converted = types.generate_msgdef(old, ros_version=2)[0].encode()
            new = RENAMED.get(old, old)
            if new != old or new == CAMERA_INFO:  # the same bytes under new names
                converted = definition(new)
            qos = {QOS: dump_qos_v8(LATCH if latched else [])}
            topic = Topic(name, new, schema=converted, metadata=qos)
            self._types[topic] = types, old
            return topic
        return Topic(name, kind, "ros1", "ros1msg", schema)

    def __call__(self, record: Record) -> Record | Hole:
        """A record of any other topic is left alone."""
        if record.topic not in self._types:
            return record
        types, kind = self._types[record.topic]
        try:
            return record._replace(data=bytes(types.ros1_to_cdr(record.data, kind)))
        except SerdeError:
            return Hole()
