"""A campaign's `index.html`, which covers every report in its folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import write_whole
from uw_enhance_ros.offline.overwriting import Obstacle, OverwritePolicy
from uw_enhance_ros.offline.report.index import index_page, is_index
from uw_enhance_ros.offline.report.summary import read_summary


class IndexFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "index.html"

    def is_there(self) -> bool:
        return is_index(self.path)

    def check_the_way(self) -> None:
        if os.path.lexists(self.path) and not self.is_there():
            OverwritePolicy([], overwrite=True).check([Obstacle(self.path, ours=False)])

    def write(self, failures: Sequence[tuple[Path, MediaError]]) -> None:
        self.check_the_way()
        pages = self.path.parent.glob("*.report.html")
        dives = [(page.name, summary) for page in pages if (summary := read_summary(page))]
        page = index_page(dives, [_row(*failure) for failure in failures])
        write_whole(self.path, page.encode())

    def refresh(self, failures: Sequence[tuple[Path, MediaError]]) -> None:
        """After a run without reports, which may have removed some of those that it lists."""
        if any(map(read_summary, self.path.parent.glob("*.report.html"))):
            self.write(failures)
        else:
            self.path.unlink()


def _row(source: Path, error: MediaError) -> tuple[str, str]:
    """With no folder names: it goes to a client, and is the same wherever it was run."""
    name, blamed = (Path(str(path)).absolute().name for path in (source, error.path))
    return name, error.cause if blamed == name else f"{blamed}: {error.cause}"
