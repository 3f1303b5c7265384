"""Add to a text or Parquet table in its own style."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from opihouse.importers.framework.contribution import Cell
from opihouse.readers.tabular.any_format import Table
from opihouse.readers.tabular.values import decimal_marks

Cells = dict[int, Cell]  # by column, counted from 0


@dataclass
class Edits:
    headers: dict[int, str]
    """The new columns."""
    cells: dict[int, Cells] = field(default_factory=dict)
    """The cells to fill, by the line that their row starts on."""
    rows: list[Cells] = field(default_factory=list)

    def by_line(self, table: Table) -> dict[int, Cells]:
        header_line = table.layout.header_line
        return self.cells | ({header_line: dict(self.headers)} if header_line and self.headers else {})


def edit_text(source: Path, target: Path, table: Table, edits: Edits) -> None:
    """Rows that gain no cell stay as they were, byte for byte."""
    layout = table.layout
    delimiter = layout.delimiter or ","
    lines = io.StringIO(source.read_bytes().decode(layout.encoding), newline="").readlines()
    line_end = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    lines[-1] = lines[-1].rstrip("\r\n") + line_end
    width = max(len(table.headers) + len(edits.headers), 0 if edits.headers else layout.row_length)
    comma = _has_decimal_commas(table)

    def write(row: list[str], cells: Cells) -> str:
        row += [""] * (width - len(row))
        for at, cell in cells.items():
            row[at] = cell_text(cell, comma)
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerow(row)
        return text.getvalue().removesuffix("\r\n") + line_end

    widened: dict[int, Cells] = {int(line): {} for line in table.lines} if edits.headers else {}
    for line, cells in (widened | edits.by_line(table)).items():
        rest = (lines[index] for index in range(line - 1, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
        row = write(next(reader), cells)
        lines[line - 1 : line - 1 + reader.line_num] = [row, *[""] * (reader.line_num - 1)]
    text = "".join([*lines, *(write([], cells) for cells in edits.rows)])
    try:
        target.write_bytes(text.encode(layout.encoding))
    except UnicodeEncodeError:
        # With the mark, Excel still shows it properly.
        target.write_bytes(text.encode("utf-8-sig"))


def _has_decimal_commas(table: Table) -> bool:
    if table.text_format.decimal:
        return table.text_format.decimal == "comma"
    times_and_scores = [name for name in table.columns if name.endswith("_s") or name == "score"]
    shown = {mark for name in times_and_scores for mark in decimal_marks(table.written(name))}
    if len(shown) == 1:
        return shown == {"comma"}
    return table.layout.delimiter == ";"


def cell_text(cell: Cell, decimal_comma: bool) -> str:
    if not isinstance(cell, float):
        return str(cell)
    # A fourth decimal shows that the mark in 1.234 is not one of thousands.
    text = re.sub(r"\.\d{3}$", r"\g<0>0", repr(cell).removesuffix(".0"))
    return text.replace(".", ",") if decimal_comma else text


def edit_parquet(source: Path, target: Path, table: Table, edits: Edits) -> None:
    rows = pl.read_parquet(source.read_bytes()).drop("__index_level_0__", strict=False)
    names = [*rows.columns, *edits.headers.values()]

    def frame(cells: list[Cells]) -> pl.DataFrame:
        return pl.DataFrame(
            {name: [row.get(at) for row in cells] for at, name in enumerate(names)}, strict=False
        )

    fills = frame([edits.cells.get(line, {}) for line in range(1, len(rows) + 1)])
    rows = rows.with_columns(
        pl.coalesce(fill, fill.name) if fill.name in rows else fill for fill in fills if fill.count()
    )
    pl.concat([rows, frame(edits.rows)], how="diagonal_relaxed").write_parquet(target)
