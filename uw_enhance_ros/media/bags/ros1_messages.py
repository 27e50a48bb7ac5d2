"""Converting ROS 1 messages to ROS 2's wire format."""

from functools import lru_cache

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
        try:
            old = normalize_msgtype(kind)
            types, converted = _types(old, schema)
        except (TypesysError, UnicodeDecodeError):
            return Topic(name, kind, "ros1", "ros1msg", schema)
        new = RENAMED.get(old, old)
        if new != old or new == CAMERA_INFO:  # the same bytes under new names
            converted = definition(new)
        qos = {QOS: dump_qos_v8(LATCH if latched else [])}
        topic = Topic(name, new, schema=converted, metadata=qos)
        self._types[topic] = types, old
        return topic

    def __call__(self, record: Record) -> Record | Hole:
        """A record of any other topic is left alone."""
        if record.topic not in self._types:
            return record
        types, kind = self._types[record.topic]
        try:
            return record._replace(data=bytes(types.ros1_to_cdr(record.data, kind)))
        except SerdeError:
            return Hole()


@lru_cache(maxsize=256)  # every publisher, in every split, repeats its type's definition
def _types(kind: str, schema: bytes) -> tuple[Typestore, bytes]:
    """A store of its own, as two topics may disagree on a type; and the ROS 2 definition."""
    types = get_typestore(Stores.EMPTY)
    fields = get_types_from_msg(schema.decode(), kind)
    types.register(fields | {own: store().fielddefs[own] for own in OF_ROS_2})
    return types, types.generate_msgdef(kind, ros_version=2)[0].encode()
