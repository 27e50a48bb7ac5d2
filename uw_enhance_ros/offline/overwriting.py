"""What an output may replace: never an input."""

from collections.abc import Iterable
from pathlib import Path

from uw_enhance_ros.errors import MediaError


class OverwritePolicy:
    """Decides what may be written over."""

    def __init__(self, inputs: Iterable[Path], overwrite: bool) -> None:
        self.overwrite = overwrite
        self._inputs: set[tuple[int, int]] = set()
        for path in filter(Path.exists, inputs):
            files = filter(Path.is_file, path.iterdir()) if path.is_dir() else ()
            self._inputs.update(map(_identity, (path, *path.resolve().parents, *files)))

    def check(self, path: Path) -> None:
        """Raise unless `path` is free, or may be replaced."""
        if not path.exists():
            return
        if _identity(path) in self._inputs:
            raise MediaError(path, "the output would replace an input; choose another")
        if not self.overwrite:
            raise MediaError(path, "it exists already; use --overwrite to replace it")
        if path.is_dir() and any(
            entry.name != "metadata.yaml" and entry.suffix != ".mcap" for entry in path.iterdir()
        ):
            raise MediaError(path, "this folder holds more than a bag, so it is not replaced")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
