"""Bring the tables in `imported/` up to date with a source. The user's own tables are only read."""

import csv
from collections import ChainMap, Counter
from itertools import product

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Contribution
from opihouse.importers.framework.import_rows import ORIGIN, ImportRow, rows_by
from opihouse.importers.framework.replacing import taken_and_kept
from opihouse.readers.names import name_key, quoted
from opihouse.readers.study_tables.table_specs import TABLES, imported_file
from opihouse.settings.input_files import TableName

# Where these differ, the study and the source may give one id to different people or operations.
IDENTITY_COLUMNS = {"surgeons": ("expertise",), "cases": ("surgeon_id", "procedure")}


def stage_tables(out: Contribution, format_name: str) -> list[str]:
    """Write each imported table that changes, cases first, and return the files' names."""
    touched = [name for name in TABLES if out.rows[name] or (out.study.root / imported_file(name)).exists()]
    held = {table: out.held_rows(table) for table in touched}
    given = {table: _given(table, out, format_name) for table in TABLES}
    marked = [table for table in touched if not TABLES[table].has_row_per_id]
    taken, kept = taken_and_kept(
        [row for table in marked for row in given[table]],
        [row for table in marked for row in held[table][1]],
        out,
    )
    # A file that is skipped adds no case either.
    skipped = {row.work.case_id for table in marked for row in given[table]}
    skipped -= {row.work.case_id for row in taken}
    given["cases"] = [row for row in given["cases"] if len(row.filled) > 1 or row.work.case_id not in skipped]
    removed_cases = {
        case_id
        for row in given["cases"]
        if out.is_erased(case_id := str(row.cells["case_id"]))
        or (case_id not in out.case_ids and _in_old_ledger([row], out))
    }
    names = []
    for table, (own, earlier) in held.items():
        if TABLES[table].has_row_per_id:
            wanted = _wanted(given[table], own, earlier, removed_cases, out)
            rows = _with_cells(earlier, wanted)
        else:
            wanted = _wanted([row for row in taken if row.table == table], own, earlier, removed_cases, out)
            rows = _in_place(earlier, [row for row in kept if row.table == table], wanted)
        _report(table, earlier, wanted, rows, out)
        if [(row.origin, row.content) for row in rows] != [(row.origin, row.content) for row in earlier]:
            names.append(_write(table, rows, out))
    return names


def _given(table: TableName, out: Contribution, format_name: str) -> list[ImportRow]:
    """A case that was given repeatedly is one row. The origin of rows that name none is their case."""
    if TABLES[table].has_row_per_id:
        groups = rows_by(lambda row: row.group, (ImportRow(table, cells) for cells in out.rows[table]))
        return [
            ImportRow(table, {**rows[0].cells, **ChainMap(*(row.filled for row in rows))})
            for rows in groups.values()
        ]
    return [ImportRow(table, {ORIGIN: f"{format_name} {row['case_id']}", **row}) for row in out.rows[table]]


def _in_old_ledger(rows: list[ImportRow], out: Contribution) -> bool:
    table = rows[0].table
    unrecorded = (ORIGIN, "annotator_id") if table == "events" else (ORIGIN,)
    cells = [{name: cell for name, cell in row.filled.items() if name not in unrecorded} for row in rows]
    return out.old_ledger.has(table, cells)


def _wanted(
    given: list[ImportRow],
    own: list[ImportRow],
    earlier: list[ImportRow],
    removed_cases: set[str],
    out: Contribution,
) -> list[ImportRow]:
    """The rows to keep in `imported/`: not those that the user has removed, or has from an old import."""
    own_groups, earlier_groups = rows_by(lambda row: row.group, own), {row.group for row in earlier}
    wanted, overruled = [], []
    for group, rows in rows_by(lambda row: row.group, given).items():
        is_old = group not in earlier_groups and _in_old_ledger(rows, out)
        if group in own_groups and (is_old or len(rows[0].filled) == 1):
            out.report.already_present += len(rows)
        elif (is_old or rows[0].cells.get("case_id") in removed_cases) and not out.options.restore:
            out.report.removed_since += len(rows)
        else:
            wanted += rows
            if group in own_groups:
                overruled.append(rows[0])
                if group not in earlier_groups:
                    _refuse_namesake(own_groups[group], rows[0])
    if overruled:
        out.note(
            f"Your own {overruled[0].table} table has {len(overruled):,} of these too, such as "
            f"{overruled[0].group_name}. What it says wins. To take the source's instead, delete it there."
        )
    return wanted


def _refuse_namesake(own_rows: list[ImportRow], given: ImportRow) -> None:
    for own, name in product(own_rows, IDENTITY_COLUMNS.get(given.table, ())):
        yours, theirs = own.cells.get(name), given.cells.get(name)
        if yours and theirs and name_key(str(yours)) != name_key(str(theirs)):
            id_column = TABLES[own.table].key[0]
            raise OpihouseError(
                f"Your {own.table} table already has {id_column} {given.cells[id_column]} with {name} "
                f"{yours!r}, but the source says {theirs!r}. If they are different, give yours another id or "
                "import into a new study. If they are the same, empty that cell, import, and then put your "
                "value back. Nothing was imported."
            )


def _with_cells(earlier: list[ImportRow], wanted: list[ImportRow]) -> list[ImportRow]:
    """An export that names only a case takes nothing from what a data set said of it."""
    rows = {row.group: row for row in earlier}
    for row in wanted:
        rows[row.group] = ImportRow(row.table, rows.get(row.group, row).filled | row.filled)
    return list(rows.values())


def _in_place(earlier: list[ImportRow], kept: list[ImportRow], wanted: list[ImportRow]) -> list[ImportRow]:
    """Rows that the source still gives keep their place, so that importing again changes no line."""
    wanted = sorted(wanted, key=lambda row: (row.work, row.cells.get("start_s", 0)))
    rows = {row.content: row for row in [*kept, *wanted]}
    return [*(rows.pop(row.content) for row in earlier if row.content in rows), *rows.values()]


def _report(
    table: TableName,
    earlier: list[ImportRow],
    wanted: list[ImportRow],
    rows: list[ImportRow],
    out: Contribution,
) -> None:
    before, after = {row.content for row in earlier}, {row.content for row in rows}
    added = len(rows) - len(earlier) if TABLES[table].has_row_per_id else len(after - before)
    out.report.added += Counter({table: added})
    out.report.replaced += Counter({table: len(before - after)})
    out.report.already_present += sum(row.content in before for row in wanted)
    if label := {"annotations": "step", "events": "event", "ratings": "domain"}.get(table):
        lost = [row for row in earlier if row.content not in after]
        for name, each in rows_by(lambda row: row.source_name, lost).items():
            labels = ", ".join(dict.fromkeys(quoted(row.cells.get(label)) for row in each))
            out.note(f"Replaced or removed, of the {table} with {name}: {labels}.")


def _write(table: TableName, rows: list[ImportRow], out: Contribution) -> str:
    columns = dict.fromkeys([*TABLES[table].columns, *(name for row in rows for name in row.filled)])
    with (out.staging / imported_file(table)).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(row.filled for row in rows)
    return imported_file(table)
