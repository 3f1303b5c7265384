"""Shows how far a list of jobs has come."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from tqdm import tqdm

Result = TypeVar("Result")


class _Log:
    """tqdm keeps its lock after a failed write, so a pipe that was closed would hang the build for good."""

    def write(self, text: str) -> None:
        with suppress(BrokenPipeError):
            print(text, end="", file=sys.stderr, flush=True)

    def flush(self) -> None:
        pass


def with_progress(results: Iterable[Result], count: int, label: str, unit: str = "job") -> list[Result]:
    if not count:
        return []
    # In a log, where every update stays, a bar moves rarely.
    is_log = not sys.stderr.isatty()
    file, interval_s = (_Log(), 10) if is_log else (sys.stderr, 0.2)
    return list(
        tqdm(results, label, count, leave=is_log, file=file, mininterval=interval_s, unit=unit, ncols=90)
    )
