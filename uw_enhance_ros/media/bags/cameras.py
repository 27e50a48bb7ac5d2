"""Which of a bag's image topics are its cameras."""

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.recording import Topic
from uw_enhance_ros.media.topics import base_topic

OUR_TOPICS = re.compile(r"/uw_enhance(_\d+)?/")
IMAGE_TYPES = (types.IMAGE, types.COMPRESSED, *types.PACKETS)
"""From the least loss of detail to the most."""
COMPLETE = 0.9
"""A transport with a smaller share of the camera's frames gives way to a fuller one: a recorder
that cannot keep up drops the raw frames first."""


def transports(counts: Mapping[Topic, int]) -> dict[str, list[Topic]]:
    """Each camera's image topics by its base topic, the best first."""
    groups = defaultdict(list)
    for topic, count in counts.items():
        if count and topic.type in IMAGE_TYPES and topic.encoding == "cdr":
            groups[base_topic(topic.name)].append(topic)
    for topics in groups.values():
        most = max((counts[topic] for topic in topics if _can_decode(topic)), default=0)
        ranks = {
            t: (not _can_decode(t), counts[t] < COMPLETE * most, IMAGE_TYPES.index(t.type))
            for t in topics
        }
        topics.sort(key=ranks.__getitem__)
    return dict(groups)


def is_depth(message: Any) -> bool:
    label = getattr(message, "encoding", None) or getattr(message, "format", "")
    return bool(re.search("32FC1|16UC1|compressedDepth", label))


def _can_decode(topic: Topic) -> bool:
    return not topic.name.endswith(("/zstd", "/compressedDepth"))
