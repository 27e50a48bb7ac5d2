"""Many clips at once, a long dive's memory, and one still from an hour of video."""

import os
import resource
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from subprocess import Popen
from typing import Any

import av
import psutil

from uw_enhance_ros.media.hashing import sha256_of
from uw_enhance_ros.tools.bench import footage
from uw_enhance_ros.tools.bench.commands import cost_of, flags_of
from uw_enhance_ros.tools.bench.dask_cluster import dask_cluster
from uw_enhance_ros.tools.tables import table

CLIPS, CLIP_SECONDS, DIVE_SECONDS = 40, 2, 10
RATE, BIT_RATE = 30, 8 * 10**6
"""A second of 1080p, with one key frame, is repeated to make every video here."""


def campaign_table(settings: Mapping[str, Any], clip: Path | None) -> Iterator[str]:
    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        second = _second(folder, clip)
        clips = [_repeated(second, folder / f"{n}.mp4", CLIP_SECONDS) for n in range(CLIPS)]
        process = ["process", *clips, "--report", "--quiet", *flags_of(settings)]
        runs = {f"--jobs {n}": _campaign([*process, f"--jobs={n}"], folder) for n in (1, cores)}
        with dask_cluster(cores) as (address, servers):
            runs[f"--cluster of {cores} workers"] = _campaign(
                [*process, f"--cluster={address}"], folder, servers
            )
    usual, _, hashes = runs[f"--jobs {cores}"]
    title = f"{CLIPS} clips of {CLIP_SECONDS} s at 1080p, with --report"
    yield table(
        [title, "seconds", "time", "frames a second", "cores busy", "same bytes"],
        (
            [
                name,
                f"{seconds:.1f}",
                f"{seconds / usual:.2f}×",
                f"{CLIPS * CLIP_SECONDS * RATE / seconds:.0f}",
                f"{100 * busy / seconds / cores:.0f} %",
                "yes" if made == hashes else "NO",
            ]
            for name, (seconds, busy, made) in runs.items()
        ),
    )


def length_table(settings: Mapping[str, Any], clip: Path | None) -> Iterator[str]:
    """An hour of video takes 3.6 GB in the temporary folder."""
    flags, rows = ["--quiet", "--overwrite", *flags_of(settings)], []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        second = _second(folder, clip)
        for seconds in (DIVE_SECONDS, 10 * DIVE_SECONDS):
            dive = _repeated(second, folder / "dive.mp4", seconds)
            cost = cost_of(["process", dive, "-o", folder / "out.mp4", "--report", *flags])
            rows.append([f"process --report, {seconds} s", *cost.cells()])
        for suffix in (".mp4", ".mkv", ".ts"):
            hour = _repeated(second, folder / f"hour{suffix}", 3600)
            os.sync()
            cost = cost_of(["stills", hour, "-o", folder / "stills", "--at", "50:00.9", *flags])
            size = f"{hour.stat().st_size / 1e9:.1f} GB"
            rows.append([f"one still from an hour of {suffix} ({size})", *cost.cells()])
            hour.unlink()
    yield table(["Whole command, 1080p H.264", "seconds", "peak MB"], rows)


def _campaign(
    arguments: Sequence[object], folder: Path, servers: Sequence[Popen] = ()
) -> tuple[float, float, dict[str, str]]:
    """Seconds by the clock and of processor time, and each output's hash."""

    def busy() -> float:
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)[:2]
        return sum(ended) + sum(sum(psutil.Process(s.pid).cpu_times()[:4]) for s in servers)

    before, output = busy(), folder / "out"
    seconds, spent = cost_of([*arguments, "-o", output]).seconds, busy() - before
    hashes = {file.name: sha256_of(file) for file in output.iterdir()}
    shutil.rmtree(output)
    return seconds, spent, hashes


def _second(folder: Path, clip: Path | None) -> Path:
    options = {"preset": "veryfast", "bf": "0", "x264-params": "scenecut=0:nal-hrd=cbr"}
    options |= {name: str(BIT_RATE) for name in ("maxrate", "bufsize")}
    with av.open(str(path := folder / "second.mov"), "w") as container:
        stream: Any = container.add_stream("libx264", RATE, options, bit_rate=BIT_RATE)
        stream.codec_context.width, stream.codec_context.height = footage.HD
        for picture in islice(cycle(footage.frames(footage.HD, clip)), RATE):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return path


def _repeated(second: Path, path: Path, seconds: int) -> Path:
    with av.open(str(second)) as source, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        contents = [bytes(packet) for packet in source.demux() if packet.size]
        for number, content in zip(range(seconds * RATE), cycle(contents)):
            packet = av.Packet(content)
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, RATE), 1
            packet.pts = packet.dts = number
            packet.is_keyframe = number % RATE == 0
            container.mux(packet)
    return path
