"""Find the file of each of a study's tables, and open it under the standard column names."""

import re
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers.file_kinds import TABLE_SUFFIXES, is_clutter
from opihouse.readers.names import name_key, quoted
from opihouse.readers.study_tables.quantities import UNITS
from opihouse.readers.tabular import time_units
from opihouse.readers.tabular.any_format import Table, read_table
from opihouse.settings.files import TableName, TableSettings
from opihouse.study import Study


@dataclass(frozen=True)
class TableSpec:
    required: tuple[str, ...]
    optional: tuple[str, ...]
    key: tuple[str, ...]
    takes_extras: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return self.required + self.optional


TABLES: dict[TableName, TableSpec] = {
    "cases": TableSpec(
        ("case_id", "surgeon_id"),
        ("procedure", "platform", "performed_on", "expertise", "case_order"),
        key=("case_id",),
        takes_extras=True,
    ),
    "surgeons": TableSpec(
        ("surgeon_id",), ("expertise", "dominant_hand"), key=("surgeon_id",), takes_extras=True
    ),
    "annotations": TableSpec(
        ("case_id", "step", "start_s", "stop_s"),
        ("annotator_id", "sigma_s"),
        key=("case_id", "step", "start_s", "stop_s", "annotator_id"),
    ),
    "events": TableSpec(("case_id", "time_s", "event"), (), key=("case_id", "time_s", "event")),
    "ratings": TableSpec(
        ("case_id", "scale", "domain", "score"),
        ("rater_id", "step", "start_s"),
        key=("case_id", "scale", "domain", "rater_id", "step", "start_s"),
    ),
    "outcomes": TableSpec(("case_id",), (), key=("case_id",), takes_extras=True),
}
ALIASES = {
    "case_id": ("case",),
    "surgeon_id": ("surgeon",),
    "annotator_id": ("annotator", "annotator_name", "observer", "coder", "rater_id", "rater"),
    "rater_id": ("rater", "rater_name", "reviewer", "assessor", "evaluator"),
    "dominant_hand": ("handedness",),
}


def column_type(column: str) -> pl.DataType:
    if column.endswith("_s") or column in ("score", "case_order"):
        return pl.Float64()
    return pl.Date() if column == "performed_on" else pl.String()


def table_files(study: Study, table: TableName) -> list[Path]:
    """Every file that claims to be the table, such as cases.csv and Cases.xlsx."""
    paths = sorted(study.root.iterdir())
    return [path for path in paths if path.stem.lower() == table and path.suffix.lower() in TABLE_SUFFIXES]


def misnamed_files(study: Study, table: TableName) -> list[DataIssue]:
    """Files such as annotation.csv and cases (1).csv, for a table that has no rows."""
    return [
        DataIssue(
            "warning",
            path.name,
            "This file is not read.",
            f"If it is the {table} table, save it as {table}.csv or {table}.xlsx.",
        )
        for path in sorted(set(study.root.iterdir()) - set(table_files(study, table)))
        if path.name.lower().startswith(table[:-1]) and path.is_file() and not is_clutter(path)
    ]


def open_table(study: Study, table: TableName, settings: TableSettings) -> Table | None:
    """The table as its file has it, but with `tables.columns` applied. `name` is the file's."""
    found = [_open(path, table, settings) for path in table_files(study, table)]
    # An empty template may sit beside the user's own workbook.
    filled = [each for each in found if len(each)] or found[:1]
    if len(filled) > 1:
        cause = f"{filled[1].name} holds the {table} table too."
        raise BadFileError(filled[0].name, cause, "Keep one, and move the other out of the study's folder.")
    return filled[0] if filled else None


def _open(path: Path, name: TableName, settings: TableSettings) -> Table:
    spec = TABLES[name]
    mapped = settings.columns.get(name, {})
    if unknown := [column for column in mapped if column not in spec.columns and not spec.takes_extras]:
        cause = f"tables.columns.{name} maps {unknown[0]}, which is not a column of that table."
        raise BadFileError("study.yml", cause, f"Its columns are {', '.join(spec.columns)}.")
    aliases = {column: ALIASES.get(column, ()) for column in spec.columns if column not in mapped}
    times = {column: time_units.header_keys(column) for column in spec.columns if column.endswith("_s")}
    if name == "ratings":
        # In a form's export, "Start time" is when the rater opened it.
        times["start_s"] -= set(map(name_key, time_units.STEMS["start_s"]))
    required = [
        each
        for column in spec.required
        for each in (column, mapped.get(column, column), *aliases.get(column, ()), *times.get(column, ()))
    ]
    expected = [*spec.columns, *chain(*aliases.values(), *times.values()), *mapped.values()]
    stated = settings.format_of(name)
    table = replace(
        read_table(path, path.name, stated, expected=expected, required=required), study_format=stated
    )
    found = {}
    for column in spec.columns:
        others = [header for header in table.headers if name_key(header) in times.get(column, ())]
        # Of several, the one that names its unit, and frames last of those, since they need a rate.
        others.sort(key=lambda header: {None: 2, "frames": 1}.get(time_units.header_unit(header), 0))
        found[column] = next(
            filter(None, map(table.position, [column, *aliases.get(column, ()), *others])), None
        )
    for column, header in mapped.items():
        found[column] = table.position(header) or table.position(column)
        if not found[column]:
            table.raw(header)
    headers = list(table.headers)
    # A mapping comes last, so it has the last word on a header that an alias matches too.
    for column, at in sorted(found.items(), key=lambda each: each[0] in mapped):
        if at:
            headers[at - 1] = column
    written = {column: table.headers[at - 1] for column in times if (at := found[column])}
    table, row_of_units = _without_row_of_units(table, found[spec.columns[0]])
    units = {
        column: _named_unit(table, header, row_of_units.get(header)) or stated.time_unit
        for column, header in written.items()
    }
    own_unit = name in settings.formats and settings.formats[name].time_unit
    if own_unit and units and own_unit not in units.values():
        column, header = next(iter(written.items()))
        cause = f"The header {quoted(header)} says {units[column]}, but study.yml says time_unit: {own_unit}."
        remedy = f"Correct the header, or remove {table.format_setting('time_unit')}."
        raise BadFileError(table.name, cause, remedy, table.layout.header_line)
    keys = {name_key(column): column for column in spec.columns}
    headers = [keys.get(name_key(header), header) for header in headers]
    in_other_units = {column: unit for column, unit in units.items() if unit != "s"}
    return replace(table, layout=replace(table.layout, headers=headers), units=in_other_units)


def _without_row_of_units(table: Table, id_column: int | None) -> tuple[Table, dict[str, str]]:
    """A first row with no id, and only cells such as `ms` and `[mL]`, is the header's second line."""
    if not id_column or not len(table) or table.cells.row(0)[id_column - 1] is not None:
        return table, {}
    cells = {
        header: str(cell)
        for header, cell in zip(table.headers, table.cells.row(0), strict=True)
        if cell is not None
    }
    words = (*UNITS, *(f"{unit}s" for unit in UNITS), "-")
    if not all(
        cell.lower() in words or re.fullmatch(r"[(\[]\D.*[)\]]|\w+/\w+", cell) for cell in cells.values()
    ):
        return table, {}
    table.report("info", [0], "This row gives the columns' units.", "Nothing needs doing.")
    return table.filter(table.lines > table.lines[0]), cells


def _named_unit(table: Table, header: str, below: str | None) -> str | None:
    if header in table.layout.durations:
        return "s"
    named = {time_units.header_unit(header), time_units.header_unit(below or "")} - {None}
    if len(named) > 1:
        cause = f"The header {quoted(header)} and the {quoted(below)} below it name different units."
        raise BadFileError(table.name, cause, "Correct one of them.", table.layout.header_line)
    return next(iter(named), None)
