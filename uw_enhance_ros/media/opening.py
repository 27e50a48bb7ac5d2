"""Opening a path with the reader for what it holds."""

from collections.abc import Sequence
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.images import SUFFIXES, list_images
from uw_enhance_ros.media.kinds import BAG_SUFFIXES, VIDEO_SUFFIXES, Kind, files_in, kind_of
from uw_enhance_ros.media.recording import ReadOptions, Recording

MOST_NAMED = 5


def open_recording(
    path: Path, options: ReadOptions | None = None, joined: Sequence[Path] = ()
) -> Recording:
    """`joined` are the take's other files. Each reader's libraries load only if needed."""
    kind = kind_of(path)
    for other in joined:
        if kind_of(other) != kind or kind not in ("video", "bag"):
            raise MediaError(other, "only videos can be joined to videos, and bags to bags")
    source = _reader(path, kind, options or ReadOptions(), joined)
    if path.is_dir():
        _name_what_is_left_out(source, kind)
    return source


def content_files(path: Path) -> list[Path]:
    """Those that its recording would hash, found without opening it, since it may be damaged."""
    from uw_enhance_ros.media.bags.splits import splits_in
    from uw_enhance_ros.media.bags.sqlite_file import with_logs

    if not path.is_dir():
        return with_logs([path])
    return with_logs(splits_in(path).files) if kind_of(path) == "bag" else list_images(path)


def _name_what_is_left_out(source: Recording, kind: Kind) -> None:
    """A folder is read as one kind. Where it could have been the other, the rest is a loss."""
    folder = source.path
    read_as = "a bag" if kind == "bag" else "pictures"
    others = files_in(folder, SUFFIXES if kind == "bag" else BAG_SUFFIXES)
    tell = source.remark if kind == "bag" and (folder / "metadata.yaml").exists() else source.lose
    for files, say in ((others, tell), (files_in(folder, VIDEO_SUFFIXES), source.remark)):
        if files:
            names = ", ".join(file.name for file in files[:MOST_NAMED])
            more = f" and {len(files) - MOST_NAMED} more" * (len(files) > MOST_NAMED)
            say(f"the folder was read as {read_as}, which leaves out {names}{more}")


def _reader(path: Path, kind: Kind, options: ReadOptions, joined: Sequence[Path]) -> Recording:
    if kind == "bag":
        from uw_enhance_ros.media.bags.reader import Bag

        return Bag(path, options, joined)
    if kind == "video":
        from uw_enhance_ros.media.video import Video

        return Video(path, options, joined)
    from uw_enhance_ros.media.pictures import Pictures

    return Pictures(path, options)
