"""Footage that has no references, but does show over time where there is only water."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from uw_enhance_ros.errors import DataError
from uw_enhance_ros.media.opening import open_recording
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.pipeline.view import View
from uw_enhance_ros.quality.extent import STAYS, find_extent
from uw_enhance_ros.quality.persistence import BASELINE, Persistence
from uw_enhance_ros.quality.picture import GatePicture, grown
from uw_enhance_ros.quality.preview import labelled, preview, shrink
from uw_enhance_ros.quality.texture import SNOWY, texture

MOST_FRAMES = 256
"""Kept of each recording, evenly spread."""
KEPT_SIDE = 640
HELD_OUT = 4
"""The last frame in this many of each recording is not learnt from."""
SIDE = 128
LEAST_WATER = 0.02
"""The share of the footage that must be particles in open water, for there to be a lesson in it."""
SHOWN = 6
FIGURES = (
    "transmission in open water",
    "gain on its particles",
    "transmission of surfaces",
    "gain on them",
)


class Example(NamedTuple):
    """The masks are SIDE×SIDE, and leave out what is in doubt."""

    picture: np.ndarray
    water: np.ndarray
    """Where the detail looks like particles, and does not stay put."""
    surface: np.ndarray


class Footage:
    def __init__(self, paths: Sequence[Path]) -> None:
        self._used: list[Example] = []
        self._unused: list[Example] = []
        for path in paths:
            examples = [example for pair in _spread_pairs(path) for example in _examples(*pair)]
            if len(examples) < HELD_OUT:
                raise DataError(f"{path} is too short or too small to show what stays put in it")
            end = len(examples) - len(examples) // HELD_OUT
            self._used += examples[:end]
            self._unused += examples[end:]
        if np.mean([example.water for example in self._used]) < LEAST_WATER:
            raise DataError(
                f"{', '.join(map(str, paths))} shows no open water with particles to learn from in "
                "its first three quarters; add footage that looks away from the structure"
            )

    def thumbnails(self) -> Tensor:
        """N×4×SIDE×SIDE in [0, 1], of the frames to learn from: BGR, and the mask of water."""
        stacked = [np.dstack([View(e.picture).thumbnail(SIDE, True), e.water]) for e in self._used]
        return torch.from_numpy(np.stack(stacked)).permute(0, 3, 1, 2)

    def compare(
        self, model: str, before: str, after: str
    ) -> tuple[dict[str, tuple[float, float]], np.ndarray]:
        """On the frames that were not used: figures with two sets of weights, and a sheet."""
        figures, columns = [], []
        shown = [e.picture for e in self._unused[:: -(-len(self._unused) // SHOWN)]]
        for name, weights in (("before", before), ("after", after)):
            with Enhancer(model=model, weights=weights, device="cpu") as enhance:
                figures.append(_figures(enhance, self._unused))
                rows = [cv2.resize(preview(f, enhance(f)), (960, 180)) for f in shown]
            columns.append(labelled(np.vstack(rows), name))
        return dict(zip(FIGURES, zip(*figures, strict=True), strict=True)), np.hstack(columns)


def _spread_pairs(path: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    """Frames, each after the one that came BASELINE before it."""
    pairs: list[tuple[np.ndarray, np.ndarray]] = []
    recent: deque[tuple[int, np.ndarray]] = deque()
    every = 1
    with closing(open_recording(path)) as source:
        items = source.items(source.choose([])[:1])
        for number, frame in enumerate(item for item in items if isinstance(item, Frame)):
            recent.append((frame.time, shrink(frame.picture, KEPT_SIDE)))
            while len(recent) > 2 and not 0 < frame.time - recent[1][0] < BASELINE * 1e9:
                recent.popleft()
            if number % every == 0 and frame.time - recent[0][0] >= BASELINE * 1e9:
                pairs.append((recent[0][1], recent[-1][1]))
            if len(pairs) > MOST_FRAMES:
                pairs, every = pairs[::2], 2 * every
    return pairs


def _examples(earlier: np.ndarray, picture: np.ndarray) -> Iterator[Example]:
    """One, or none if the two cannot be compared."""
    before, now = (GatePicture.of(frame, View(frame)) for frame in (earlier, picture))
    if not before or not now or before.levels.shape != now.levels.shape:
        return
    persistence = Persistence()
    persistence.add(before, 0)
    persistence.add(now, BASELINE)
    found, match = find_extent(now, persistence).found, persistence.match()
    assert match is not None
    is_clear_of_it = grown(found.view(np.uint8), 2) == 0
    water = is_clear_of_it & (texture(now).snowiness > SNOWY) & (match.correlation < STAYS)
    masks = (cv2.resize(m.astype(np.float32), (SIDE, SIDE)) > 0.5 for m in (water, found))
    yield Example(picture, *masks)


def _figures(enhance: Enhancer, examples: Sequence[Example]) -> list[float]:
    def detail(picture: np.ndarray) -> np.ndarray:
        small = cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        levels = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32)
        return np.abs(levels - cv2.GaussianBlur(levels, (0, 0), 2))

    sums = np.zeros((2, 4))
    for picture, *masks in examples:
        result = enhance(picture)
        maps = [cv2.resize(result.small_transmission, (SIDE, SIDE)), np.ones((SIDE, SIDE))]
        maps += [detail(result.view.area.of(frame)) for frame in (result.image, picture)]
        sums += [[values[mask].sum() for values in maps] for mask in masks]
    with np.errstate(invalid="ignore"):  # those frames may have no water, or nothing else
        return (sums[:, ::2] / sums[:, 1::2]).ravel().tolist()
