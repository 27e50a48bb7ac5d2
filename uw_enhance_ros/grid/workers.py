"""Threads that end with their owner."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

LEAVING_SECONDS = 5.0
"""How long a thread is given to finish its job: several times the slowest model's estimate."""

Value = TypeVar("Value")
_Jobs = SimpleQueue[tuple[Future, Callable[[], Any]] | None]


class Workers:
    """Up to `count` threads, started when first needed and ended by `close` or by being dropped.

    A ThreadPoolExecutor would wait for ever at exit for a job that hangs.
    """

    def __init__(self, count: int, name: str) -> None:
        self._count, self._name = count, name
        self._jobs: _Jobs = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._end = weakref.finalize(self, _end, self._jobs, self._threads)

    def submit(self, job: Callable[[], Value]) -> Future[Value]:
        future: Future[Value] = Future()
        if len(self._threads) < self._count and self._end.alive:
            thread = threading.Thread(None, _serve, self._name, [self._jobs], daemon=True)
            thread.start()
            self._threads.append(thread)
        self._jobs.put((future, job))
        return future

    def close(self) -> None:
        self._end()


def _serve(jobs: _Jobs) -> None:
    while item := jobs.get():
        future, job = item
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
        del item, future, job  # or an idle thread would keep its owner alive
    jobs.put(None)  # for the next thread


def _end(jobs: _Jobs, threads: list[threading.Thread]) -> None:
    jobs.put(None)
    for thread in threads:
        if thread is not threading.current_thread():
            thread.join(LEAVING_SECONDS)
