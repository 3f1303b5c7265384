"""Refuse a text or Parquet file that is beyond a limit, before it is in memory."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.errors import BadFileError
from opihouse.readers import limits
from opihouse.readers.tabular.cells import HEAD_BYTES, text_layout

BLOCK_BYTES = 2**22


def refuse_large_text(path: Path, name: str, expected: set[str], header: bool) -> None:
    """Judge a typed table by its first lines and by a count of its line ends."""
    with path.open("rb") as file:
        block = file.read(HEAD_BYTES)
        # Delimiters and line ends are ASCII in every encoding, once UTF-16 has lost its NULs.
        head = block.replace(b"\0", b"").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        columns = len(text_layout(head.decode(errors="replace"), expected, header).headers)
        limits.refuse_above(limits.MAX_COLUMNS, columns, "columns", name)
        feeds = returns = 0
        while block:
            feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
            block = file.read(BLOCK_BYTES)
    _refuse_large_shape(max(feeds, returns), columns, name, limits.MAX_TABLE_CELLS)


def refuse_large_parquet(path: Path, name: str, size_limit: int, log: bool) -> None:
    """A few kilobytes of Parquet can hold billions of equal cells. Its footer says so."""
    try:
        with path.open("rb") as file:
            about = pq.read_metadata(file)
    except (pa.ArrowException, ValueError) as error:
        raise BadFileError(name, f"It cannot be read as Parquet ({error}).", "Export it again.") from error
    limits.refuse_above(limits.MAX_COLUMNS, about.num_columns, "columns", name)
    _refuse_large_shape(
        about.num_rows, about.num_columns, name, size_limit // 8 if log else limits.MAX_TABLE_CELLS
    )
    unpacked_bytes = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
    limits.refuse_above(size_limit, unpacked_bytes, "bytes once unpacked", name)


def _refuse_large_shape(rows: int, columns: int, name: str, cell_limit: int) -> None:
    limits.refuse_above(limits.MAX_SAMPLES, rows, "rows", name)
    limits.refuse_above(cell_limit, rows * columns, "cells", name)
