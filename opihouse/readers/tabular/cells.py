"""Split a text file into cells, and find the row that names its columns."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from opihouse.errors import BadFileError
from opihouse.readers.names import name_key

# In order of preference: a comma may be a decimal mark, and a space may be part of a name.
DELIMITERS = ("\t", ";", "|", ",", " ")
HEAD_BYTES = 2**18
HEAD_ROWS = 100
# Read past the header's width, to see rows that are too long.
SPARE_COLUMNS = 2
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
NUMBERS = re.compile(r"[-+.,\d]+( [-+.,\d]+)+")


@dataclass(frozen=True)
class Layout:
    """How a table sits in its file. Lines count from 1."""

    headers: list[str] = field(default_factory=list)
    header_line: int | None = None
    first_data_line: int = 1
    delimiter: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    uncalculated: dict[int, int] = field(default_factory=dict)
    """By column from 1, the first line that holds a formula without a stored result."""
    durations: frozenset[str] = frozenset()
    """The headers of columns stored as durations, which come in seconds whatever their names say."""


@dataclass(frozen=True)
class RawCells:
    """The rows below the header, with columns in the file's order, and the line that each starts on."""

    layout: Layout
    rows: pl.DataFrame
    lines: np.ndarray
    lengths: np.ndarray | None = None
    """How many cells each row of text has, if any may differ from the header."""


def _count_expected(row: Sequence[str], expected: Collection[str]) -> int:
    return len({name_key(cell) for cell in row if not NUMBER.fullmatch(cell)}.intersection(expected))


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str], header: bool) -> tuple[int, Layout]:
    """Return how many expected names the header holds, and the layout."""
    matches = [_count_expected(row, expected) for row in rows] if expected else [0]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    full = [index for index, count in enumerate(filled) if count > max(filled) / 2] or [0]
    if max(matches) or header:
        at = matches.index(max(matches)) if max(matches) else full[0]
        return max(matches), Layout([cell.strip() for cell in rows[at]], at + 1, at + 2)
    numeric = (at for at in full if sum(bool(NUMBER.fullmatch(c.strip())) for c in rows[at]) > filled[at] / 2)
    at = next(numeric, full[0])
    width = Counter(len(row) for row in rows[at:] if row).most_common(1)[0][0]
    return 0, Layout([""] * width, None, at + 1)


def text_layout(head: str, expected: Collection[str], header: bool) -> Layout:
    """Choose the delimiter that shows most expected names, else the first that splits most lines alike."""
    lines = [line[: csv.field_size_limit()] for line in head.split("\n")[:HEAD_ROWS]]
    choices = []
    for delimiter in DELIMITERS:
        if delimiter == " ":
            rows = [line.split() for line in lines]
        elif delimiter in head or delimiter == ",":
            rows = [
                next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in lines
            ]
        else:
            continue
        if not any(rows):
            continue
        matches, layout = find_header(rows, expected, header)
        body = [row for row in rows[layout.first_data_line - 1 :] if row]
        splits = len(layout.headers) > 1 and sum(len(row) > 1 for row in body) >= len(body) / 2
        # A lone "Case ID" is one name, not two.
        score = matches - 0.5 * (delimiter == " " and matches > 0)
        choices.append(
            ((score, splits, delimiter == "," and not splits), replace(layout, delimiter=delimiter))
        )
    layout = max(choices, key=lambda choice: choice[0])[1] if choices else Layout([""], delimiter=",")
    if layout.header_line and layout.delimiter != " " and lines[layout.header_line - 1].count('"') % 2:
        # A header cell with a line break in it.
        rest = io.StringIO("\n".join(lines[layout.header_line - 1 :]))
        reader = csv.reader(rest, delimiter=layout.delimiter or ",", skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            headers = [cell.strip() for cell in next(reader)]
            layout = replace(layout, headers=headers, first_data_line=layout.header_line + reader.line_num)
    return layout


def parse(
    data: bytes,
    layout: Layout,
    types: Sequence[pl.DataType],
    *,
    ragged: bool = False,
    decimal_comma: bool = False,
) -> RawCells:
    """Parse with Polars, which gives a row for every line, blank or not."""
    rows = pl.read_csv(
        data,
        has_header=False,
        separator=layout.delimiter or ",",
        skip_lines=layout.first_data_line - 1,
        schema={str(index): kind for index, kind in enumerate(types)},
        missing_columns="insert",
        extra_columns="ignore" if ragged else "raise",
        truncate_ragged_lines=ragged,
        raise_if_empty=False,
        decimal_comma=decimal_comma,
    )
    is_even = not ragged and not rows.to_series(rows.width - 1).has_nulls()
    lengths = None if is_even else _row_lengths(data, layout, len(rows), ragged)
    return RawCells(layout, rows, np.arange(len(rows)) + layout.first_data_line, lengths)


def _row_lengths(data: bytes, layout: Layout, row_count: int, may_be_long: bool) -> np.ndarray | None:
    """Polars gives null for an empty cell and for an absent one, so the delimiters are counted."""
    delimiter, skipped = layout.delimiter or ",", layout.first_data_line - 1
    head = None if may_be_long or b'"' in data else re.match(rb"(?:.*\n){%d}" % skipped, data)
    if head and data.count(delimiter.encode(), head.end()) == (len(layout.headers) - 1) * row_count:
        return None
    lines = pl.read_lines(data).slice(skipped, row_count).to_series()
    if b'"' in data:
        lines = lines.str.replace_all(rf'(^|[{delimiter}])(?:"[^"]*")+', "$1")
    return lines.str.count_matches(delimiter, literal=True).to_numpy().astype(int) + 1


def text_cells(data: bytes, layout: Layout, name: str, log: bool) -> RawCells:
    """Split UTF-8 text with plain line ends into cells of text."""
    width = len(layout.headers) + SPARE_COLUMNS
    delimiter = layout.delimiter or ","
    if delimiter == " " and not log and (aligned := _aligned_cells(data.decode(), layout)):
        return aligned
    if delimiter == " ":
        lines = pl.Series([data.decode()]).str.split("\n").explode()
        data = lines.str.strip_chars().str.replace_all(r"\s+", " ").str.join("\n").item().encode()
    if f'{delimiter} "'.encode() not in data:
        try:
            cells = parse(data, layout, [pl.String()] * width, ragged=True)
        except pl.exceptions.PolarsError:
            pass
        else:
            line_count = data.count(b"\n") + (not data.endswith(b"\n"))
            if len(cells.rows) == max(line_count - layout.first_data_line + 1, 0):
                return cells
    # Quotes as people type them, and line breaks inside cells, which shift the line numbers.
    return _quoted_cells(data.decode(), layout, width, name)


def _aligned_cells(text: str, layout: Layout) -> RawCells | None:
    """Where spaces line the columns up, a cell's place tells its column, even beside an empty one."""
    if not layout.header_line or '"' in text or "  " not in text:
        return None
    header, *body = text.expandtabs().split("\n")[layout.header_line - 1 :]
    used = bytearray(b" " * max(map(len, [header, *body])))
    for line in (header, *body):
        for word in re.finditer(r"\S+", line):
            used[word.start() : word.end()] = b"x" * len(word[0])
    # One space may lie between the words of a cell, and two lie between columns.
    for column in (rb"x+", rb"x+( x+)*"):
        spans = [slice(*found.span()) for found in re.finditer(column, used)]
        if [header[span].strip() for span in spans] == layout.headers:
            rows = [[line[span].strip() for span in spans] for line in body]
            if not any("  " in cell or NUMBERS.fullmatch(cell) for row in rows for cell in row):
                return cells_of(rows, layout)
    return None


def _quoted_cells(text: str, layout: Layout, width: int, name: str) -> RawCells:
    body = io.StringIO(text).readlines()[layout.first_data_line - 1 :]
    reader = csv.reader(body, delimiter=layout.delimiter or ",", skipinitialspace=True)
    rows, starts, start = [], [], 0
    try:
        for row in reader:
            if reader.line_num > start + 1:
                # An unclosed quote would swallow the rows below it.
                lines = body[start : reader.line_num]
                next(csv.reader(lines, reader.dialect, strict=True))
            rows.append(row)
            starts.append(start)
            start = reader.line_num
    except csv.Error as error:
        cause = f"A quoted cell is not closed properly ({error})."
        raise BadFileError(
            name, cause, "Close or remove the quote.", start + layout.first_data_line
        ) from error
    lengths = np.array([len(row) for row in rows], int)
    return RawCells(layout, _text_frame(rows, width), np.array(starts, int) + layout.first_data_line, lengths)


def cells_of(rows: Sequence[Sequence[str]], layout: Layout) -> RawCells:
    """For rows that are as wide as the header, and follow it line by line."""
    return RawCells(
        layout, _text_frame(rows, len(layout.headers)), np.arange(len(rows)) + layout.first_data_line
    )


def _text_frame(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    columns = {str(at): [row[at] if at < len(row) else None for row in rows] for at in range(width)}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
