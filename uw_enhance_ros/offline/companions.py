"""Copies of the files that go beside a video, such as its telemetry."""

import hashlib
import os
from pathlib import Path

from uw_enhance_ros.media.atomic import Draft, blamed_on, staged
from uw_enhance_ros.media.kinds import VIDEO_SUFFIXES
from uw_enhance_ros.offline.outputs import Run
from uw_enhance_ros.offline.overwriting import Obstacle
from uw_enhance_ros.offline.ownership import note_in


class Companions:
    """A copy cannot carry a note, so the video's note holds the hash of each that we wrote."""

    def __init__(self, run: Run) -> None:
        self._run, self._video = run, run.job.output
        wanted = run.source.companions_of_span() if run.job.kind == "video" else {}
        self._wanted = {self._video.with_suffix(suffix): data for suffix, data in wanted.items()}
        self._drafts: list[Draft] = []

    def are_done(self) -> bool:
        return not self._missing() and not self._outdated()

    def obstacles(self) -> list[Obstacle]:
        ours = self._ours()
        return [
            Obstacle(path, True, "it exists already") if path in ours else Obstacle(path, False)
            for path in self._missing()
            if os.path.lexists(path)
        ]

    def write(self) -> dict[str, str]:
        """The hashes for the note. One that was there already, as the source's is, is not ours."""
        missing, ours = self._missing(), self._ours()
        for path in missing:
            self._drafts.append(draft := self._run.cleanup.enter_context(staged(path)))
            with blamed_on(path):
                draft.partial.write_bytes(self._wanted[path])
            draft.flush()
        return {p.suffix: _sha256(d) for p, d in self._wanted.items() if p in missing or p in ours}

    def files(self) -> dict[Path, Path]:
        """Where the bytes of each are now."""
        return {path: path for path in self._wanted} | {d.path: d.partial for d in self._drafts}

    def publish(self) -> None:
        for path in self._outdated():
            path.unlink()
        for draft in self._drafts:
            draft.publish()

    def _missing(self) -> list[Path]:
        return [path for path, data in self._wanted.items() if _content(path) != data]

    def _outdated(self) -> list[Path]:
        """Those of the video that is being replaced, which would pass for the new one's."""
        return [path for path in self._ours() if path not in self._wanted]

    def _ours(self) -> list[Path]:
        """Those that the earlier video came with, unless edited or shared with another video."""
        video = self._video
        hashes = (note_in(video) or {}).get("companions", {})
        if not hashes or any(
            other.stem == video.stem
            and other.name != video.name
            and other.suffix.lower() in VIDEO_SUFFIXES
            for other in video.parent.iterdir()
        ):
            return []
        paths = {video.with_suffix(suffix): digest for suffix, digest in hashes.items()}
        return [
            p for p, digest in paths.items() if p.is_file() and _sha256(p.read_bytes()) == digest
        ]


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
