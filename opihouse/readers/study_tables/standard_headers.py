"""Open one file of a study's table under the standard column names, with the units that its headers give."""

import re
import unicodedata
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

from opihouse.errors import BadFileError
from opihouse.readers.names import name_key, quoted
from opihouse.readers.study_tables.quantities import UNITS
from opihouse.readers.study_tables.table_specs import TABLES, imported_file
from opihouse.readers.tabular import time_units
from opihouse.readers.tabular.any_format import Table, read_table
from opihouse.settings.input_files import TableFormat, TableName, TableSettings

ALIASES = {
    "case_id": ("case",),
    "surgeon_id": ("surgeon",),
    "annotator_id": ("annotator", "annotator_name", "observer", "coder", "rater_id", "rater"),
    "rater_id": ("rater", "rater_name", "reviewer", "assessor", "evaluator"),
    "dominant_hand": ("handedness",),
}
AS_IMPORTED = TableSettings(decimal="point")


def open_file(path: Path, file: str, name: TableName, settings: TableSettings) -> Table:
    """One file of the table `name`, as written but for its headers. `file` is its path in the study."""
    spec = TABLES[name]
    entries = [entry for pattern, entry in settings.files.items() if is_named(file, pattern)]
    if file == imported_file(name):
        settings = AS_IMPORTED
    # A later format overrides an earlier one.
    formats = [settings, settings.formats.get(name, TableFormat()), *entries]
    stated, own_unit = _merged(formats), _merged(formats[1:]).time_unit
    own = {column: header for entry in entries for column, header in entry.columns.items()}
    mapped = settings.columns.get(name, {}) | own
    if unknown := [column for column in mapped if column not in spec.columns and not spec.takes_extras]:
        setting = f"files.{file}.columns" if unknown[0] in own else f"columns.{name}"
        cause = f"tables.{setting} maps {unknown[0]}, which is not a column of that table."
        raise BadFileError("study.yml", cause, f"Its columns are {', '.join(spec.columns)}.")
    # The files in a table's folder need not all have the headers that are mapped for the table.
    binding = own if "/" in file else mapped
    aliases = {column: ALIASES.get(column, ()) for column in spec.columns if column not in binding}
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
    table = replace(read_table(path, file, stated, expected=expected, required=required), study_format=stated)
    found = {}
    for column in spec.columns:
        others = [header for header in table.headers if name_key(header) in times.get(column, ())]
        # Of several, the one that names its unit, and frames last of those, since they need a rate.
        others.sort(key=lambda header: {None: 2, "frames": 1}.get(time_units.header_unit(header), 0))
        found[column] = next(
            filter(None, map(table.position, [column, *aliases.get(column, ()), *others])), None
        )
    for column, header in mapped.items():
        usual = table.position(column) if column in binding else found.get(column)
        found[column] = table.position(header) or usual
        if not found[column] and column in binding:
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
    if own_unit and units and own_unit not in units.values():
        column, header = next(iter(written.items()))
        cause = f"The header {quoted(header)} says {units[column]}, but study.yml says time_unit: {own_unit}."
        remedy = f"Correct the header, or remove {table.format_setting('time_unit')}."
        raise table.refusal(cause, remedy)
    keys = {name_key(column): column for column in spec.columns}
    headers = [keys.get(name_key(header), header) for header in headers]
    in_other_units = {column: unit for column, unit in units.items() if unit != "s"}
    return replace(table, layout=replace(table.layout, headers=headers), units=in_other_units)


def is_named(file: str, pattern: str) -> bool:
    """Whether a key of `tables.files` names this file. Only * and ? are special, within one folder."""
    name, wanted = (unicodedata.normalize("NFC", each).casefold() for each in (file, pattern))
    return name.count("/") == wanted.count("/") and fnmatchcase(name, wanted.replace("[", "[[]"))


def _merged(formats: list[TableFormat]) -> TableFormat:
    dumps = (each.model_dump(include=set(TableFormat.model_fields), exclude_none=True) for each in formats)
    return TableFormat(**{setting: value for dump in dumps for setting, value in dump.items()})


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
        raise table.refusal(cause, "Correct one of them.")
    return next(iter(named), None)
