"""What a run may replace: only what we wrote, only when asked, and never an input."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from uw_enhance_ros.errors import MediaError

NOT_OURS = "it exists, and uw-enhance did not write it"


class Obstacle(NamedTuple):
    """Something that a run would replace or remove."""

    path: Path
    ours: bool
    description: str = NOT_OURS


class OverwritePolicy:
    def __init__(self, inputs: Iterable[Path], overwrite: bool) -> None:
        self.overwrite = overwrite
        self._inputs: set[tuple[int, int]] = set()
        for path in filter(Path.exists, inputs):
            files = filter(Path.is_file, path.iterdir()) if path.is_dir() else ()
            self._inputs.update(map(_identity, (path, *path.resolve().parents, *files)))

    def check(self, obstacles: list[Obstacle]) -> None:
        """Raise unless all may be replaced. The flag is advised only where it would work."""
        for path, ours, description in obstacles:
            if path.exists() and _identity(path) in self._inputs:
                raise MediaError(path, "the output would replace an input; choose another")
            if not ours:
                raise MediaError(path, f"{description}; choose another output, or move it away")
        if obstacles and not self.overwrite:
            path, _, description = obstacles[0]
            raise MediaError(
                path, f"{description}; choose another output, or replace it with --overwrite"
            )


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
