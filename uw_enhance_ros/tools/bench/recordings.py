"""`uw-enhance process`, beside the same reading and writing with no enhancing."""

import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from uw_enhance_ros.media.bags import types
from uw_enhance_ros.media.bags.writer import BagWriter
from uw_enhance_ros.media.images import write_image
from uw_enhance_ros.media.recording import Frame
from uw_enhance_ros.media.video_writer import VideoWriter
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.jobs import single_job
from uw_enhance_ros.offline.overwriting import OverwritePolicy
from uw_enhance_ros.offline.process import Processor
from uw_enhance_ros.pipeline.enhancer import Enhancer
from uw_enhance_ros.pipeline.result import Result
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.bench.commands import cost_of, flags_of
from uw_enhance_ros.tools.tables import table

FRAMES = 120


class _Idle(Enhancer):
    """Hands the frame back untouched, which leaves only the reading and writing."""

    _first: Result | None = None

    def __call__(
        self, frame: np.ndarray, stamp: float | None = None, *, out: np.ndarray | None = None
    ) -> Result:
        self._first = self._first or super().__call__(frame)
        return Result(**{**vars(self._first), "image": frame})


def recordings_table(models: Sequence[str], settings: Mapping[str, Any]) -> Iterator[str]:
    cases: list[tuple[str, footage.Size, dict[str, str]]]
    cases = [(kind, footage.HD, {}) for kind in ("video", *footage.ENCODINGS)]
    cases += [("jpeg", size, {}) for size in (footage.VGA, footage.UHD)]
    cases += [("jpeg", footage.HD, {"model": model}) for model in models if len(models) > 1]
    rows = []
    for kind, size, changes in cases:
        with tempfile.TemporaryDirectory() as scratch:
            source = _record(Path(scratch), kind, size, FRAMES)
            ours, idle = _seconds(source, {**settings, **changes})
        name = " ".join([kind, "bag" * (kind != "video"), footage.name(size), *changes.values()])
        rows.append(
            [
                " ".join(name.split()),
                f"{FRAMES / ours:.0f}",
                f"{FRAMES / idle:.0f}",
                f"{ours / idle:.2f}×",
            ]
        )
    yield table(["process", "frames a second", "with no enhancing", "time"], rows)

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_image(folder / "in.jpg", footage.frames(footage.HD)[0])
        process = ["process", "--overwrite", "--quiet", *flags_of(settings), "-o"]
        commands = {
            "--help": ["--help"],
            "one 1080p picture": [*process, f"{folder}/out.jpg", f"{folder}/in.jpg"],
        }
        for count in (2 * FRAMES, 20 * FRAMES):
            bag = _record(folder, "jpeg", footage.HD, count)
            commands[f"jpeg bag of {count} frames"] = [*process, f"{folder}/out", str(bag)]
        yield table(
            ["Whole command", "seconds", "peak MB"],
            ([n, *cost_of(c).cells()] for n, c in commands.items()),
        )


def _record(folder: Path, kind: str, size: footage.Size, count: int) -> Path:
    times = range(10**9, 10**9 + count * 33_333_333, 33_333_333)
    if kind == "video":
        with closing(VideoWriter(path := folder / "in.mp4", ".mp4")) as video:
            for when, picture in zip(times, cycle(footage.frames(size))):
                video.write(Frame("", 0, when, when, picture), picture)
            video.finish()
        return path
    with closing(BagWriter(path := folder / f"in{count}", "in")) as bag:
        for when, pixels in zip(
            times, cycle([footage.encoded(p, kind) for p in footage.frames(size)])
        ):
            header = types.header(when, "camera")
            message = (
                types.jpeg(header, pixels) if kind == "jpeg" else types.image(header, pixels, kind)
            )
            bag.write_message("/camera/image", when, message)
        bag.finish()
    return path


def _seconds(source: Path, settings: dict[str, Any]) -> tuple[float, float]:
    """Enhancing and not: the best of three, by turns, since the first writes to a disk are slow."""
    job, policy = (
        single_job(source, source.with_stem("out")),
        OverwritePolicy([source], overwrite=True),
    )
    times: dict[type[Enhancer], list[float]] = {_Idle: [], Enhancer: []}
    for maker in [*times] * 3:
        processor = Processor(maker(**settings), Choices(), policy)
        start = time.perf_counter()
        processor.run(job, resume=False)
        times[maker].append(time.perf_counter() - start)
    return min(times[Enhancer]), min(times[_Idle])
