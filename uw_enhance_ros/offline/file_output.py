"""A video with its companion files, or a bag folder."""

import json
import os
from contextlib import closing
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import staged
from uw_enhance_ros.media.hashing import followed
from uw_enhance_ros.offline.companions import Companions
from uw_enhance_ros.offline.outputs import Output, Run
from uw_enhance_ros.offline.overwriting import Obstacle
from uw_enhance_ros.offline.ownership import bag_files, strangers_in
from uw_enhance_ros.offline.sinks import Sink


class FileOutput(Output):
    def __init__(self, run: Run) -> None:
        self._run, self.path = run, run.job.output
        if os.path.ismount(self.path) or self.path.resolve() in (Path.cwd(), *Path.cwd().parents):
            raise MediaError(self.path, "a bag is a folder of its own; name one inside this one")
        self.draft = run.cleanup.enter_context(staged(self.path))
        self._companions = Companions(run)
        self.is_needed = not (
            run.is_done(self.path, run.provenance) and self._companions.are_done()
        )

    def obstacles(self) -> list[Obstacle]:
        path, is_bag = self.path, self._run.job.kind == "bag"
        if is_bag and path.is_dir() and not any(path.iterdir()):
            return []
        found = self._run.obstacle_at(path, self._run.provenance)
        if found and path.is_dir() != is_bag:
            return [Obstacle(path, ours=False)]
        if found and found[0].ours and is_bag and (strangers := strangers_in(path)):
            return [Obstacle(path, False, f"uw-enhance did not write its {strangers[0]}")]
        return found + self._companions.obstacles()

    def open(self) -> Sink:
        self._sink = self._run.cleanup.enter_context(closing(_sink(self._run, self.draft.partial)))
        growing = self.draft.partial.glob("*.mcap") if self._run.job.kind == "bag" else ()
        self._followed = {file: self._run.cleanup.enter_context(followed(file)) for file in growing}
        return self._sink

    def finish(self) -> None:
        note = self._run.provenance.note(
            self._run.source.all_losses(), companions=self._companions.write()
        )
        self._sink.finish(json.dumps(note))
        self.draft.flush()

    def files(self) -> dict[Path, Path]:
        draft = self.draft.partial
        own = filter(Path.is_file, draft.rglob("*") if draft.is_dir() else [draft])
        return {self.path / f.relative_to(draft): f for f in own} | self._companions.files()

    def sha256(self, content: Path) -> str:
        """A bag is too large to read again. A video is rewritten at its end, so has to be."""
        is_followed = content in self._followed
        return self._followed[content].hexdigest() if is_followed else super().sha256(content)

    def kept(self) -> list[Path]:
        if self.is_needed:
            return []
        own = bag_files(self.path) if self.path.is_dir() else [self.path]
        return [*own, *self._companions.files()]

    def publish(self) -> None:
        self._companions.publish()
        self.draft.publish()


def _sink(run: Run, partial: Path) -> Sink:
    """Each kind's libraries load only if needed."""
    output, source, choices = run.job.output, run.source, run.choices
    if run.job.kind == "video":
        from uw_enhance_ros.offline.video_sink import VideoSink

        return VideoSink(partial, output.suffix, source, choices.side_by_side)
    from uw_enhance_ros.offline.bag_sink import BagSink

    return BagSink(partial, output.name, source, run.cameras, choices.maps, choices.encoding)
