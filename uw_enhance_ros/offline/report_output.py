"""Where the report goes, and what becomes of an earlier one."""

import json
import os
from contextlib import closing
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import blamed_on, staged
from uw_enhance_ros.offline.file_output import FileOutput
from uw_enhance_ros.offline.outputs import Output, Run
from uw_enhance_ros.offline.overwriting import Obstacle
from uw_enhance_ros.offline.ownership import page_beside
from uw_enhance_ros.offline.picture_output import FolderOutput
from uw_enhance_ros.offline.provenance import Note
from uw_enhance_ros.offline.report.files import ReportFiles
from uw_enhance_ros.offline.report.summary import read_summary
from uw_enhance_ros.offline.sinks import Sink


def report_outputs(run: Run, main: Output) -> list[Output]:
    """The report that was asked for, and the one that the new output would leave behind."""
    asked, beside = run.choices.report, ReportFiles(page_beside(main.path))
    if not asked:
        return [EarlierReport(run, beside, main)]
    if asked is True or asked.resolve() == beside.page.resolve():
        return [ReportOutput(run, beside, main)]
    return [ReportOutput(run, ReportFiles(asked), main), EarlierReport(run, beside, main)]


class ReportOutput(Output):
    is_scored = True

    def __init__(self, run: Run, files: ReportFiles, main: Output) -> None:
        self._run, self._files, self._main, self.path = run, files, main, files.page
        self._inside = self._place_inside(main)
        self._drafts = (
            [] if self._inside else [run.cleanup.enter_context(staged(p)) for p in files.paths]
        )
        if main.is_needed:
            self.is_needed = True
        else:  # and if that is because its pictures were refused, a report would not be theirs
            refused = isinstance(main, FolderOutput) and main.refused
            self.is_needed = not refused and not (files.is_whole() and self._is_current())

    def obstacles(self) -> list[Obstacle]:
        ours, note = self._files.ours(), self._files.note()
        found = [
            Obstacle(p, False) for p in self._files.paths if os.path.lexists(p) and p not in ours
        ]
        if (
            found
            or not ours
            or self._run.policy.overwrite
            or self._is_current()
            or self._is_extended()
        ):
            return found
        made = f", made {self._difference(note)}" if note else ""
        return [Obstacle(ours[0], True, f"it exists already{made}")]

    def open(self) -> Sink:
        from uw_enhance_ros.offline.report.sink import ReportSink

        run, paths = self._run, [draft.partial for draft in self._drafts]
        if self._inside:
            self._inside.page.parent.mkdir(parents=True, exist_ok=True)
            paths = list(self._inside.paths)
        stills = run.job.are_stills(run.choices.fps)
        sink = ReportSink(paths, run.source, run.cameras, stills, run.choices.report_options)
        self._sink = run.cleanup.enter_context(closing(sink))
        return sink

    def finish(self) -> None:
        self._sink.finish(json.dumps(self._run.provenance.note([])))
        self._drafts = [draft for draft in self._drafts if draft.partial.exists()]
        for draft in self._drafts:
            draft.flush()

    def files(self) -> dict[Path, Path]:
        return {draft.path: draft.partial for draft in self._drafts}

    def withdraw(self) -> None:
        """The track too, since this dive may have none."""
        for path in (self._files.track, self.path):
            with blamed_on(path):
                path.unlink(missing_ok=True)

    def publish(self) -> None:
        for draft in reversed(self._drafts):
            draft.publish()

    def _is_current(self) -> bool:
        note = self._files.note()
        return note is not None and self._difference(note) is None

    def _difference(self, note: Note) -> str | None:
        summary, asked = read_summary(self.path), self._run.choices.report_options.recorded()
        same = summary is not None and summary.options == asked
        other = None if same else "with another client, asset, operator or column"
        return self._run.provenance.difference(note) or other

    def _is_extended(self) -> bool:
        """Whether it is the report of these very pictures, from before more were added."""
        main, note = self._main, self._files.note() or {}
        return (
            isinstance(main, FolderOutput)
            and main.done > 0
            and not main.refused
            and note.get("source") == self._run.source.path.resolve().name
            and self._run.provenance.has_method_of(note)
        )

    def _place_inside(self, main: Output) -> ReportFiles | None:
        """A report within a bag's folder is written into the draft, and published with it."""
        page, folder = self.path.parent.resolve() / self.path.name, main.path.resolve()
        if isinstance(main, FolderOutput) or not page.is_relative_to(folder):
            return None
        if not isinstance(main, FileOutput) or self._run.job.kind != "bag":
            raise MediaError(self.path, f"{main.path} is a file, so cannot hold the report")
        return ReportFiles(main.draft.partial / page.relative_to(folder))


class EarlierReport(Output):
    """The report beside an output that is being redone, when this run writes none there."""

    def __init__(self, run: Run, files: ReportFiles, main: Output) -> None:
        self._run, self._files, self.path = run, files, files.page
        self.is_needed = main.is_needed and files.note() is not None
        # Without --overwrite a folder's pictures all stay, so what its report says stays true.
        self._stays = isinstance(main, FolderOutput) and not run.policy.overwrite

    def obstacles(self) -> list[Obstacle]:
        if self._stays or self._run.policy.overwrite or not self._is_stale():
            return []
        return [Obstacle(self._files.page, True, "it is the report of an earlier output")]

    def withdraw(self) -> None:
        if not self._is_stale():
            return
        name = self._files.page.name
        if self._stays:
            self._run.source.remark(f"{name} does not cover the pictures that were just added")
            return
        for path in self._files.ours():
            with blamed_on(path):
                path.unlink()
        self._run.source.remark(f"{name} described the earlier output, and was removed")

    def _is_stale(self) -> bool:
        note = self._files.note()
        return note is not None and self._run.provenance.difference(note) is not None
