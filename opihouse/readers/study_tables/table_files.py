"""Find and open the files of each of a study's tables: one beside study.yml, a folder, and the imports'."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import polars as pl

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers.file_kinds import TABLE_SUFFIXES, is_clutter
from opihouse.readers.names import spelling_key
from opihouse.readers.study_tables.standard_headers import open_file
from opihouse.readers.study_tables.table_specs import TABLES, imported_file, value_key
from opihouse.readers.tabular.table import Table
from opihouse.settings.input_files import TableName, TableSettings
from opihouse.study import Study

# What file managers, sync clients and people add to the name of a copy.
COPY_WORD = "(copy|kopie|copie|copia|コピー|backup|old)"
COPY_MARK = re.compile(rf"^{COPY_WORD} (of|von|de) |([ _.-]+{COPY_WORD}( \d+)?| ?\((\d+|.*conflict.*)\))+$")


class TableFiles(NamedTuple):
    tables: list[Table]
    """The user's files, and last the imported one."""
    unread: list[DataIssue]


def named_after(study: Study, table: TableName) -> list[Path]:
    """What claims to be the table, such as cases.csv, Cases.xlsx and the folder cases."""
    return [
        path
        for path in sorted(study.root.iterdir())
        if path.stem.lower() == table and (not path.suffix if path.is_dir() else _has_suffix(path))
    ]


def open_tables(study: Study, name: TableName, settings: TableSettings) -> TableFiles:
    def opened(path: Path) -> Table:
        return open_file(path, study.relative(path), name, settings)

    claims, id_column = named_after(study, name), TABLES[name].columns[0]
    # An empty template may sit beside the user's own workbook.
    tables = [table for table in (opened(path) for path in claims if not path.is_dir()) if len(table)]
    if len(tables) > 1:
        cause = f"{tables[1].name} holds the {name} table too."
        remedy = f"Keep one. If they hold different rows, move both into a folder called {name}."
        raise BadFileError(tables[0].name, cause, remedy)
    unread: list[DataIssue] = []
    for folder in filter(Path.is_dir, claims):
        for table in map(opened, _files_in(study, folder, unread)):
            if id_column in table:
                tables.append(table)
            else:
                cause = f"This file is not read, since it has no column {id_column}."
                remedy = "Name or map that column, or move the file out of the folder."
                unread.append(DataIssue("error", table.name, cause, remedy, table.layout.header_line))
    if not tables:
        unread += _misnamed_files(study, name, claims)
    for column, header in settings.columns.get(name, {}).items():
        if tables and not any(column in table for table in tables):
            tables[0].raw(header)
    if (path := study.root / imported_file(name)).exists():
        tables.append(opened(path))
    return TableFiles(tables, unread)


def _has_suffix(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES


def _files_in(study: Study, folder: Path, unread: list[DataIssue]) -> list[Path]:
    paths = [
        path for path in sorted(folder.iterdir()) if not is_clutter(path) and path.stem.lower() != "readme"
    ]
    files = [path for path in paths if _has_suffix(path) and not path.is_dir()]
    if others := sorted(set(paths) - set(files)):
        more = f", nor are {len(others) - 1:,} more beside it" * (len(others) > 1)
        cause = f"This is not a table's file, and is not read{more}."
        remedy = f"If it holds rows, import it or save them as CSV or XLSX directly in {folder.name}."
        unread.append(DataIssue("warning", study.relative(others[0]), cause, remedy))
    by_stem = {spelling_key(path.stem): path for path in files}
    for path in list(files):
        original = by_stem.get(COPY_MARK.sub("", spelling_key(path.stem)), path)
        if spelling_key(original.stem) != spelling_key(path.stem):
            files.remove(path)
            cause = f"This file is named like a copy of {original.name}, and is not read."
            remedy = "Move it out of the folder. If it is no copy, rename it."
            unread.append(DataIssue("warning", study.relative(path), cause, remedy))
    return files


def _misnamed_files(study: Study, table: TableName, claims: list[Path]) -> list[DataIssue]:
    """Such as annotation.csv, cases (1).csv and the folder rating, for a table that has no rows."""
    issues, singular = [], table[:-1]
    for path in sorted(set(study.root.iterdir()) - set(claims)):
        if path.is_dir() and path.name.lower() == singular:
            remedy = f"If it holds the {table} table, rename it to {table}."
            issues.append(DataIssue("warning", path.name, "This folder is not read.", remedy))
        elif path.is_file() and path.name.lower().startswith(singular) and not is_clutter(path):
            remedy = f"If it is the {table} table, save it as {table}.csv or {table}.xlsx."
            issues.append(DataIssue("warning", path.name, "This file is not read.", remedy))
    return issues


def is_dropped(table: Table, name: TableName, entry: Mapping[str, str]) -> pl.Series:
    """Which rows an entry of `tables.drop_imported` names."""
    found = pl.repeat(
        table.name == imported_file(name) and all(map(table.__contains__, entry)), len(table), eager=True
    )
    for column, value in entry.items() if found.any() else ():
        cells, wanted = table.written(column).fill_null(""), value_key(column, value)
        found &= cells.is_in([cell for cell in cells.unique() if value_key(column, cell) == wanted])
    return found


def without_dropped(table: Table, name: TableName, settings: TableSettings) -> Table:
    for entry in settings.drop_imported:
        table = table.filter(~is_dropped(table, name, entry))
    return table
