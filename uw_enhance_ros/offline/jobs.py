"""Which output each input goes to, and what came of it."""

from collections.abc import Callable, Sequence
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple, TypeAlias

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.kinds import CONTAINERS, Kind, kind_of
from uw_enhance_ros.media.picture_writer import FORMATS
from uw_enhance_ros.media.subtitles import SUFFIXES as SUBTITLES

LITTER = ("thumbs.db", "desktop.ini")

Progress: TypeAlias = Callable[[int, int | None], None]
"""Is told the frames that are done, and about how many there are."""


class Job(NamedTuple):
    source: Path
    output: Path
    kind: Kind
    """Of the output."""
    joined: tuple[Path, ...] = ()
    """The other files of the same take."""

    @property
    def sources(self) -> tuple[Path, ...]:
        return self.source, *self.joined

    def absolute(self) -> "Job":
        source, *joined = (path.absolute() for path in self.sources)
        return Job(source, self.output.absolute(), self.kind, tuple(joined))

    def are_stills(self, fps: float | None) -> bool:
        """Whether each frame stands alone, with no history and no duration."""
        return self.kind in ("image", "images") and not fps


class Outcome(NamedTuple):
    frames: int
    """0 if all was done already."""
    losses: list[str]
    remarks: list[str]
    failures: list[MediaError]
    """Pictures of a folder that were not done."""


def single_job(source: Path, output: Path) -> Job:
    """The output's extension decides what it is."""
    kind, suffix = kind_of(source), output.suffix.lower()
    if output.is_dir() and kind in ("image", "video") and not (output / "metadata.yaml").exists():
        return job_in_folder(source, output, None)
    if suffix in CONTAINERS:
        return Job(source, output, "video")
    if suffix in FORMATS and kind == "image":
        return Job(source, output, "image")
    if suffix[1:2].isalpha() and not output.is_dir():  # dive_2027.01.02 has no extension
        valid = ", ".join(FORMATS if kind == "image" else CONTAINERS)
        folder = "a folder" if kind in ("image", "images") else "a ROS 2 bag folder"
        raise MediaError(output, f"it must end in {valid}, or have no extension for {folder}")
    if kind == "image":
        return job_in_folder(source, output, None)
    return Job(source, output, "images" if kind == "images" else "bag")


def job_in_folder(source: Path, folder: Path, video: str | None) -> Job:
    """An output of the input's own name and kind; with `video`, a video of that suffix."""
    kind, stem = kind_of(source), stem_of(source)
    if kind == "image":
        return Job(source, folder / picture_name(source), "image")
    if kind == "video" and not video:
        video = source.suffix if source.suffix.lower() in CONTAINERS else ".mkv"
    if video:
        return Job(source, folder / f"{stem}{video}", "video")
    return Job(source, folder / stem, kind)


def without_companions(inputs: Sequence[Path]) -> list[Path]:
    """Each once. `dives/*` also names the telemetry that goes with a video, and Windows' litter."""
    inputs = [path for path in inputs if path.name.lower() not in LITTER] or inputs
    stems = {(path.parent, path.stem) for path in inputs if path.suffix.lower() not in SUBTITLES}
    return [
        path
        for path in dict.fromkeys(inputs)
        if path.suffix.lower() not in SUBTITLES or (path.parent, path.stem) not in stems
    ]


def stem_of(source: Path) -> str:
    name = source.name or source.resolve().name
    return name if source.is_dir() else Path(name.removesuffix(".zstd")).stem


def picture_name(source: Path) -> str:
    """BMP cannot say that it is enhanced, so becomes PNG."""
    return source.name if source.suffix.lower() in FORMATS else f"{source.name}.png"


def picture_names(files: Sequence[Path]) -> dict[Path, str]:
    """An output name for each, so that `a.bmp` does not take that of `a.bmp.png`."""
    names = {file: file.name for file in files if file.suffix.lower() in FORMATS}
    taken = {name.casefold() for name in names.values()}
    for file in (file for file in files if file not in names):
        others = (f"{file.name}.{number}.png" for number in count(2))
        name = next(n for n in chain([picture_name(file)], others) if n.casefold() not in taken)
        names[file] = name
        taken.add(name.casefold())
    return names
