"""What a worker is told, and what it does with one dive, wherever it runs."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.offline.choices import Choices
from uw_enhance_ros.offline.jobs import Job, Outcome, Progress
from uw_enhance_ros.offline.overwriting import OverwritePolicy

Ending: TypeAlias = Outcome | MediaError
"""What became of a dive."""
Watch: TypeAlias = Callable[[Job, int, int | None], None]
"""Is told a dive's progress."""
Endings: TypeAlias = Generator[tuple[Job, Ending], None, None]
"""Each dive as it ends. By the time it is closed, all have cleaned up after themselves."""
LEAVING_SECONDS = 30.0
"""For the dives under way to remove their drafts, after which their workers are given up."""


@dataclass(frozen=True)
class Plan:
    """What is the same for every dive."""

    inputs: tuple[Path, ...]
    settings: dict[str, Any]
    choices: Choices
    overwrite: bool
    many: bool
    """Whether the output is a folder, in which what is done already is skipped."""
    prepare: Callable[[], None]
    """Sets a worker's process up as the command's own is."""


class Worker:
    """Does dives one after another. Making one raises if the settings cannot be used here."""

    def __init__(self, plan: Plan) -> None:
        plan.prepare()
        from uw_enhance_ros.offline.process import Processor
        from uw_enhance_ros.pipeline.enhancer import Enhancer

        policy = OverwritePolicy(plan.inputs, plan.overwrite)  # of this machine's file numbers
        self._plan, self._enhancer = plan, Enhancer(**plan.settings)
        self._processor = Processor(self._enhancer, plan.choices, policy)

    def __call__(self, job: Job, progress: Progress) -> Ending:
        try:
            return self._processor.run(job, self._plan.many or job.kind == "images", progress)
        except Exception as error:  # one input, however strange, must not stop the rest
            return as_failure(job.source, error)

    def close(self) -> None:
        self._enhancer.close()


def as_failure(source: Path, error: Exception) -> MediaError:
    return error if isinstance(error, MediaError) else MediaError(source, error)


def killed(job: Job) -> MediaError:
    return MediaError(job.source, "every worker that tried it was killed; memory may be short")
