"""Worker processes that stay ready through a build, whose own process dbt keeps busy."""

import gc
import importlib
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from loky import ProcessPoolExecutor, cpu_count
from loky.process_executor import TerminatedWorkerError

from opihouse_udfs.jobs import Job, Result, keep_current_folder_from_workers

# So few jobs are done sooner than another worker would start; more still, by one that has started already.
FEW_JOBS, FEW_JOBS_ONCE_STARTED = 4, 16
# Each takes about 300 MB.
MOST_WORKERS = 8
# Short jobs travel together, in enough parts that the workers finish at about the same time.
PARTS_PER_WORKER, LARGEST_PART = 16, 16
# loky takes growth for a leak, and restarts the worker with a warning. Here it is only a long recording.
# It would also print a traceback for a crash, which is reported in plain words instead.
ENVIRONMENT = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15", "PYTHONFAULTHANDLER": ""}

_interrupted = threading.Event()


class Workers:
    """One process at first, and one for each core once there are many jobs. Each calls `prepare` first."""

    def __init__(self, prepare: Callable[[], object]) -> None:
        keep_current_folder_from_workers()
        self._prepare = prepare
        self._lock, self._alone_lock = threading.Lock(), threading.Lock()
        self._lifeline = Pipe(duplex=False)
        self._count = 0
        self._pools: list[ProcessPoolExecutor] = []
        self._shared_pool: ProcessPoolExecutor | None = None
        self._lone_pool: ProcessPoolExecutor | None = None

    def map(
        self,
        work: Callable[[Job], Result],
        jobs: Sequence[Job],
        are_long: bool,
        if_lost: Callable[[Job], Result] | None = None,
    ) -> Iterator[Result]:
        """Start the jobs now, and yield their results in order.

        A worker that dies takes its whole pool with it, so each unfinished job is tried again `alone`.
        """
        with self._lock:
            are_few = len(jobs) <= (FEW_JOBS_ONCE_STARTED if self._count else FEW_JOBS)
            pool = self._pool_for(1 if are_few and not are_long else len(jobs))
            size = min(max(len(jobs) // (PARTS_PER_WORKER * self._count), 1), LARGEST_PART)
            parts = [jobs[at : at + size] for at in range(0, len(jobs), size)]
            # Not `pool.map`, which cancels the rest after an error: loky fails to stop with cancelled jobs.
            futures = [_submit(pool, _do, work, part) for part in parts]

        def results() -> Iterator[Result]:
            for part, future in zip(parts, futures, strict=True):
                if isinstance(future.exception(), TerminatedWorkerError):
                    yield from (self.alone(work, job, if_lost) for job in part)
                else:
                    yield from future.result()

        return results()

    def alone(
        self, work: Callable[[Job], Result], job: Job, if_lost: Callable[[Job], Result] | None = None
    ) -> Result:
        """Do a job in a process that has no other, so that a crash there is known to be this job's."""
        with self._alone_lock:
            self._lone_pool = self._lone_pool or self._start_pool(1)
            try:
                return self._lone_pool.submit(_do, work, [job]).result()[0]
            except TerminatedWorkerError as error:
                self._lone_pool = None
                if if_lost is None:
                    raise OSError("A worker process was stopped, perhaps for lack of memory.") from error
        return if_lost(job)

    def preload(self, *modules: str) -> None:
        """Import what later jobs will need, as soon as there is nothing else to do."""
        with self._lock:
            pool = self._pool_for(1)
            for _ in range(self._count):
                _submit(pool, _import, modules)

    def stop(self) -> None:
        """End the workers at once. Jobs write a file whole or not at all, so none needs to finish."""
        for pool in self._pools:
            pool.shutdown(kill_workers=True)
        self._lone_pool = None

    def _pool_for(self, job_count: int) -> ProcessPoolExecutor:
        """A pool cannot grow, so one of twice the size or more takes over. The last finishes its jobs."""
        count = min(job_count, cpu_count(), MOST_WORKERS)
        if self._shared_pool is None or count >= 2 * self._count or _is_broken(self._shared_pool):
            self._shared_pool, self._count = self._start_pool(count), count
        return self._shared_pool

    def _start_pool(self, count: int) -> ProcessPoolExecutor:
        arguments = self._lifeline[0], self._prepare
        pool = ProcessPoolExecutor(count, initializer=_start, initargs=arguments, env=ENVIRONMENT)
        self._pools.append(pool)
        return pool


def _submit(pool: ProcessPoolExecutor, *call: Any) -> Future:
    """Fails in the same way whether the pool broke before the call or after it."""
    try:
        future: Future = pool.submit(*call)
    except TerminatedWorkerError as error:
        future = Future()
        future.set_exception(error)
    return future


def _is_broken(pool: ProcessPoolExecutor) -> bool:
    probe = _submit(pool, int)
    return probe.done() and probe.exception() is not None


def _start(lifeline: Connection, prepare: Callable[[], object]) -> None:
    # Dying of Ctrl-C halfway through sending a result would leave the build waiting for the rest.
    signal.signal(signal.SIGINT, lambda *_: _interrupted.set())
    threading.Thread(target=_end_with_parent, args=[lifeline], daemon=True).start()
    prepare()


def _do(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    results = []
    for job in jobs:
        if _interrupted.is_set():
            raise InterruptedError("Interrupted.")
        results.append(work(job))
    return results


def _end_with_parent(lifeline: Connection) -> None:
    """A killed build must leave nothing behind that could write into the next one's store."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _import(modules: Iterable[str]) -> None:
    for module in modules:
        importlib.import_module(module)
    gc.freeze()  # loky collects garbage every second
