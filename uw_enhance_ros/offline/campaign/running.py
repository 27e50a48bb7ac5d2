"""Every input to its output, with what became of each told as it happens."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path

from tqdm import tqdm

from uw_enhance_ros.errors import MediaError
from uw_enhance_ros.media.losses import Status, tell
from uw_enhance_ros.offline.campaign.index_file import IndexFile
from uw_enhance_ros.offline.campaign.plan import Endings, Plan, Worker, as_failure
from uw_enhance_ros.offline.campaign.processes import default_jobs, in_processes
from uw_enhance_ros.offline.campaign.progress import Bar
from uw_enhance_ros.offline.jobs import Job, Outcome, job_in_folder, single_job, without_companions


class Campaign:
    """With `video`, each input becomes one of that suffix; with `join`, they are all one take."""

    def __init__(self, plan: Plan, output: Path, video: str | None, join: bool) -> None:
        self._plan, self._output = plan, output
        self._jobs: dict[Path, Job] = {}
        """By their outputs."""
        self._is_changed = False
        self._failures: list[tuple[Path, MediaError]] = []
        self._statuses: set[Status] = set()
        inputs = without_companions(plan.inputs)
        for source, *joined in [inputs] if join else ([source] for source in inputs):
            try:
                job = (
                    job_in_folder(source, output, video)
                    if plan.many
                    else single_job(source, output)
                )
                if job.output in self._jobs:
                    raise MediaError(
                        source, "it has the same name as an earlier input; process it apart"
                    )
                self._jobs[job.output] = job._replace(joined=tuple(joined))
            except Exception as error:  # one input, however strange, must not stop the rest
                self._fail(source, as_failure(source, error))

    def run(self, count: int | None, cluster: str | None, quiet: bool) -> Status:
        """`count` dives at once, by default as many as fit; or on the Dask `cluster`."""
        jobs, many = list(self._jobs.values()), self._plan.many
        index = IndexFile(self._output if many else self._output.parent)
        is_indexed = many and bool(self._plan.choices.report)
        if is_indexed:
            index.check_the_way()
        with (
            closing(Bar(jobs, quiet)) as bar,
            closing(self._endings(jobs, bar, count, cluster)) as endings,
        ):
            for job, ending in endings:
                bar.end(job, ending.frames if isinstance(ending, Outcome) else 0)
                with tqdm.external_write_mode():
                    if isinstance(ending, Outcome):
                        self._succeed(job, ending)
                    else:
                        self._fail(job.source, ending)
        if is_indexed:
            index.write(self._failures)
            print(index.path)
        elif self._is_changed and index.is_there() and many:
            index.refresh(self._failures)
        elif self._is_changed and index.is_there():
            print(f"{index.path} does not cover this run; a campaign with --report renews it")
        return Status.FAILED if Status.FAILED in self._statuses else max(self._statuses)

    def _endings(
        self, jobs: list[Job], bar: Bar, count: int | None, cluster: str | None
    ) -> Endings:
        longest_first = sorted(jobs, key=bar.sizes.__getitem__, reverse=True)  # so all end together
        count = min(count or default_jobs(len(jobs), self._plan), len(jobs))
        if not jobs:
            return
        if cluster is not None:
            from uw_enhance_ros.offline.campaign.cluster import on_cluster

            yield from on_cluster(self._plan, longest_first, bar.watch, cluster)
        elif count > 1:
            yield from in_processes(self._plan, longest_first, bar.watch, count)
        else:
            with closing(Worker(self._plan)) as worker:
                yield from ((job, worker(job, partial(bar.watch, job))) for job in jobs)

    def _succeed(self, job: Job, outcome: Outcome) -> None:
        done = f"{outcome.frames} frames" if outcome.frames else "nothing new"
        print(f"{job.output}: {done}{', with loss' if outcome.losses else ''}", flush=True)
        self._statuses.add(tell(job.source, outcome.remarks, outcome.losses, outcome.failures))
        self._is_changed |= outcome.frames > 0

    def _fail(self, source: Path, error: MediaError) -> None:
        print(f"uw-enhance: {error}", file=sys.stderr)
        self._statuses.add(Status.FAILED)
        self._failures.append((source, error))
