"""Dives in worker processes on this machine, which talk through pipes and open no port.

A ProcessPoolExecutor would give up every dive when one worker is killed.
"""

import multiprocessing
import os
import signal
import warnings
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import closing, suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from uw_enhance_ros.errors import EnhanceError, MediaError
from uw_enhance_ros.offline.campaign.plan import (
    LEAVING_SECONDS,
    Endings,
    Plan,
    Watch,
    Worker,
    killed,
)
from uw_enhance_ros.offline.jobs import Job, Outcome

TRIES = 3
"""A dive that takes this many workers with it is the likely cause."""
JOB_MEMORY = 2e9
"""Bytes that a worker takes for 4K video; 1080p takes half."""
GPU_JOBS = 4
"""Each holds its own CUDA context, and one that finds no room would go on with the CPU's bytes."""
CGROUP = Path("/sys/fs/cgroup")
"""A container's limits, which the machine's own figures do not show."""


def default_jobs(dives: int, plan: Plan) -> int:
    cores, memory = len(os.sched_getaffinity(0)), psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # there is no limit, or it is "max"
        quota, period = map(int, (CGROUP / "cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    with suppress(OSError, ValueError):
        memory = min(memory, int((CGROUP / "memory.max").read_text()))
    count = max(min(dives, cores, int(memory / JOB_MEMORY)), 1)
    if count > GPU_JOBS and plan.settings.get("device") != "cpu":
        import torch

        return GPU_JOBS if torch.cuda.is_available() else count
    return count


def in_processes(plan: Plan, jobs: Sequence[Job], watch: Watch, count: int) -> Endings:
    waiting, tries = deque(jobs), Counter[Job]()
    children: dict[Any, _Child] = {}
    started: list[_Child] = []
    try:
        while waiting or children:
            while waiting and len(children) < count:
                started.append(child := _Child(plan))
                children[child.pipe] = child
                child.give(waiting.popleft())
            for child in [children[pipe] for pipe in wait(children)]:
                job = child.job
                match child.receive():
                    case _Unfit(cause):
                        raise cause
                    case Outcome() | MediaError() as ending:
                        if waiting:
                            child.give(waiting.popleft())
                        else:
                            children.pop(child.pipe).pipe.close()
                        yield job, ending
                    case done, total:
                        watch(job, done, total)
                    case None:
                        children.pop(child.pipe).end()
                        tries[job] += 1
                        if tries[job] == TRIES:
                            yield job, killed(job)
                        else:
                            warnings.warn(
                                f"a worker was killed; redoing {job.source}", stacklevel=1
                            )
                            waiting.appendleft(job)
    finally:
        for child in children.values():
            child.process.terminate()
        for child in started:
            child.end()


class _Unfit(NamedTuple):
    """Why a worker can do no dive at all."""

    cause: Exception


class _Child:
    job: Job

    def __init__(self, plan: Plan) -> None:
        context = multiprocessing.get_context("spawn")  # forking would copy CUDA's state and locks
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, plan))
        resource_tracker.ensure_running()  # now, since starting it unblocks signals
        # Ctrl-C reaches the whole group. A child inherits this mask, and is stopped by its parent.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()

    def give(self, job: Job) -> None:
        self.job = job
        with suppress(OSError):  # `receive` finds that it has died
            self.pipe.send(job)

    def receive(self) -> Any:
        """Its progress, its dive's ending, or None if it has died."""
        with suppress(EOFError, OSError):
            return self.pipe.recv()
        return None

    def end(self) -> None:
        self.pipe.close()
        self.process.join(LEAVING_SECONDS)
        self.process.kill()


def _serve(pipe: Connection, plan: Plan) -> None:
    """Until the parent closes the pipe, or dies."""

    def stop(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second would cut the cleaning up short
        raise KeyboardInterrupt

    with suppress(EOFError, OSError, KeyboardInterrupt):
        try:
            worker = Worker(plan)
        except (EnhanceError, ImportError) as error:
            pipe.send(_Unfit(error))
            return
        signal.signal(signal.SIGTERM, stop)
        with closing(worker):
            while True:
                pipe.send(worker(pipe.recv(), lambda *progress: pipe.send(progress)))
