"""Writing a file or a folder whole, or not at all."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uw_enhance_ros.errors import MediaError


@contextmanager
def whole_or_nothing(path: Path) -> Iterator[Path]:
    """Gives a hidden name to write to, which becomes `path` only if the block finishes."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove(partial)  # from a run that was killed
        yield partial
        if partial.is_dir() or path.is_dir():
            _remove(path)
        partial.replace(path)
    except OSError as error:
        raise MediaError(path, error) from None
    finally:
        if partial.exists():
            _remove(partial)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
