"""One interface for independent tasks: local processes, or a Dask cluster."""

import multiprocessing
import os
import time
from collections.abc import Callable, Sequence
from typing import Any, Self

from sosproof.kernel.errors import InputError, LimitExceeded
from sosproof.runtime.anytime import exit_with_parent, process_context
from sosproof.runtime.extras import require_extra

_INLINE_SECONDS = 0.03  # about the cost of starting a pool
_CONNECT_SECONDS = 3


def _receive(function: object) -> None:
    """Unpickling a function makes a worker import what it needs."""


class Executor:
    """Runs tasks on `jobs` local processes, which start only when there is enough work.

    `start_up` is the time that the workers took to get ready. It says nothing of what a task costs.
    """

    start_up = 0.0

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"jobs must be at least 1, not {jobs}")
        self.workers = 1 if multiprocessing.current_process().daemon else jobs or os.process_cpu_count() or 1
        self._pool: Any = None

    def map[T](self, function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        """`function` of each item, in order. Put the longest tasks first."""
        waiting, done = list(items), []
        inline_until = time.monotonic() + _INLINE_SECONDS
        while waiting and (
            self.workers == 1 or len(waiting) == 1 or (self._pool is None and time.monotonic() < inline_until)
        ):
            done.append(function(waiting.pop()))
        return (self._in_pool(function, waiting) if waiting else []) + done[::-1]

    def _in_pool[T](self, function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        if self._pool is None:
            self._pool = ProcessPoolExecutor(self.workers, process_context(), initializer=exit_with_parent)
        try:
            self._get_ready(function)
            return list(self._pool.map(function, items))
        except BrokenProcessPool:
            raise LimitExceeded("a worker process died; the system may have run out of memory") from None

    def _get_ready(self, function: Callable[[Any], Any]) -> None:
        if not self.start_up:
            started = time.monotonic()
            self._send_to_workers(getattr(function, "func", function))  # a partial's arguments may be a table
            self.start_up = time.monotonic() - started

    def _send_to_workers(self, function: object) -> None:
        list(self._pool.map(_receive, [function] * self.workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
            self._pool = None


def _same[T](value: T) -> T:
    return value


def _call[T](item: Any, function: Callable[[Any], T]) -> T:
    return function(item)


class ClusterExecutor(Executor):
    """Runs tasks on a Dask scheduler's workers. Dask runs the tasks of a lost worker again."""

    def __init__(self, address: str) -> None:
        super().__init__()
        require_extra("distributed", "dask")
        from distributed import Client

        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            self._client.close()
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        self.workers = sum(self._client.nthreads().values())

    def map[T](self, function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        import warnings

        self._get_ready(function)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # A task, not scattered data: the scheduler can make it again if its worker dies.
            shared = self._client.submit(_same, function, pure=False)
            futures = self._client.map(_call, list(items), function=shared, pure=False)
        return list(self._client.gather(futures))

    def _send_to_workers(self, function: object) -> None:
        self._client.run(_receive, function, on_error="ignore")

    def __exit__(self, *_: object) -> None:
        self._client.close()


def open_executor(jobs: int | None, scheduler: str | None) -> Executor:
    return Executor(jobs) if scheduler is None else ClusterExecutor(scheduler)
