"""A picture, or a folder of them, as a recording."""

from collections.abc import Collection, Iterator
from pathlib import Path

from uw_enhance_ros.errors import FrameError, MediaError
from uw_enhance_ros.media.images import list_images
from uw_enhance_ros.media.levels import Levels
from uw_enhance_ros.media.picture_metadata import page_count, time_taken
from uw_enhance_ros.media.pixels import decode_still
from uw_enhance_ros.media.recording import Frame, ReadOptions, Recording

DEFAULT_FPS = 30.0


class Pictures(Recording):
    """With `options.fps` they are a sequence; without, stills that have nothing in common."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self.files = list_images(path) if path.is_dir() else [path]
        self.origin = 0 if options.fps else None
        self.skip: set[Path] = set()
        self.losses_of: dict[Path, list[str]] = {}

    def frame_count(self, cameras: Collection[str]) -> int:
        return self._share_in_span(len(self.files) - len(self.skip))

    def length(self) -> int:
        return self._time(len(self.files))

    def items(self, cameras: Collection[str]) -> Iterator[Frame]:
        fps, bit_depth = self.options.fps, self.options.bit_depth or 0
        shared = Levels(bit_depth)
        for number, file in enumerate(self.files):
            time = self._time(number)
            if file in self.skip or not self.span.holds(time):
                continue
            try:
                with self.open_file(file) as content:
                    picture = decode_still(content.read(), shared if fps else Levels(bit_depth))
            except (OSError, FrameError) as error:
                if file == self.path:
                    raise MediaError(file, error) from None
                self.failures.append(MediaError(file, error))
                continue
            if (pages := page_count(file)) > 1:
                loss = f"{file.name} has {pages} pages, and all but the first were left out"
                self.losses_of[file] = [loss]
                self.lose(loss)
            time = time if fps else time_taken(file, self.options.time_zone) or time
            yield Frame("", number, time, time, picture, origin=file)

    def _time(self, number: int) -> int:
        return round(number * 1e9 / (self.options.fps or DEFAULT_FPS))
