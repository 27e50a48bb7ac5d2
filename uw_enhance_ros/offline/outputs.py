"""What every output of a run has in common: its place, and the steps to fill it."""

import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from uw_enhance_ros.media.hashing import sha256_of
from uw_enhance_ros.media.recording import Recording
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.jobs import Job
from uw_enhance_ros.offline.overwriting import Obstacle, OverwritePolicy
from uw_enhance_ros.offline.ownership import note_in
from uw_enhance_ros.offline.provenance import Note, Provenance
from uw_enhance_ros.offline.sinks import Sink


@dataclass(frozen=True)
class Run:
    """One job under way."""

    job: Job
    source: Recording
    cameras: list[str]
    choices: Choices
    method: Note
    provenance: Provenance
    policy: OverwritePolicy
    resume: bool
    """Whether an output that an earlier run made in the same way counts as done."""
    cleanup: ExitStack
    """Holds the locks, and removes whatever is not published."""

    def is_done(self, output: Path, provenance: Provenance) -> bool:
        """If it is, the losses that it was written with are this run's too."""
        note = note_in(output) if self.resume and not self.policy.overwrite else None
        if note is None or provenance.difference(note):
            return False
        for loss in note.get("losses", ()):
            self.source.lose(loss)
        return True

    def why_no_frames(self) -> str:
        span, length = self.choices.span, self.source.length
        if span.is_whole:
            return f"no frame could be read. {'; '.join(self.source.all_losses())}".strip()
        if span.start >= length():
            return f"--start is past its end, at {length() / 1e9:.3f} s"
        return "it has no whole frame between --start and --end"

    def obstacle_at(self, output: Path, provenance: Provenance) -> list[Obstacle]:
        """One, or none if the place is free."""
        if not os.path.lexists(output):
            return []
        if (note := note_in(output)) is None:
            return [Obstacle(output, ours=False)]
        # Telling the difference reads the source, so is left to the run that will be refused.
        difference = None if self.policy.overwrite else provenance.difference(note)
        made = f", made {difference}" if difference else ""
        return [Obstacle(output, True, f"it exists already{made}")]


class Output:
    """Making one takes its lock. Its other steps follow in this order."""

    path: Path
    is_needed: bool
    is_scored = False
    """Whether its sink needs each frame's quality."""

    def obstacles(self) -> list[Obstacle]:
        return []

    def open(self) -> Sink:
        return Sink()

    def finish(self) -> None:
        """Complete it under its hidden name. Whatever can fail for want of room fails here."""

    def files(self) -> dict[Path, Path]:
        """Each file that it has finished, with where its bytes are until they are published."""
        return {}

    def sha256(self, content: Path) -> str:
        """Of one of those."""
        return sha256_of(content)

    def kept(self) -> list[Path]:
        """Its files that an earlier run made in the same way."""
        return []

    def withdraw(self) -> None:
        """Remove what must not stand, even for a moment, beside the run's other outputs."""

    def publish(self) -> None:
        """Put it in place."""
