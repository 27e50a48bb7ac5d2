"""A bag with every original message, and the node's topics added."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np

from uw_enhance_ros.errors import FrameError
from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.reader import Bag
from uw_enhance_ros.media.bags.writer import BagWriter
from uw_enhance_ros.media.pixels import encode_jpeg
from uw_enhance_ros.media.recording import Beside, Record, Recording, Topic, ros_name
from uw_enhance_ros.media.topics import base_topic, info_topic
from uw_enhance_ros.offline.sinks import Enhanced, Sink
from uw_enhance_ros.settings import NodeSettings


class BagSink(Sink):
    def __init__(
        self,
        folder: Path,
        name: str,
        source: Recording,
        cameras: Sequence[str],
        maps: bool,
        settings: NodeSettings,
    ) -> None:
        bag = self._bag = source if isinstance(source, Bag) else None
        self._writer = BagWriter(folder, name, bag.custom_data if bag else {})
        self._maps, self._settings = maps, settings
        self._nodes = node_names(cameras, [topic.name for topic in bag.counts] if bag else [])
        self._raw: set[str] = set()
        self._info_topics: dict[str, str] = {}
        self._infos: dict[str, Record] = {}
        if bag is None:
            return
        self._raw = {c for c in cameras if bag.image_topics[c].type == types.IMAGE}
        self._info_topics = {camera: info_topic(camera) for camera in cameras}
        for topic in bag.counts:
            self._writer.channel(topic)
            if _is_info(topic) and topic.name in self._info_topics.values():
                # A driver sends a frame's info after the frame, and the first needs one too.
                for first in islice(bag.records([topic.name]), 1):
                    self._infos[topic.name] = first

    def copy(self, item: Beside) -> None:
        if isinstance(item, Record):
            self._writer.write(item)
            if item.topic.name in self._infos and _is_info(item.topic):
                self._infos[item.topic.name] = item

    def write(self, enhanced: Enhanced) -> None:
        frame, result, quality = enhanced
        node = self._nodes[frame.camera]
        header = types.header(frame.stamp, frame.frame_id)
        logged = frame.time if frame.logged is None else frame.logged  # beside the original

        def add(topic: str, message: Any) -> None:
            self._writer.write_message(f"{node}/{topic}", logged, message)

        if frame.camera in self._raw:
            add("image", types.image(header, result.image, "bgr8"))
        else:
            payload = encode_jpeg(result.image, self._settings.jpeg_quality)
            add("image/compressed", types.jpeg(header, payload))
        if latest := self._infos.get(self._info_topics.get(frame.camera, "")):
            with suppress(FrameError):  # it is copied all the same
                add("camera_info", replace(types.parse(latest), header=header))
        if self._maps and quality:
            values = np.empty(result.map_shape(self._settings.map_scale), np.float32)
            add("transmission", types.image(header, result.draw_map(values), "32FC1"))
            add("rmt", types.image(header, result.draw_map(values, reverse=True), "32FC1"))
            add("quality", types.diagnostics(header, quality.status(node, frame.frame_id)))

    def finish(self, note: str) -> None:
        self._writer.finish(note, self._bag.extras() if self._bag else ())

    def close(self) -> None:
        self._writer.close()


def _is_info(topic: Topic) -> bool:
    return topic.type == types.CAMERA_INFO and topic.encoding == "cdr"


def node_names(cameras: Sequence[str], taken: Collection[str]) -> dict[str, str]:
    """/uw_enhance for one camera; for several, the same in each camera's namespace."""
    spaces = {c: base_topic(c).rpartition("/")[0] for c in cameras}
    if len(set(spaces.values())) < len(cameras):
        spaces = {camera: camera for camera in cameras}
    names: dict[str, str] = {}
    for camera, space in spaces.items():
        base = ros_name(f"{space if len(cameras) > 1 else ''}/uw_enhance")
        # A dive recorded with the node running has these topics already.
        candidates = (base + (f"_{n}" if n > 1 else "") for n in count(1))
        used = [*taken, *(f"{name}/" for name in names.values())]
        names[camera] = next(c for c in candidates if not any(t.startswith(f"{c}/") for t in used))
    return names
