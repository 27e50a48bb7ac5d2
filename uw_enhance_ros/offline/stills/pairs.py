"""Writing each chosen frame twice under one name: as the camera gave it, and enhanced."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from uw_enhance_ros.media.atomic import blamed_on, staged, uninterrupted
from uw_enhance_ros.media.navigation.columns import Column
from uw_enhance_ros.media.navigation.lookup import Lookup
from uw_enhance_ros.media.picture_writer import encode_still
from uw_enhance_ros.media.recording import Frame, ros_name
from uw_enhance_ros.offline.jobs import stem_of
from uw_enhance_ros.offline.outputs import Output, Run
from uw_enhance_ros.offline.overwriting import Obstacle
from uw_enhance_ros.offline.ownership import note_in
from uw_enhance_ros.offline.stills.tags import described, exif_of
from uw_enhance_ros.pipeline.enhancer import Enhancer


class Pairs(Output):
    """A pair depends on its frame alone, so one that is there already has the very same bytes."""

    is_needed = True

    def __init__(self, run: Run, enhancer: Enhancer, columns: Sequence[Column]) -> None:
        self._run, self._enhancer, self.path = run, enhancer, run.job.output
        self._navigation = Lookup(run.source, columns)
        self._written: dict[Path, Path] = {}

    def add(self, frame: Frame) -> None:
        run = self._run
        time = max(run.source.time_into(frame), 0)
        still = described(frame, time / 1e9, self._navigation.at(frame))
        exif, name = exif_of(frame, still), self._name(frame, time)
        versions = {
            "raw": (frame.picture, run.provenance.raw_note()),
            "enhanced": (self._enhancer(frame.picture).image, run.provenance.note([])),
        }
        contents = {
            self.path / folder / name: encode_still(
                picture, exif, json.dumps(note | {"still": still})
            )
            for folder, (picture, note) in versions.items()
        }
        new = [p for p, data in contents.items() if not (p.is_file() and p.read_bytes() == data)]
        with ExitStack() as cleanup:
            drafts = [cleanup.enter_context(staged(path)) for path in new]
            for draft in drafts:
                with blamed_on(draft.path):
                    draft.partial.write_bytes(contents[draft.path])
                draft.flush()
            run.policy.check([self._obstacle(path) for path in new if os.path.lexists(path)])
            with uninterrupted():
                for draft in drafts:
                    draft.publish()
                self._written |= {path: path for path in contents}

    def files(self) -> dict[Path, Path]:
        return self._written

    def _name(self, frame: Frame, time: int) -> str:
        """Names sort by time, and two dives or cameras can share a folder."""
        source = self._run.source
        has_several = len({*source.cameras, frame.camera}) > 1
        camera = ros_name(frame.camera).replace("/", "_") if has_several else ""
        minutes, milliseconds = divmod(round(time / 1e6), 60_000)
        clock = f"{minutes // 60:02d}h{minutes % 60:02d}m{milliseconds / 1000:06.3f}s"
        return f"{stem_of(source.path)}{camera}_{clock}.png"

    def _obstacle(self, path: Path) -> Obstacle:
        if (note := note_in(path)) is None:
            return Obstacle(path, ours=False)
        difference = self._run.provenance.difference(note) if "model" in note else None
        return Obstacle(path, True, f"it exists already, made {difference or 'otherwise'}")
