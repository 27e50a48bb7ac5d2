"""Learning from footage that has no references: its water is lent to the simulator."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.quality.preview import labelled, preview, shrink
from uw_enhance_ros.simulation.site import Patch

MOST_FRAMES = 256
"""Kept of each recording, evenly spread."""
KEPT_SIDE = 640
HELD_OUT = 4
"""The last frame in this many of each recording is not learnt from."""
SIDE, PATCH = 128, 40
"""Of the thumbnail, and of the square of it that is taken for water."""
WATER = 0.3
"""The most transmission that a frame's emptiest square may have. It is twice the map's own line
for structure, since the water worth learning is what the model half takes for a surface."""
SHOWN = 6


class Footage:
    def __init__(self, paths: Sequence[Path], model: str, weights: str) -> None:
        """`weights` are those that training starts from, and say where the water is."""
        self._model, self._weights = model, weights
        recordings = [_spread_frames(path) for path in paths]
        ends = [len(frames) - max(len(frames) // HELD_OUT, 1) for frames in recordings]
        split = list(zip(recordings, ends, strict=True))
        self._unused = [frame for frames, end in split for frame in frames[end:]]
        self.patches = []
        with Enhancer(model=model, weights=weights, device="cpu") as enhance:
            for frame in (frame for frames, end in split for frame in frames[:end]):
                result = enhance(frame)
                square = _emptiest(result)
                if _map(result)[square].mean() < WATER:
                    levels = result.view.thumbnail(SIDE)[square]
                    self.patches.append(Patch(np.stack(cv2.split(levels))))
        if not self.patches:
            raise DataError(
                f"{', '.join(map(str, paths))} shows no open water to learn from in its first "
                "three quarters; add footage that looks away from the structure"
            )

    def compare(self, tuned: Path) -> tuple[dict[str, tuple[float, float]], np.ndarray]:
        """On the frames that were not used: figures before and after, and a sheet of both."""
        figures, columns = [], []
        shown = self._unused[:: -(-len(self._unused) // SHOWN)]
        squares: list[tuple[slice, slice]] = []
        for name, weights in (("before", self._weights), ("after", tuned)):
            with Enhancer(model=self._model, weights=weights, device="cpu") as enhance:
                results = [enhance(frame) for frame in self._unused]
                rows = [cv2.resize(preview(f, enhance(f)), (960, 180)) for f in shown]
            squares = squares or [_emptiest(result) for result in results]
            figures.append(np.mean(list(map(_figures, results, squares)), 0).tolist())
            columns.append(labelled(np.vstack(rows), name))
        names = "transmission in open water", "gain on its particles and noise", "gain on surfaces"
        return dict(zip(names, zip(*figures, strict=True), strict=True)), np.hstack(columns)


def _spread_frames(path: Path) -> list[np.ndarray]:
    frames: list[np.ndarray] = []
    every = 1
    with closing(open_recording(path)) as source:
        items = source.items(source.choose([])[:1])
        for number, frame in enumerate(item for item in items if isinstance(item, Frame)):
            if number % every == 0:
                frames.append(shrink(frame.picture, KEPT_SIDE))
            if len(frames) > MOST_FRAMES:
                frames, every = frames[::2], 2 * every
    if len(frames) < HELD_OUT:
        raise DataError(f"{path} has {len(frames)} readable frames; at least {HELD_OUT} are needed")
    return frames


def _map(result: Result) -> np.ndarray:
    return cv2.resize(result.small_transmission, (SIDE, SIDE))


def _emptiest(result: Result) -> tuple[slice, slice]:
    fits = slice(PATCH // 2, SIDE - PATCH // 2 + 1)
    left, top = cv2.minMaxLoc(cv2.blur(_map(result), (PATCH, PATCH))[fits, fits])[2]
    return slice(top, top + PATCH), slice(left, left + PATCH)


def _figures(result: Result, water: tuple[slice, slice]) -> tuple[float, float, float]:
    def detail(picture: np.ndarray) -> np.ndarray:
        small = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        levels = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)
        return np.abs(levels - cv2.GaussianBlur(levels, (0, 0), 2)) + 1e-3

    before, after = detail(result.view.sample), detail(result.view.area.of(result.image))
    transmission = _map(result)
    surfaces = transmission >= np.quantile(transmission, 0.9)
    gains = (after[part].mean() / before[part].mean() for part in (water, surfaces))
    return transmission[water].mean(), *gains
