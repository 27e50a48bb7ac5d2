"""One picture, or a folder of them. Each is put in place by itself, so a rerun does the rest."""

import json
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import Draft, locked, staged, whole_or_nothing
from uw_enhance_ros.media.picture_writer import encode_picture
from uw_enhance_ros.media.pictures import Pictures
from uw_enhance_ros.offline.jobs import picture_names
from uw_enhance_ros.offline.journal import Journal
from uw_enhance_ros.offline.outputs import Output, Run
from uw_enhance_ros.offline.overwriting import Obstacle
from uw_enhance_ros.offline.provenance import Provenance
from uw_enhance_ros.offline.sinks import Enhanced, Sink


class PictureOutput(Output):
    def __init__(self, run: Run, source: Pictures) -> None:
        self._run, self._source, self.path = run, source, run.job.output
        self._draft = run.cleanup.enter_context(staged(self.path))
        self.is_needed = not run.is_done(self.path, run.provenance)

    def obstacles(self) -> list[Obstacle]:
        return self._run.obstacle_at(self.path, self._run.provenance)

    def open(self) -> Sink:
        return _PictureSink(self._run, self._source, self._draft)

    def finish(self) -> None:
        self._draft.flush()

    def files(self) -> dict[Path, Path]:
        return {self.path: self._draft.partial}

    def kept(self) -> list[Path]:
        return [] if self.is_needed else [self.path]

    def publish(self) -> None:
        self._draft.publish()


class FolderOutput(Output):
    """A picture that is refused or cannot be made is a failure of its own; the rest go on."""

    def __init__(self, run: Run, source: Pictures) -> None:
        self.path = run.job.output
        if self.path.exists() and self.path.samefile(source.path):
            raise MediaError(self.path, "the output would replace an input; choose another")
        run.cleanup.enter_context(locked(self.path / "pictures", shown=self.path))
        self._run, self._source = run, source
        self._missing: dict[Path, Path] = {}
        """The output of each picture that is still to do."""
        self._kept: list[Path] = []
        self.refused = 0
        for file, name in picture_names(source.files).items():
            self._plan(file, self.path / name)
        self.is_needed = bool(self._missing)
        if run.job.are_stills(run.choices.fps) and not run.choices.report:
            source.skip = set(source.files) - self._missing.keys()

    def open(self) -> Sink:
        self._sink = _FolderSink(self._run, self._source, self._missing)
        return self._sink

    def finish(self) -> None:
        self._sink.wait()

    def files(self) -> dict[Path, Path]:
        return {path: path for path in self._sink.stored}

    def kept(self) -> list[Path]:
        return self._kept

    @property
    def done(self) -> int:
        return len(self._kept)

    def _plan(self, file: Path, output: Path) -> None:
        run = self._run
        provenance = Provenance(self._source, run.method, file)
        if run.is_done(output, provenance):
            self._kept.append(output)
            return
        try:
            run.policy.check(run.obstacle_at(output, provenance))
        except MediaError as error:
            self._source.failures.append(error)
            self.refused += 1
        else:
            self._missing[file] = output


class _PictureSink(Sink):
    def __init__(self, run: Run, source: Pictures, draft: Draft) -> None:
        self._run, self._source, self._draft = run, source, draft

    def write(self, enhanced: Enhanced) -> None:
        content = _encoded(self._run, self._source, self._source.path, enhanced, self._draft.path)
        self._draft.partial.write_bytes(content)


class _FolderSink(Sink):
    """One picture waits for the disk while the next is encoded."""

    def __init__(self, run: Run, source: Pictures, outputs: dict[Path, Path]) -> None:
        self._run, self._source, self._outputs = run, source, outputs
        self._storer = run.cleanup.enter_context(ThreadPoolExecutor(1))
        self.stored: list[Path] = []
        self._storing: Future[None] | None = None

    def write(self, enhanced: Enhanced) -> None:
        file = enhanced.frame.origin
        if not isinstance(file, Path) or file not in self._outputs:
            return
        try:
            content = _encoded(self._run, self._source, file, enhanced, self._outputs[file])
        except MediaError as error:
            self._source.failures.append(error)
        else:
            self.wait()
            self._storing = self._storer.submit(self._store, file, content)

    def wait(self) -> None:
        if self._storing:
            self._storing.result()

    def _store(self, file: Path, content: bytes) -> None:
        run, output = self._run, self._outputs[file]
        with whole_or_nothing(output) as partial:
            run.policy.check(run.obstacle_at(output, Provenance(self._source, run.method, file)))
            partial.write_bytes(content)
            Journal(output.parent).add(output.name, content)
        self.stored.append(output)


def _encoded(run: Run, source: Pictures, file: Path, enhanced: Enhanced, output: Path) -> bytes:
    note = Provenance(source, run.method, file).note(source.losses_of.get(file, []))
    picture = enhanced.picture(run.choices.side_by_side)
    return encode_picture(picture, output.suffix, file, json.dumps(note))
