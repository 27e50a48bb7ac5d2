"""Reading the messages of any topic: ROS types by the bag's own definition, and JSON."""

import json
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.timing import LONGEST_DELAY
from uw_enhance_ros.media.navigation.columns import Value
from uw_enhance_ros.media.recording import Record, Topic

MALFORMED = (SerdeError, AssertionError, ValueError, IndexError, struct.error)
STAMPS = ("std_msgs/msg/Header", "builtin_interfaces/msg/Time")
"""A message that starts with either starts with its time."""


class Messages:
    def __init__(self, topic: Topic) -> None:
        self.topic, self._type = topic, type_name(topic)

    def parse(self, data: bytes) -> Any:
        """None if it cannot be read."""
        if self.topic.encoding == "json":
            with suppress(ValueError):
                return json.loads(data)
        for store in self._stores():
            with suppress(*MALFORMED, KeyError):
                return store.deserialize_cdr(data, self._type)
        return None

    def time(self, record: Record) -> int:
        """Its own stamp, since an acoustic fix arrives late; unless that is on another clock."""
        if self._is_stamped and len(record.data) >= 12:
            seconds, rest = struct.unpack_from("<iI" if record.data[1] else ">iI", record.data, 4)
            stamp = seconds * 10**9 + rest
            if stamp and abs(stamp - record.time) < LONGEST_DELAY:
                return stamp
        return record.time

    @cached_property
    def _is_stamped(self) -> bool:
        store = next(self._stores(), None)
        fields = store.fielddefs[self._type][1] if store else None
        return bool(fields and fields[0][1][1] in STAMPS)

    def _stores(self) -> Iterator[Typestore]:
        """Those that know the type, as they are needed. Range grew a field after Humble, whose
        bags hold no definitions.
        """
        if self.topic.encoding != "cdr":
            return
        if self._type in types.store().fielddefs:
            yield types.store()
        own = _own_store(self._type, self.topic.schema) if self.topic.schema else _humble()
        if own and self._type in own.fielddefs:
            yield own


def type_name(topic: Topic) -> str:
    """As ROS 2 writes it; some writers leave out `msg`, or use dots."""
    return re.sub(r"^(\w+)[./](\w+)$", r"\1/msg/\2", topic.type)


def field(message: Any, path: str) -> Value | None:
    """A number or a text, by a path such as `pose.position.z` or `voltages[0]`."""
    try:
        for name in _names(path):
            if isinstance(message, dict):
                message = message[name]
            else:
                message = message[int(name)] if name.isdigit() else vars(message)[name]
    except (LookupError, TypeError):
        return None
    if isinstance(message, bool):
        return str(message).lower()
    if isinstance(message, (float, int, Real)):  # the abstract type is slow to ask about
        return float(message)
    return message if isinstance(message, str) else None


def number(message: Any, path: str) -> float:
    value = field(message, path)
    return value if isinstance(value, float) else float("nan")


def field_paths(message: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(message, dict) or hasattr(message, "__msgtype__"):
        for name, part in (message if isinstance(message, dict) else vars(message)).items():
            if not name.startswith("__"):
                yield from field_paths(part, f"{prefix}.{name}" if prefix else name)
    else:
        yield prefix if isinstance(message, str | Real | None) else f"{prefix}[0]"


@lru_cache(maxsize=256)
def _names(path: str) -> list[str]:
    return re.findall(r"[^.\[\]]+", path)


@lru_cache(maxsize=1)
def _humble() -> Typestore:
    return get_typestore(Stores.ROS2_HUMBLE)


@lru_cache(maxsize=64)
def _own_store(kind: str, schema: bytes) -> Typestore | None:
    store = get_typestore(Stores.EMPTY)
    try:
        stamps = {name: types.store().fielddefs[name] for name in STAMPS}
        store.register(get_types_from_msg(schema.decode(), kind) | stamps)
    except (TypesysError, UnicodeDecodeError):
        return None
    return store
