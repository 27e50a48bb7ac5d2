"""Which of a bag's topics give each column, and their latest samples."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.bags.reader import Bag
from uw_enhance_ros.media.navigation import ros_topics
from uw_enhance_ros.media.navigation.columns import Column, Values
from uw_enhance_ros.media.navigation.feeds import Feed
from uw_enhance_ros.media.navigation.mavlink import mavlink_feeds
from uw_enhance_ros.media.navigation.messages import Messages, field, field_paths
from uw_enhance_ros.media.navigation.series import Series, Supply
from uw_enhance_ros.media.recording import Record, Topic

PROBES = 8
"""Places in the bag at which a topic is tried, if another could stand in for it."""
FIRST_MESSAGES = 100
"""In which a field that the user names must appear. JSON may leave one out at times."""


class BagFeeds:
    def __init__(self, bag: Bag, columns: Sequence[Column]) -> None:
        self._bag = bag
        self._counts = {topic: count for topic, count in bag.counts.items() if count}
        self._mapped = [self._feed_for(column) for column in columns]
        self._series: dict[tuple[Topic, Callable[[Any], Values]], Series] = {}
        self._takers: dict[str, list[tuple[Messages, Series]]] = defaultdict(list)
        """By topic."""

    def supplies(self, camera: str) -> list[Supply]:
        mapped = {column for feed in self._mapped for column in feed.columns}
        found = mavlink_feeds(self._counts)
        given = mapped.union(*(feed.columns for feed in found))
        for columns in ros_topics.KINDS:
            if not given.issuperset(columns):
                found += self._best(ros_topics.candidates(columns, self._counts, camera))
        found = [f._replace(columns=tuple(c for c in f.columns if c not in mapped)) for f in found]
        return [
            Supply(feed.topic.name, feed.columns, self._series_of(feed))
            for feed in (*self._mapped, *found)
            if feed.columns
        ]

    def add(self, record: Record) -> None:
        for messages, series in self._takers.get(record.topic.name, ()):
            series.add(messages.time(record), record.data)

    def read(self, since: int, until: int) -> None:
        for record in self._bag.records(self._takers, max(since, 0)) if self._takers else ():
            if record.time >= until:
                break
            self.add(record)

    def _series_of(self, feed: Feed) -> Series:
        key = feed.topic, feed.read
        if key not in self._series:
            messages = Messages(feed.topic)
            self._series[key] = Series(partial(_values, feed, messages))
            self._takers[feed.topic.name].append((messages, self._series[key]))
        return self._series[key]

    def _best(self, feeds: list[Feed]) -> list[Feed]:
        """One for the whole dive: MAVROS sends positions with no fix while a USBL has one."""
        return [next(filter(self._has_values, feeds), feeds[0])] if feeds[1:] else feeds

    def _has_values(self, feed: Feed) -> bool:
        bag, messages = self._bag, Messages(feed.topic)
        for probe in range(PROBES):
            since = (bag.origin or 0) + bag.length() * probe // PROBES
            record = next(bag.records([feed.topic.name], since), None)
            if record and feed.columns[0] in _values(feed, messages, record.data):
                return True
        return False

    def _feed_for(self, column: Column) -> Feed:
        named = (t for t in self._counts if t.name.lstrip("/") == column.topic.lstrip("/"))
        if (topic := next(named, None)) is None:
            cause = f"it has no message on {column.topic}, for the column {column.name}"
            raise MediaError(self._bag.path, f"{cause}; {self._bag.describe()}")
        return Feed(topic, (column.name,), partial(_mapped, column, self._path(column, topic)))

    def _path(self, column: Column, topic: Topic) -> str:
        """MAVLink's fields may be named without the `message` that holds them."""
        messages, fields = Messages(topic), ""
        for record in islice(self._bag.records([topic.name]), FIRST_MESSAGES):
            if (message := messages.parse(record.data)) is not None:
                for path in (column.field, f"message.{column.field}"):
                    if field(message, path) is not None or path in field_paths(message):
                        return path
                fields = ", ".join(field_paths(message))
        cause = f"{topic.name} has no field {column.field}; its fields are {fields}"
        unknown = f"{topic.name} cannot be read: the bag has no usable definition of {topic.type}"
        raise MediaError(self._bag.path, cause if fields else unknown)


def _values(feed: Feed, messages: Messages, data: bytes) -> Values:
    message = messages.parse(data)
    return {} if message is None else feed.read(message)


def _mapped(column: Column, path: str, message: Any) -> Values:
    value = field(message, path)
    return {} if value is None else column.values(value)
