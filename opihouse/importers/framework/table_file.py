"""A study table as the user keeps it, and the rows and cells that an import adds to it."""

import csv
from pathlib import Path

import polars as pl

from opihouse.errors import BadFileError, OpihouseError
from opihouse.importers.framework.contribution import Cell, Row
from opihouse.importers.framework.table_edits import Edits, cell_text, edit_parquet, edit_text
from opihouse.importers.framework.workbook_edits import edit_workbook
from opihouse.readers.study_tables.table_files import TABLES, column_type, open_table, table_files
from opihouse.readers.tabular.any_format import Table
from opihouse.settings import Settings
from opihouse.settings.files import TableName
from opihouse.study import Study


class TableFile:
    def __init__(self, study: Study, settings: Settings, kind: TableName) -> None:
        self.study, self.settings, self.kind = study, settings.tables, kind
        self.stamps = self._stamps()
        self.table = open_table(study, kind, self.settings)
        self.name = f"{kind}.csv" if self.table is None else self.table.name
        self.rows: list[Row] = []
        if self.table is not None:
            columns = {name: self.table.text(at) for at, name in enumerate(self.table.columns, 1)}
            self.rows = pl.DataFrame(columns).to_dicts()
        self.new_rows: list[Row] = []
        self.new_cells: dict[tuple[int, str], Cell] = {}
        self._values: dict[str, list[Cell]] = {}

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        paths = table_files(self.study, self.kind)
        return {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in paths}

    def check_unchanged(self) -> None:
        if self._stamps() != self.stamps:
            raise OpihouseError(
                f"{self.name} was saved during the import, so nothing was imported. Try again."
            )

    def holds(self, indexes: list[int], rows: list[Row]) -> bool:
        """Whether those rows of the table have the same times and scores as these."""
        assert self.table is not None
        names = [name for name in TABLES[self.kind].required if column_type(name) == pl.Float64]
        self._values = self._values or {name: _values(self.table, name, numeric=True) for name in names}
        held = [[self._values[name][index] for name in names] for index in indexes]
        given = [[_rounded(row.get(name)) for name in names] for row in rows]
        return sorted(held, key=str) == sorted(given, key=str)

    def stage(self, staging: Path) -> None:
        """Write the table with its additions, and prove that it reads back as it should."""
        target = staging / self.name
        filled = [name for row in self.new_rows for name, cell in row.items() if cell is not None]
        required = [*TABLES[self.kind].required, *self.settings.columns.get(self.kind, ())]
        names = list(dict.fromkeys([*required, *filled, *(name for _, name in self.new_cells)]))
        try:
            if self.table is None:
                with target.open("w", encoding="utf-8", newline="") as file:
                    writer = csv.DictWriter(file, names, extrasaction="ignore", lineterminator="\n")
                    writer.writeheader()
                    comma = self.settings.format_of(self.kind).decimal == "comma"
                    for row in self.new_rows:
                        writer.writerow(
                            {
                                name: cell_text(cell, comma) if comma and isinstance(cell, float) else cell
                                for name, cell in row.items()
                            }
                        )
                return
            editors = {".xlsx": edit_workbook, ".xlsm": edit_workbook, ".parquet": edit_parquet}
            if self.table.layout.delimiter is None and target.suffix.lower() not in editors:
                raise ValueError(f"{target.suffix} files cannot be written")
            edit = editors.get(target.suffix.lower(), edit_text)
            edit(self.study.root / self.name, target, self.table, self._edits(self.table, names))
            self._verify(self.table, open_table(Study(staging), self.kind, self.settings))
        except (ValueError, csv.Error, pl.exceptions.PolarsError, BadFileError) as error:
            cause = f"Rows cannot be added to it without harm ({error})."
            remedy = "Nothing was imported. Save the table as CSV or plain XLSX in its place, and try again."
            raise BadFileError(self.name, cause, remedy) from error

    def _edits(self, table: Table, names: list[str]) -> Edits:
        new_names = [name for name in names if name not in table]
        positions = {name: at - 1 for name in names if (at := table.position(name))}
        headers = dict(enumerate(new_names, len(table.headers)))
        positions |= {name: at for at, name in headers.items()}
        edits = Edits(headers)
        for (index, name), cell in self.new_cells.items():
            edits.cells.setdefault(int(table.lines[index]), {})[positions[name]] = cell
        for row in self.new_rows:
            edits.rows.append(
                {
                    positions[name]: _in_unit(table, name, cell)
                    for name, cell in row.items()
                    if cell is not None
                }
            )
        return edits

    def _verify(self, before: Table, after: Table | None) -> None:
        if after is None or len(after) != len(before) + len(self.new_rows):
            raise ValueError("its rows would not be told apart")
        added = {
            name: [*[None] * len(before), *(row.get(name) for row in self.new_rows)] for name in after.columns
        }
        for (index, name), cell in self.new_cells.items():
            added[after.columns[(after.position(name) or 0) - 1]][index] = cell
        for at, name in enumerate(after.columns, 1):
            is_typed = name in TABLES[self.kind].columns and column_type(name) == pl.Float64
            numeric = is_typed or any(isinstance(cell, int | float) for cell in added[name])
            expected = _values(before, at, numeric) if at <= len(before.headers) else [None] * len(before)
            expected += [None] * len(self.new_rows)
            for index, cell in enumerate(added[name]):
                if cell is not None:
                    expected[index] = _rounded(cell)
            if _values(after, at, numeric) != expected:
                raise ValueError(f"the column {name} would be read differently")


def _in_unit(table: Table, column: str, cell: Cell) -> Cell:
    """Seconds as the column counts them."""
    if not table.units.get(column) or not isinstance(cell, int | float):
        return cell
    times, per = table.unit_s(column)
    if not isinstance(per, int | float):
        raise ValueError("its times count frames at each row's own rate")
    return round(cell * per / times, 12)


def _values(table: Table, column: str | int, numeric: bool) -> list[Cell]:
    read = table.seconds(column, strict=False) if numeric else table.written(column)
    return [_rounded(cell) for cell in read]


def _rounded(cell: Cell) -> Cell:
    return round(float(cell), 6) if isinstance(cell, int | float) else cell
