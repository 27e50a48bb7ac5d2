"""A topic that gives some columns."""

from collections.abc import Callable
from typing import Any, NamedTuple

from uw_enhance_ros.media.navigation.columns import Values
from uw_enhance_ros.media.recording import Topic


class Feed(NamedTuple):
    topic: Topic
    columns: tuple[str, ...]
    read: Callable[[Any], Values]
    """From a parsed message. It may give more than `columns`."""
