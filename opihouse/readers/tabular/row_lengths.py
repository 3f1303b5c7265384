"""Rows with more or fewer cells than the header, whose values may stand under the wrong names."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from opihouse.readers.names import is_summary_label, name_key
from opihouse.readers.tabular import values
from opihouse.readers.tabular.table import Table

NOTES = re.compile(r"note|comment|remark|bemerkung|kommentar|備考", re.IGNORECASE)
NUMERIC = r"^\W*\d[\d\W]*$"


def with_even_rows(
    table: Table, lengths: np.ndarray, expected: Collection[str], required: Collection[str], log: bool
) -> Table:
    """Drop the cells past the header. Uneven rows refuse a typed table, and are emptied in a log.

    `lengths` holds each row's number of cells, empty ones included.
    """
    width = len(table.headers)
    while table.layout.header_line and width > 1 and not table.headers[width - 1]:
        width -= 1
    is_filled = _any_filled(table.cells)
    usual = int(np.bincount(lengths[is_filled], minlength=1).argmax())
    long, rare_rows = _any_filled(table.cells, width), max(1, len(table) // 100)
    if log:
        spare = is_filled & (lengths > max(usual, len(table.headers)))
        # Many empty spare cells are a logger's habit, unless they could be last cells that were shifted.
        if spare.sum() <= rare_rows or table.cells.to_series(width - 1).filter(lengths == usual).has_nulls():
            long |= spare
        short = is_filled & (lengths < min(usual, _width_without_notes(table, width)))
    else:
        if not _all_end_in_a_delimiter(table, lengths[is_filled], width, expected):
            long |= is_filled & (lengths > len(table.headers))
        short = _may_lack_an_inner_cell(table, lengths, width, expected, required)
    cells = table.cells[:, :width]
    problems = (
        (
            long,
            "more",
            "Name every column, put quotes around cells that hold the delimiter, such as 12,5, "
            "and remove spare delimiters from the row's end.",
        ),
        (short, "fewer", "Give every column a cell, with NA where there is no value."),
    )
    for is_uneven, more, remedy in problems:
        if not len(rows := np.flatnonzero(is_uneven)):
            continue
        cause = f"This row has {more} cells than the table's {width} columns."
        if not log or (is_uneven is long and len(rows) > rare_rows):
            raise table.refusal(cause, remedy, rows[0])
        table.report("warning", rows, f"{cause} It is left out.", "Repair the line to use it.")
        cells = cells.select(pl.when(pl.Series(~is_uneven)).then(pl.all()))
    layout = replace(table.layout, headers=table.headers[:width])
    return replace(table, layout=layout, cells=cells)


def _any_filled(cells: pl.DataFrame, start: int = 0) -> np.ndarray:
    is_filled = np.zeros(cells.height, bool)
    for column in cells.get_columns()[start:]:
        is_filled |= column.is_not_null().to_numpy()
    return is_filled


def _width_without_notes(table: Table, width: int) -> int:
    """A log's last columns may hold words in some rows only, and no number can have come from them."""
    while width > 1 and (last := table.cells.to_series(width - 1)).dtype == pl.String:
        if last.str.contains(NUMERIC).any():
            break
        width -= 1
    return width


def _all_end_in_a_delimiter(table: Table, lengths: np.ndarray, width: int, expected: Collection[str]) -> bool:
    """Some programs end every row so. But a decimal comma in every row and empty notes look the same."""
    if len(set(lengths)) != 1:
        return False
    if table.layout.delimiter != "," or name_key(table.headers[width - 1]) in expected:
        return True
    could_be_one_number = [
        pl.nth(at).str.contains(r"^[-+<>]?\d+$") & pl.nth(at + 1).str.contains(r"^\d")
        for at in range(width - 1)
    ]
    return not table.cells.select(
        pl.any_horizontal(False, *could_be_one_number).fill_null(False).all()
    ).item()


def _may_lack_an_inner_cell(
    table: Table, lengths: np.ndarray, width: int, expected: Collection[str], required: Collection[str]
) -> np.ndarray:
    """People leave empty cells off a row's end. That is sure only if its last value fits no later column."""
    doubtful = np.zeros(len(table), bool)
    if not len(rows := np.flatnonzero(lengths < width)):
        return doubtful
    whole = table.cells[:, :width].filter(lengths >= width)
    columns = [each.filter(~values.is_one_of(each, values.MISSING)).drop_nulls().unique() for each in whole]
    seen = [set(each) for each in columns]
    kinds = [set(each.str.contains(NUMERIC)) for each in columns]
    # An empty column could hold anything, unless it is a template's unused one, or named for words.
    kinds = [
        kind
        or (set() if name_key(header) in expected else {False} if NOTES.search(header) else {False, True})
        for kind, header in zip(kinds, table.headers, strict=False)
    ]
    first_optional = next(
        (at for at, each in enumerate(table.headers) if name_key(each) not in required), width
    )
    for row, cells in zip(rows, table.cells[rows].iter_rows(), strict=True):
        filled = [at for at, cell in enumerate(cells) if cell and cell.lower() not in values.MISSING]
        if not filled or filled == [0] or is_summary_label(cells[0] or ""):
            continue
        # A row of just the required cells, under a header with the optional ones too.
        if (last := filled[-1]) + 1 == lengths[row] == first_optional:
            continue
        is_numeric = bool(re.search(NUMERIC, cells[last]))
        is_at_home = not is_numeric and cells[last] in seen[last]
        doubtful[row] = any(
            cells[last] in seen[later] if is_at_home else is_numeric in kinds[later]
            for later in range(last + 1, min(last + 1 + width - lengths[row], width))
        )
    return doubtful
