"""Runs independent jobs in worker processes, or on the Dask cluster that `OPIHOUSE_SCHEDULER` names."""

import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from loky import ProcessPoolExecutor, cpu_count
from loky.process_executor import TerminatedWorkerError

Job = TypeVar("Job")
Result = TypeVar("Result")

SCHEDULER_VARIABLE = "OPIHOUSE_SCHEDULER"
CONNECT_TIMEOUT_S = 10
MOST_WORKERS = 8  # each takes about 300 MB
WORKER_ENVIRONMENT = {
    # The workers already fill the cores.
    **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    # glibc then reuses freed arrays: asking the kernel anew for each costs as much as the arithmetic.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
    # loky would take a long recording for a leak, and print a traceback for a crash that we put in words.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
    "PYTHONFAULTHANDLER": "",
}

_lock = threading.RLock()


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    *,
    if_lost: Callable[[Job], Result] | None = None,
    in_turn: bool = False,
) -> Iterator[Result]:
    """Start `work(job)` for each job, and yield the results in order. Any thread may call this.

    `work` and the jobs must be picklable, and safe to repeat. `if_lost(job)` stands in for a job that ends
    its process, as a crash in native code or a lack of memory does.

    `in_turn` is for jobs that each fill the machine. They run one by one as their results are asked for,
    and in this process unless there is an `if_lost`. A cluster still takes them all at once.
    """
    if not (jobs := list(jobs)):
        return iter(())
    if address := os.environ.get(SCHEDULER_VARIABLE):
        # The scheduler holds each call whole, so it can give a lost worker's jobs to another.
        futures = [_client(address).submit(partial(_do_on_cluster, work, job), pure=False) for job in jobs]
        return map(partial(_result_from_cluster, if_lost), jobs, futures)
    if in_turn:
        return (next(run_jobs(work, [job], if_lost=if_lost)) if if_lost else work(job) for job in jobs)
    return _results(work, jobs, [_submit(work, job) for job in jobs], if_lost)


def run_alone(
    work: Callable[[Job], Result], job: Job, if_lost: Callable[[Job], Result] | None = None
) -> Result:
    """Do one job in a new process on this machine, so that a crash there is known to be this job's."""
    try:
        with _WorkerPool(1) as pool:
            result: Result = pool.submit(_do_alone, work, job).result()
    except TerminatedWorkerError as error:
        if if_lost is None:
            raise OSError("A worker process was stopped, perhaps for lack of memory.") from error
        return if_lost(job)
    return result


def stop_workers() -> None:
    """End the workers at once. Jobs write a file whole or not at all, so none needs to finish."""
    with _lock:
        if _shared_pool.cache_info().currsize:
            _shared_pool().shutdown(kill_workers=True)
            _shared_pool.cache_clear()


class _WorkerPool(ProcessPoolExecutor):
    """Processes that end with this one, even if it is killed, so that none writes into a later build."""

    def __init__(self, count: int) -> None:
        # A worker starts as `python -m`, which would take a `signal.py` in the current folder for Python's.
        os.environ["PYTHONSAFEPATH"] = "1"
        watched, self.lifeline = Pipe(duplex=False)
        super().__init__(count, initializer=_start_worker, initargs=[watched], env=WORKER_ENVIRONMENT)


@cache
def _shared_pool() -> _WorkerPool:
    """loky's reusable pool is one a thread, which would give each of dbt's threads all the cores."""
    return _WorkerPool(min(cpu_count(), MOST_WORKERS))


def _submit(work: Callable[[Job], Result], job: Job) -> Future[Result]:
    with _lock:
        while True:
            try:
                future: Future[Result] = _shared_pool().submit(_do_unless_interrupted, work, job)
                return future
            except TerminatedWorkerError:
                stop_workers()


def _results(
    work: Callable[[Job], Result],
    jobs: list[Job],
    futures: list[Future[Result]],
    if_lost: Callable[[Job], Result] | None,
) -> Iterator[Result]:
    """A dying worker ends its pool. The first job lost is tried alone, the rest in a new pool."""
    for at, job in enumerate(jobs):
        if not isinstance(futures[at].exception(), TerminatedWorkerError):
            yield futures[at].result()
            continue
        yield run_alone(work, job, if_lost)
        for later in range(at + 1, len(jobs)):
            if isinstance(futures[later].exception(), TerminatedWorkerError):
                futures[later] = _submit(work, jobs[later])


def _start_worker(lifeline: Connection) -> None:
    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    # Dying of Ctrl-C halfway through sending a result would leave the parent waiting for the rest.
    # So a worker only notes it, by ignoring any more, and refuses its later jobs.
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, signal.SIG_IGN))


def _do_unless_interrupted(work: Callable[[Job], Result], job: Job) -> Result:
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        raise InterruptedError("Interrupted.")
    return work(job)


def _do_alone(work: Callable[[Job], Result], job: Job) -> Result:
    """This job may be a whole command, which Ctrl-C must reach and which may start workers of its own."""
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    if usual == signal.SIG_IGN:  # it came during the job's imports
        raise KeyboardInterrupt
    try:
        return work(job)
    finally:
        signal.signal(signal.SIGINT, usual)
        stop_workers()


def _do_on_cluster(work: Callable[[Job], Result], job: Job) -> Result:
    """A Dask worker has several threads, which would share one traced network, and MNE's warnings."""
    with _lock:
        return work(job)


def _result_from_cluster(if_lost: Callable[[Job], Result] | None, job: Job, future: Any) -> Result:
    from distributed import KilledWorker

    try:
        result: Result = future.result()
    except KilledWorker:
        if if_lost is None:
            raise
        return if_lost(job)
    return result


@cache
def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise OSError(
            f"{SCHEDULER_VARIABLE} is set, which needs the `cluster` extra. "
            'Install it from a checkout of opihouse: `pip install ".[cluster]"`.'
        ) from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise OSError(f"No Dask worker answers through {SCHEDULER_VARIABLE}={address}: {error}") from None
    return client
