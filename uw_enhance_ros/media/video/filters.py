"""Chains of FFmpeg's video filters."""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import av
import av.filter

Label = TypeVar("Label")


def layout(frame: av.VideoFrame) -> tuple[Any, ...]:
    """What a chain is built for, and must be built again for if it changes."""
    return frame.width, frame.height, frame.format.name, frame.colorspace, frame.color_range


def chain(like: av.VideoFrame, *filters: tuple[str, str]) -> av.filter.Graph:
    """`filters` are names with their arguments."""
    graph = av.filter.Graph()
    source = "video_size={}x{}:pix_fmt={}:colorspace={}:range={}:time_base=1".format(*layout(like))
    nodes = [graph.add(*each) for each in (("buffer", source), *filters)]
    graph.link_nodes(*nodes, graph.add("buffersink")).configure()
    return graph


class Deinterlacer(Generic[Label]):
    """One progressive frame for each frame, at its first field's time. From the first interlaced
    frame on it runs one frame behind; until then it does nothing.
    """

    def __init__(self) -> None:
        self.used = False
        self._graph: av.filter.Graph | None = None
        self._layout: tuple[Any, ...] = ()
        self._labels: list[Label] = []

    def push(self, label: Label, frame: av.VideoFrame) -> Iterator[tuple[Label, av.VideoFrame]]:
        if self._graph and layout(frame) != self._layout:
            yield from self.flush()
        if not self._graph and frame.interlaced_frame:
            self._graph = chain(frame, ("bwdif", "mode=send_frame:deint=interlaced"))
            self._layout, self.used = layout(frame), True
        if self._graph:
            self._labels.append(label)
            yield from self._through(self._graph, frame)
        else:
            yield label, frame

    def flush(self) -> Iterator[tuple[Label, av.VideoFrame]]:
        """Call it at a gap too, so that fields from its two sides are not mixed."""
        if graph := self._graph:
            self._graph = None
            yield from self._through(graph, None)

    def _through(
        self, graph: av.filter.Graph, frame: av.VideoFrame | None
    ) -> Iterator[tuple[Label, av.VideoFrame]]:
        graph.vpush(frame)
        while True:
            try:
                progressive = graph.vpull()
            except (BlockingIOError, EOFError):
                return
            yield self._labels.pop(0), progressive
