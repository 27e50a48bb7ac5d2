"""Dives on an existing Dask cluster, whose scheduler gives a killed worker's dive to another."""

import logging
import os
import threading
import time
import uuid
import warnings
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Client, Event, KilledWorker, as_completed, get_worker, wait
from distributed.utils import silence_logging_cmgr

from uw_enhance_ros import __version__
from uw_enhance_ros.errors import EnhanceError, MediaError
from uw_enhance_ros.models import is_onnx
from uw_enhance_ros.offline.campaign.plan import (
    LEAVING_SECONDS,
    Ending,
    Endings,
    Plan,
    Watch,
    Worker,
    killed,
)
from uw_enhance_ros.offline.jobs import Job, Outcome

CONNECTING_SECONDS = 10
BEAT_SECONDS = 0.5
"""Between a dive's reports to the scheduler, at each of which it learns whether to stop."""

_here = threading.local()
"""The campaign that a worker's thread last served, with its loaded model."""


def on_cluster(plan: Plan, jobs: Sequence[Job], watch: Watch, address: str) -> Endings:
    name = f"uw-enhance-{uuid.uuid4().hex}"
    begun: set[int] = set()

    def hear(event: tuple[float, Sequence[Any]]) -> None:
        number, *progress = event[1]
        begun.add(number)
        watch(jobs[number], *progress)

    # Dask would log a traceback for each thing that `_ending` tells in a sentence.
    with silence_logging_cmgr(logging.CRITICAL), _connect(address) as client:
        client.subscribe_topic(name, hear)
        # A task of its own, so that it is sent once and is made again if its worker is lost.
        shared = client.submit(replace, _absolute(plan), key=f"plan-{name}")
        # As one graph, so that Dask keeps their order and deals them out as workers free up.
        futures = client.map(
            _dive,
            range(len(jobs)),
            [job.absolute() for job in jobs],
            key=[f"{name}-{number}" for number in range(len(jobs))],
            plan=shared,
            release=__version__,
            campaign=name,
        )
        left = dict(zip(futures, jobs, strict=True))
        try:
            for future in as_completed(futures):
                job = left.pop(future)
                yield job, _ending(future, job, address)
        finally:
            if left and client.status == "running":
                Event(name, client).set()
                under_way = [futures[n] for n in list(begun) if futures[n] in left]
                client.cancel([future for future in left if future not in under_way])
                try:
                    wait(under_way, LEAVING_SECONDS)
                except TimeoutError:
                    warnings.warn("a worker has not stopped yet", stacklevel=1)


def _connect(address: str) -> Client:
    try:
        client = Client(address, timeout=CONNECTING_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise EnhanceError(f"no Dask scheduler answers at {address!r}: {error}") from None
    if not client.nthreads():
        warnings.warn(f"{address} has no workers; waiting for one", stacklevel=1)
    return client


def _ending(future: Any, job: Job, address: str) -> Ending:
    try:
        ending = future.result()
    except KilledWorker:
        return killed(job)
    except EnhanceError:
        raise
    except (Exception, CancelledError) as error:
        raise EnhanceError(
            f"the cluster at {address} failed ({error!r}); the scheduler and every worker must be "
            f"running, with uw_enhance_ros {__version__} installed"
        ) from None
    if isinstance(ending, Outcome) and not ending.failures and not job.output.exists():
        return MediaError(
            job.output, "a worker wrote it to a disk that this machine does not share"
        )
    return ending


def _absolute(plan: Plan) -> Plan:
    """A worker has another working folder, and may have another home."""
    settings, report = dict(plan.settings), plan.choices.report
    paths = {"model": is_onnx(settings.get("model", ""))}
    if settings.get("weights"):
        from uw_enhance_ros.models.weights import GENERATED, LSUI  # which loads torch

        paths["weights"] = settings["weights"] not in (GENERATED, LSUI)
    for name in filter(paths.get, paths):
        settings[name] = str(Path(os.path.expanduser(settings[name])).absolute())  # noqa: PTH111
    choices = replace(
        plan.choices, report=report if isinstance(report, bool) else report.absolute()
    )
    inputs = tuple(path.absolute() for path in plan.inputs)
    return replace(plan, inputs=inputs, settings=settings, choices=choices)


def _dive(number: int, job: Job, plan: Plan, release: str, campaign: str) -> Ending | None:
    """Runs on a worker. None if the campaign was stopped."""
    if release != __version__:
        raise EnhanceError(f"a worker has uw_enhance_ros {__version__}, and this machine {release}")
    stopped, next_beat = Event(campaign), 0.0

    def progress(done: int, total: int | None) -> None:
        nonlocal next_beat
        if time.monotonic() >= next_beat:
            next_beat = time.monotonic() + BEAT_SECONDS
            get_worker().log_event(campaign, [number, done, total])
            if stopped.is_set():
                raise KeyboardInterrupt

    try:
        progress(0, None)
        if getattr(_here, "campaign", None) != campaign:
            _here.worker, _here.campaign = Worker(plan), campaign
        return _here.worker(job, progress)
    except KeyboardInterrupt:
        return None
