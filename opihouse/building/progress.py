"""Shows how far a build's per-recording work has come."""

import sys
from collections.abc import Callable, Sequence

from tqdm import tqdm

from opihouse_udfs.jobs import Job, Result, run_jobs


def run_with_progress(label: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    if not jobs:
        return []
    seconds_between_updates = 0.2 if sys.stderr.isatty() else 10
    results = run_jobs(work, jobs)
    return list(tqdm(results, label, len(jobs), mininterval=seconds_between_updates, unit="file", ncols=90))
