"""Refuse a file that is beyond a limit, or beyond the machine's memory, before it is read."""

import os
import re
import sys
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.errors import BadFileError
from opihouse.readers import limits
from opihouse.readers.file_kinds import WORKBOOK_SUFFIXES
from opihouse.readers.tabular.cells import HEAD_BYTES, text_layout

BLOCK_BYTES = 2**20
# The least that reading takes. A log that needs more than there is by less than this fails as it is read.
MEMORY_PER_TEXT_BYTE, MEMORY_PER_CELL = 2, 8
# Where a container sees its own cap, under version 2 and version 1 of Linux's control groups.
CAP_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
SMALLER = "Export it at a lower rate or with fewer columns, or split it into cases."


def refuse_if_too_large(path: Path, name: str, expected: Collection[str], header: bool, log: bool) -> None:
    """A workbook's sheets are judged as they are scanned."""
    refuse_above = partial(limits.refuse_above, file=name, remedy=SMALLER if log else limits.WRONG_FILE)
    max_bytes = limits.MAX_RECORDING_BYTES if log else limits.MAX_TABLE_BYTES
    size, suffix = path.stat().st_size, path.suffix.lower()
    refuse_above(max_bytes, size, "bytes")
    if suffix == ".parquet":
        # A few kilobytes of Parquet can hold billions of equal cells. Its footer says so.
        try:
            with path.open("rb") as file:
                about = pq.read_metadata(file)
        except (pa.ArrowException, ValueError) as error:
            cause = f"It cannot be read as Parquet ({error})."
            raise BadFileError(name, cause, "Export it again.") from error
        cell_count = about.num_rows * about.num_columns
        refuse_above(limits.MAX_COLUMNS, about.num_columns, "columns")
        refuse_above(limits.MAX_SAMPLES, about.num_rows, "rows")
        if log:
            _refuse_beyond_memory(size + MEMORY_PER_CELL * cell_count, name)
        refuse_above(max_bytes // MEMORY_PER_CELL if log else limits.MAX_TABLE_CELLS, cell_count, "cells")
        unpacked_bytes = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        refuse_above(max_bytes, unpacked_bytes, "bytes once unpacked")
    elif suffix in WORKBOOK_SUFFIXES:
        return
    elif not log:
        # Delimiters and line ends are ASCII in every encoding, once UTF-16 has lost its NULs.
        head = b"\n".join(_start(path, HEAD_BYTES).replace(b"\0", b"").splitlines())
        column_count = len(text_layout(head.decode(errors="replace"), expected, header).headers)
        refuse_above(limits.MAX_COLUMNS, column_count, "columns")
        line_count = _count_lines(path)
        refuse_above(limits.MAX_SAMPLES, line_count, "rows")
        refuse_above(limits.MAX_TABLE_CELLS, line_count * column_count, "cells")
    elif size > limits.MAX_SAMPLES:  # a smaller log cannot have too many lines
        if not re.search(rb"[\r\n]", _start(path, BLOCK_BYTES)):
            cause = "Its first megabyte has no line end, so it is no table."
            raise BadFileError(name, cause, "Export it again.")
        _refuse_beyond_memory(MEMORY_PER_TEXT_BYTE * size, name)
        refuse_above(limits.MAX_SAMPLES, _count_lines(path), "or more lines")


def _start(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _count_lines(path: Path) -> int:
    feeds = returns = 0
    with path.open("rb") as file:
        while len(block := np.frombuffer(file.read(BLOCK_BYTES), np.uint8)):
            feeds += int(np.count_nonzero(block == ord("\n")))
            returns += int(np.count_nonzero(block == ord("\r")))
    return max(feeds, returns)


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
