"""The one reader of tables: text with any delimiter, workbooks and Parquet."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers import limits
from opihouse.readers.file_kinds import WORKBOOK_SUFFIXES
from opihouse.readers.names import name_key, quoted
from opihouse.readers.tabular import values
from opihouse.readers.tabular.cells import (
    HEAD_BYTES,
    HEAD_ROWS,
    Layout,
    RawCells,
    parse,
    text_cells,
    text_layout,
)
from opihouse.readers.tabular.decoding import decode
from opihouse.readers.tabular.file_sizes import refuse_if_too_large
from opihouse.readers.tabular.row_lengths import with_even_rows
from opihouse.readers.tabular.table import Table
from opihouse.readers.tabular.workbooks import workbook_cells
from opihouse.settings.input_files import TextFormat

__all__ = ["Table", "read_table"]

PADDING = " \t\r\n\0\x1a\xa0\u2009\u200b\u202f\u3000\ufeff"
ANY_FORMAT = TextFormat()
EMPTY = "The file is empty.", "Export it again, or delete it."


def read_table(
    path: Path,
    name: str | None = None,
    text_format: TextFormat = ANY_FORMAT,
    *,
    expected: Collection[str] = (),
    required: Collection[str] = (),
    header: bool = True,
    log: bool = False,
    setting: str = "tables",
) -> Table:
    """Read a table without its titles, blank rows and repeated headers, or raise `BadFileError`.

    `name` is the file as messages show it, and `setting` the section of study.yml that they point to.
    The row that holds most `expected` names is the header. If none does, it is the first full row, or
    there is none where `header` is false. No row is taken to have left out a `required` column.

    A `log` was written by a machine, a row per sample. It is parsed straight to numbers where it can be,
    keeps rows of empty cells, and loses a damaged line where a typed table would be refused.
    """
    name = name or path.name
    keys = {name_key(each) for each in expected}
    issues: list[DataIssue] = []
    suffix = path.suffix.lower()
    try:
        before = path.stat()
        if not before.st_size:
            raise BadFileError(name, *EMPTY)
        refuse_if_too_large(path, name, keys, header, log)
        # Not mapped into memory: a mapped file that shrinks while it is read kills the process.
        data = b"" if suffix in WORKBOOK_SUFFIXES else path.read_bytes()
        if data.isspace():
            raise BadFileError(name, *EMPTY)
        if suffix in WORKBOOK_SUFFIXES:
            cells = workbook_cells(path, name, keys, header, text_format, setting)
        elif suffix == ".parquet":
            cells = _parquet_cells(data, name)
        elif log and (plain := _plain_log(data, keys, header)):
            cells = plain
        else:
            data, encoding = _as_utf8(data, text_format, name, setting, issues)
            layout = text_layout(data[:HEAD_BYTES].decode(errors="ignore"), keys, header)
            limits.refuse_above(limits.MAX_COLUMNS, len(layout.headers), "columns", name)
            cells = text_cells(data, replace(layout, encoding=encoding), name, log)
        after = path.stat()
        if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
            raise BadFileError(name, "It changed while it was being read.", "Try again once it is complete.")
    except OSError as error:
        remedy = "Check that the file is there and readable, and close any program that holds it."
        raise BadFileError(name, f"It cannot be opened ({error.strerror or error}).", remedy) from error
    text = pl.col(pl.String).str.strip_chars(PADDING)
    rows = cells.rows.with_columns(pl.when(text != "").then(text))
    table = Table(name, cells.layout, rows, cells.lines, text_format, setting, issues)
    if log and cells.layout.delimiter and len(table) and _ends_cut(data, cells.layout.delimiter):
        table.report(
            "warning",
            [len(table) - 1],
            "The last line is cut short, and is left out.",
            "Copy the file again if the recording ran longer.",
        )
        table = replace(table, cells=rows[:-1], lines=cells.lines[:-1], is_broken_off=True)
    elif log and cells.layout.delimiter and b"\0" in data[-3:]:
        cause = "It ends in empty bytes, as a file does whose writing was cut short."
        issues.append(DataIssue("warning", name, cause, "Copy the file again if the recording ran longer."))
        table = replace(table, is_broken_off=True)
    table = _without_repeated_headers(_without_blank_rows(table, data, log))
    if cells.lengths is None:
        return table
    lengths = cells.lengths[np.searchsorted(cells.lines, table.lines)]
    return with_even_rows(table, lengths, keys, set(map(name_key, required)), log)


def _as_utf8(
    data: bytes, text_format: TextFormat, name: str, setting: str, issues: list[DataIssue]
) -> tuple[bytes, str]:
    encoding = "utf-8"
    # Polars takes ASCII as it is. UTF-16 without a mark is ASCII too, but for its NULs.
    if not data.isascii() or b"\0" in data[:4]:
        text, encoding = decode(data, text_format.encoding, name, setting)
        sample = re.search(r"[^\0-\x7f]+\w*", text)
        if sample and not encoding.startswith("utf") and not text_format.encoding:
            cause = f"It is not Unicode and was read as {encoding}, which gives {quoted(sample[0])}."
            remedy = f"If that is garbled, set {setting}.encoding in study.yml or save the file as UTF-8."
            issues.append(DataIssue("warning", name, cause, remedy, text.count("\n", 0, sample.start()) + 1))
        data = text.encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data.startswith(b"```"):
        # Pasted from Markdown. The opening fence passes for a title.
        data = data.rstrip().removesuffix(b"```")
    return data, encoding


def _parquet_cells(data: bytes, name: str) -> RawCells:
    try:
        rows = pl.read_parquet(data)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise BadFileError(name, f"It cannot be read as Parquet ({error}).", "Export it again.") from error
    if not rows.width:
        raise BadFileError(name, *EMPTY)
    durations = frozenset(column.name for column in rows if column.dtype == pl.Duration)
    rows = pl.DataFrame([_plain_column(column) for column in rows])
    # The index that pandas stores.
    rows = rows.drop("__index_level_0__", strict=False)
    return RawCells(Layout(rows.columns, durations=durations), rows, np.arange(len(rows)) + 1)


def _plain_column(column: pl.Series) -> pl.Series:
    """A Parquet column as one of the types that text could have given."""
    kind = column.dtype
    if kind.is_nested() or kind == pl.Binary:
        # Unreadable if it is used, and no obstacle if it is not.
        return pl.repeat(str(kind), len(column), eager=True).alias(column.name)
    if kind == pl.Duration:
        return column.dt.total_seconds(fractional=True)
    if kind == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return column.cast(pl.String) if kind in (pl.Categorical, pl.Enum) else column


def _plain_log(data: bytes, expected: Collection[str], header: bool) -> RawCells | None:
    """Parse a tidy log straight to numbers, which is several times faster than going through text."""
    head = data[: HEAD_BYTES // 16].removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    if not head.isascii() or b"\r" in head[:-1] or b"\0" in head:
        return None
    lines = head.decode().split("\n")[:-1][: HEAD_ROWS // 10]
    layout = text_layout("\n".join(lines), expected, header)
    body = [line.split(layout.delimiter) for line in lines[layout.first_data_line - 1 :]]
    sample = pl.Series([cell for row in body for cell in row], dtype=pl.String)
    marks = values.decimal_marks(sample) if layout.delimiter != "," else {"point"}
    decimal_comma = marks == {"comma"}
    # The other mark could make 1.234 a thousand, and a run of spaces would be an empty cell.
    doubtful = (
        len(marks) != 1
        or (layout.delimiter != "," and (b"." if decimal_comma else b",") in data)
        or (layout.delimiter == " " and (b"  " in data or b"\n " in data))
    )
    if doubtful or {len(row) for row in body} != {len(layout.headers)} or len(body[0]) > limits.MAX_COLUMNS:
        return None
    numeric = re.compile(r"\s*([-+]?\d*[.,]?\d*(e[-+]?\d+)?|nan)", re.IGNORECASE)
    types = [
        pl.Float64() if all(map(numeric.fullmatch, column)) else pl.String()
        for column in zip(*body, strict=True)
    ]
    try:
        return parse(data, layout, types, decimal_comma=decimal_comma)
    except pl.exceptions.PolarsError:
        return None


def _ends_cut(data: bytes, delimiter: str) -> bool:
    """Whether an unended last line has fewer cells than those above it, or fewer decimals in its last."""
    separator = None if delimiter == " " else delimiter.encode()
    *above, last = [line.split(separator) for line in data[-HEAD_BYTES // 8 :].splitlines()[-21:]]
    above = [row for row in above[1:] if row]
    if data.endswith((b"\n", b"\r")) or not above or not b"".join(last).strip():
        return False
    if len(last) < min(map(len, above)):
        return True
    *usual, found = [len(re.sub(rb"^[^.,]*[.,]?", b"", row[-1].strip())) for row in [*above, last]]
    return len(usual) >= 5 and found < min(usual) and (found == 0 or min(usual) == max(usual))


def _without_blank_rows(table: Table, data: bytes, log: bool) -> Table:
    if not all(column.has_nulls() for column in table.cells):
        return table
    keep = table.cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy(writable=True)
    if log and keep.any():
        # Inside a log, a row of bare delimiters is a lost sample, and may be all that marks its time.
        inside = np.flatnonzero(~keep[: np.flatnonzero(keep)[-1]])
        if table.layout.delimiter and len(inside):
            lines = data.split(b"\n")
            mark = table.layout.delimiter.encode()
            inside = inside[[mark != b" " and mark in lines[line - 1] for line in table.lines[inside]]]
        keep[inside] = True
    return table.filter(keep)


def _without_repeated_headers(table: Table) -> Table:
    named = [(at, header) for at, header in enumerate(table.headers) if header][:3]
    if not named or any(table.cells.dtypes[at] != pl.String for at, _ in named):
        return table
    same = pl.all_horizontal(pl.nth(at).eq_missing(header) for at, header in named)
    repeats = table.cells.select(same).to_series()
    table.report(
        "info",
        repeats.arg_true(),
        "The header is repeated here, and is skipped.",
        "Nothing needs doing.",
    )
    return table.filter(~repeats)
