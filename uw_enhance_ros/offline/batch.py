"""Every input in turn, with what became of each told as it happens."""

import sys
from collections.abc import Sequence
from pathlib import Path

from uw_enhance_ros.errors import EnhanceError
from uw_enhance_ros.media.losses import Status, tell
from uw_enhance_ros.offline.jobs import Job, check_distinct, job_in_folder, single_job
from uw_enhance_ros.offline.process import Outcome, Processor


def process_all(
    processor: Processor, inputs: Sequence[Path], output: Path, video: str | None, many: bool
) -> Status:
    """With `many`, `output` is a folder; with `video`, each input becomes one of that suffix."""
    jobs: list[Job] = []
    statuses = set()
    for source in dict.fromkeys(inputs):
        try:
            job = job_in_folder(source, output, video) if many else single_job(source, output)
            check_distinct(job, jobs)
            jobs.append(job)
            outcome = processor.run(job, resume=many or job.kind == "images")
        except Exception as error:  # one input, however strange, must not stop the rest
            problem = error if isinstance(error, EnhanceError) else f"{source}: {error}"
            print(f"uw-enhance: {problem}", file=sys.stderr)
            statuses.add(Status.FAILED)
        else:
            statuses.add(_tell(job, outcome))
    return Status.FAILED if Status.FAILED in statuses else max(statuses)


def _tell(job: Job, outcome: Outcome) -> Status:
    done = f"{outcome.frames} frames" if outcome.frames else "nothing new"
    print(f"{job.output}: {done}{', with loss' if outcome.losses else ''}")
    return tell(job.source, outcome.remarks, outcome.losses, outcome.failures)
