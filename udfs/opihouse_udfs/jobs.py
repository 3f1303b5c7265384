"""Runs independent jobs on this machine's cores."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def run_jobs(
    work: Callable[[Job], Result], jobs: Iterable[Job], prefer: Literal["threads", "processes"] = "threads"
) -> Iterator[Result]:
    """Yield `work(job)` for each job, in order. `work` and the jobs must be picklable.

    Threads suit work that spends its time in NumPy, SciPy or Arrow, which release the GIL.
    """
    from joblib import Parallel, delayed

    return Parallel(n_jobs=-1, prefer=prefer, return_as="generator")(delayed(work)(job) for job in jobs)
