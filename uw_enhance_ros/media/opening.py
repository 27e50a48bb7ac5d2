"""Opening a path with the reader for what it holds."""

from pathlib import Path

from uw_enhance_ros.media.kinds import kind_of
from uw_enhance_ros.media.recording import ReadOptions, Recording


def open_recording(path: Path, options: ReadOptions | float | None = None) -> Recording:
    """Each reader's libraries load only if needed."""
    if not isinstance(options, ReadOptions):
        options = ReadOptions(fps=options)
    kind = kind_of(path)
    if kind == "bag":
        from uw_enhance_ros.media.bags.reader import Bag

        return Bag(path)
    if kind == "video":
        from uw_enhance_ros.media.video import Video

        return Video(path)
    from uw_enhance_ros.media.pictures import Pictures

    return Pictures(path, options)
