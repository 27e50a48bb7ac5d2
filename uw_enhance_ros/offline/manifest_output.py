"""Writing a run's manifest, and what becomes of an earlier one."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.atomic import blamed_on, staged
from uw_enhance_ros.media.hashing import combined, sha256_of
from uw_enhance_ros.offline.journal import Journal
from uw_enhance_ros.offline.manifest import (
    IN_FOLDER,
    Entry,
    absolute,
    manifest_aside,
    manifest_beside,
    manifest_text,
    read_manifest,
)
from uw_enhance_ros.offline.outputs import Output, Run
from uw_enhance_ros.offline.overwriting import Obstacle
from uw_enhance_ros.offline.ownership import report_files_beside


class ManifestOutput(Output):
    """It is finished and published last. A folder's has an entry for each source and settings."""

    def __init__(self, run: Run, outputs: Sequence[Output]) -> None:
        self._run, self._outputs, self._output = run, outputs, absolute(run.job.output)
        self._is_folder = run.job.kind in ("images", "stills")
        output = run.job.output
        self.path = output / IN_FOLDER if self._is_folder else manifest_beside(output)
        self._draft = run.cleanup.enter_context(staged(self.path))
        self._earlier: list[Entry] = []
        with suppress(MediaError):
            self._earlier = read_manifest(self.path)
        self._moved_to: Path | None = None
        self._entries: list[Entry] = []
        kept = {self._name(path) for output in outputs for path in output.kept()}
        if kept and (unlisted := kept - self._listed.keys()):
            kept -= unlisted
            more = f" and {len(unlisted) - 1} more" * (len(unlisted) > 1)
            run.source.remark(
                f"what an earlier run left is in no manifest ({min(unlisted)}{more}), "
                "so cannot be verified until it is redone with --overwrite"
            )
        self.is_needed = any(output.is_needed for output in outputs) or bool(
            kept and not any(kept <= {*same["files"], *same["beside"]} for same in self._same())
        )

    def obstacles(self) -> list[Obstacle]:
        if os.path.lexists(self.path):
            try:
                read_manifest(self.path)
            except MediaError as error:
                return [Obstacle(self.path, False, error.cause)]
        return []

    def finish(self) -> None:
        entry = self._entry()
        entries = [entry, *self._others(entry)] if self._is_folder else [entry]
        if not entry["files"]:
            return
        entries = sorted((e for e in entries if e["files"]), key=lambda e: min(e["files"]))
        self._entries = entries
        for each in entries:
            each["output_sha256"] = combined([*each["files"].values()])
        self._draft.partial.write_text(manifest_text(entries))
        self._draft.flush()
        if self._earlier and not self._is_folder and not self._run.policy.overwrite:
            earlier = combined([*self._earlier[0]["files"].values()])
            if earlier != entry["output_sha256"]:  # it is the proof of an output that was moved
                self._moved_to = manifest_aside(self._run.job.output, earlier)

    def withdraw(self) -> None:
        with blamed_on(self.path):
            if self._moved_to:
                self.path.replace(self._moved_to)
                self._run.source.remark(f"an earlier output's manifest is now {self._moved_to}")
            elif not self._is_folder and self._outputs[0].is_needed:
                self.path.unlink(missing_ok=True)

    def publish(self) -> None:
        if not self._entries:
            return
        self._draft.publish()
        if self._is_folder:
            Journal(self._output).settle({n for entry in self._entries for n in entry["files"]})

    def _entry(self) -> Entry:
        run, source = self._run, self._run.source
        hashes = self._hashes()
        own = {path for path in hashes if path.is_relative_to(self._output)}
        files = {self._name(path): hashes[path] for path in own}
        if run.job.kind == "stills":  # each run adds its own
            files = {n: h for same in self._same() for n, h in self._left(same).items()} | files
        beside = (path for path in hashes.keys() - own if path.parent == self._output.parent)
        return {
            **run.provenance.note(source.all_losses()),
            "source_files": [
                {"name": file.name, "sha256": source.sha256(file)}
                for file in source.content_files()
            ],
            "source_beside": {file.name: sha256_of(file) for file in source.companion_files},
            "kind": run.job.kind,
            "output": "." if self._is_folder else self._output.name,
            "files": dict(sorted(files.items())),
            "beside": {path.name: hashes[path] for path in sorted(beside)},
        }

    def _hashes(self) -> dict[Path, str]:
        """A file that an earlier run made keeps the hash that it had then, edited or not."""
        written = {
            absolute(path): output.sha256(content)
            for output in self._outputs
            if output.is_needed
            for path, content in output.files().items()
        }
        kept = [absolute(path) for output in self._outputs for path in output.kept()]
        if not any(path.suffix == ".html" for path in written):
            kept += report_files_beside(self._output, self._run.provenance)
        return {p: self._listed[n] for p in kept if (n := self._name(p)) in self._listed} | written

    @cached_property
    def _listed(self) -> dict[str, str]:
        """The hashes that earlier runs took as they wrote."""
        has_method = self._run.provenance.has_method_of
        entries = filter(has_method, self._earlier) if self._is_folder else self._same()
        listed = {n: h for entry in entries for n, h in (entry["files"] | entry["beside"]).items()}
        return listed | (Journal(self._output).hashes() if self._is_folder else {})

    def _same(self) -> list[Entry]:
        """The earlier entries for this source and these settings."""
        run = self._run
        return [
            e
            for e in self._earlier
            if e["kind"] == run.job.kind and not run.provenance.difference(e)
        ]

    def _others(self, new: Entry) -> list[Entry]:
        """The folder's earlier entries, less what `new` has taken over."""
        return [
            entry
            | {
                "files": {n: h for n, h in self._left(entry).items() if n not in new["files"]},
                "beside": {n: h for n, h in entry["beside"].items() if n not in new["beside"]},
            }
            for entry in self._earlier
        ]

    def _left(self, entry: Entry) -> dict[str, str]:
        """Its files that have not been taken out of the folder since."""
        return {n: h for n, h in entry["files"].items() if (self._output / n).exists()}

    def _name(self, path: Path) -> str:
        path = absolute(path)
        is_inside = self._output in path.parents
        return str(path.relative_to(self._output)) if is_inside else path.name
