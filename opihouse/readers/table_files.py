"""Find the file of each of a study's tables, and open it under the standard column names."""

from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers.names import name_key, named_time_unit, quoted
from opihouse.readers.tables import SUFFIXES, Table, is_clutter, read_table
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
    "stop_s": ("end_s",),
    "dominant_hand": ("handedness",),
}


def column_type(column: str) -> pl.DataType:
    if column.endswith("_s") or column in ("score", "case_order"):
        return pl.Float64()
    return pl.Date() if column == "performed_on" else pl.String()


def table_files(study: Study, table: TableName) -> list[Path]:
    """Every file that claims to be the table, such as cases.csv and Cases.xlsx."""
    paths = sorted(study.root.iterdir())
    return [path for path in paths if path.stem.lower() == table and path.suffix.lower() in SUFFIXES]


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
    expected = [*spec.columns, *chain(*aliases.values()), *mapped.values()]
    table = read_table(path, path.name, settings, expected=expected)
    headers = list(table.headers)
    for column, others in aliases.items():
        if column not in table and (at := next(filter(None, map(table.position, others)), None)):
            headers[at - 1] = column
    for column, header in mapped.items():
        if at := table.position(header):
            headers[at - 1] = column
            if column.endswith("_s") and (unit := named_time_unit(header)):
                cause = f"{quoted(header)} is mapped to {column}, but its name says that it counts {unit}."
                remedy = f"Convert it to seconds or h:mm:ss, and call it {column}."
                raise BadFileError(table.name, cause, remedy, table.layout.header_line)
        elif column not in table:
            table.raw(header)
    keys = {name_key(column): column for column in spec.columns}
    headers = [keys.get(name_key(header), header) for header in headers]
    return replace(table, layout=replace(table.layout, headers=headers))
