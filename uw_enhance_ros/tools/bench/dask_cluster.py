"""A Dask scheduler and its workers as child processes on loopback, for the benchmark and tests."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from uw_enhance_ros.tools.processes import running

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
"""Dask serves its metrics at the dashboard's address even with no dashboard."""
STARTING_SECONDS = 120


@contextmanager
def dask_cluster(workers: int) -> Iterator[tuple[str, list[subprocess.Popen]]]:
    """Gives its address and its processes, the scheduler first. They work in another folder."""
    from distributed import Client

    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        file = f"{folder}/scheduler.json"

        def start(*arguments: str) -> subprocess.Popen:
            command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file]
            return stack.enter_context(
                running([*command, *LOOPBACK], cwd=folder, stderr=subprocess.DEVNULL)
            )

        processes = [start("scheduler", "--port", "0")]
        processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(workers)]
        with Client(scheduler_file=file, timeout=STARTING_SECONDS) as client:
            client.wait_for_workers(workers, STARTING_SECONDS)
            address = client.scheduler.address
        yield address, processes
