"""Runs independent jobs on this machine's cores, or on the Dask cluster that `OPIHOUSE_SCHEDULER` names."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

if TYPE_CHECKING:
    from opihouse_udfs.workers import Workers

Job = TypeVar("Job")
Result = TypeVar("Result")

SCHEDULER_VARIABLE = "OPIHOUSE_SCHEDULER"
CONNECT_TIMEOUT_S = 10

_workers: "Workers | None" = None
_one_at_a_time = threading.Lock()


def use_workers(workers: "Workers") -> None:
    """Send this process's later jobs to `workers`, unless there is a cluster."""
    global _workers
    _workers = workers


def keep_current_folder_from_workers() -> None:
    """A worker starts as `python -m`, which would take a user's `signal.py` there for Python's own."""
    os.environ["PYTHONSAFEPATH"] = "1"


def run_jobs(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    prefer: Literal["threads", "processes", "in_turn"] = "threads",
    if_lost: Callable[[Job], Result] | None = None,
) -> Iterator[Result]:
    """Yield `work(job)` for each job, in order. `work` and the jobs must be picklable, and safe to repeat.

    Threads suit work that spends its time in NumPy, SciPy or Arrow, which release the GIL. Any other job
    has its process to itself, on a cluster too. `in_turn` runs them in this process as they are asked for;
    otherwise they start at once.

    In a build and on a cluster, `if_lost(job)` stands in for a job that ends its process, as a crash in
    native code or a lack of memory does. With it, a build runs even `in_turn` jobs in another process.
    """
    if not (jobs := list(jobs)):
        return iter(())
    if address := os.environ.get(SCHEDULER_VARIABLE):
        # The scheduler holds each call whole, so it can give a lost worker's jobs to another.
        client, call = _client(address), work if prefer == "threads" else partial(_alone, work)
        futures = [client.submit(partial(call, job), pure=False) for job in jobs]
        return (_result(future, job, if_lost) for future, job in zip(futures, jobs, strict=True))
    if prefer == "in_turn":
        return map(partial(_workers.alone, work, if_lost=if_lost) if _workers and if_lost else work, jobs)
    if _workers:
        return _workers.map(work, jobs, are_long=prefer == "processes", if_lost=if_lost)

    from joblib import Parallel, delayed

    keep_current_folder_from_workers()
    return Parallel(n_jobs=-1, prefer=prefer, return_as="generator")(delayed(work)(job) for job in jobs)


def _result(future: Any, job: Job, if_lost: Callable[[Job], Result] | None) -> Result:
    from distributed import KilledWorker

    try:
        result: Result = future.result()
    except KilledWorker:
        if if_lost is None:
            raise
        return if_lost(job)
    return result


def _alone(work: Callable[[Job], Result], job: Job) -> Result:
    """A Dask worker has several threads, which would share one traced network, and MNE's warnings."""
    with _one_at_a_time:
        return work(job)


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
