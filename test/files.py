"""Looking at what a command did to a folder."""

from pathlib import Path

STORED = Path(__file__).parent / "stored"


def snapshot(folder):
    """Every file's content, hidden ones too."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hidden(folder):
    return sorted(folder.rglob(".*"))
