"""Refuse a log that is too large, before it is in memory."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.errors import BadFileError
from opihouse.readers import limits
from opihouse.readers.file_kinds import WORKBOOK_SUFFIXES

BLOCK_BYTES = 2**20
# The least that reading takes. A log that needs more than there is by less than this fails as it is read.
MEMORY_PER_TEXT_BYTE, MEMORY_PER_CELL = 2, 8
# Where a container sees its own cap, under version 2 and version 1 of Linux's control groups.
CAP_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
SMALLER = "Export it at a lower rate or with fewer columns, or split it into cases."


def refuse_if_too_large(path: Path, name: str) -> None:
    """A file that cannot be opened or parsed passes, since reading it says why."""
    with suppress(OSError, pa.ArrowException):
        size, suffix = path.stat().st_size, path.suffix.lower()
        limits.refuse_above(limits.MAX_RECORDING_BYTES, size, "bytes", name, SMALLER)
        if suffix == ".parquet":
            about = pq.read_metadata(path)
            limits.refuse_above(limits.MAX_SAMPLES, about.num_rows, "rows", name, SMALLER)
            limits.refuse_above(limits.MAX_COLUMNS, about.num_columns, "columns", name, SMALLER)
            _refuse_beyond_memory(size + MEMORY_PER_CELL * about.num_rows * about.num_columns, name)
        elif size > limits.MAX_SAMPLES and suffix not in WORKBOOK_SUFFIXES:
            _refuse_by_lines(path, size, name)
            _refuse_beyond_memory(MEMORY_PER_TEXT_BYTE * size, name)


def _refuse_by_lines(path: Path, size: int, name: str) -> None:
    with path.open("rb") as file:
        block = file.read(BLOCK_BYTES)
        line_end = max(b"\n", b"\r", key=block.count)
        lines = block.count(line_end)
        if not lines:
            raise BadFileError(
                name, "Its first megabyte has no line end, so it is no table.", "Export it again."
            )
        # Counting is a second pass over the file, which a log far below the limit is spared.
        if lines * size / len(block) < limits.MAX_SAMPLES / 2:
            return
        while lines <= limits.MAX_SAMPLES and (block := file.read(BLOCK_BYTES)):
            lines += block.count(line_end)
    limits.refuse_above(limits.MAX_SAMPLES, lines, "or more lines", name, SMALLER)


def _refuse_beyond_memory(needed_bytes: int, name: str) -> None:
    if needed_bytes > (allowed_bytes := _allowed_memory_bytes()):
        cause = (
            f"Reading it takes at least {needed_bytes / 2**30:.1f} GiB of memory, "
            f"and there are {allowed_bytes / 2**30:.1f} GiB."
        )
        raise BadFileError(name, cause, f"{SMALLER} Or build on a machine with more memory.")


def _allowed_memory_bytes() -> int:
    """The least of the machine's memory and the caps on this process. Windows pages to disk instead."""
    if sys.platform == "win32":
        return sys.maxsize
    import resource

    caps = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for file in CAP_FILES:
        with suppress(OSError, ValueError):
            caps.append(int(Path(file).read_text()))
    return min(cap for cap in caps if cap > 0)
