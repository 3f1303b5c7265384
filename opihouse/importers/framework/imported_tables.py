"""Bring the tables in `imported/` up to date with a source. The user's own tables are only read."""

import csv
from collections import ChainMap, Counter, defaultdict
from typing import NamedTuple

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import ORIGIN, Contribution, Row
from opihouse.readers.names import name_key
from opihouse.readers.study_tables.table_specs import TABLES, described, imported_file, value_key
from opihouse.settings.files import TableName

# Where these differ, the study and the source may give one id to different people or operations.
IDENTITY_COLUMNS = {"surgeons": ("expertise",), "cases": ("surgeon_id", "procedure")}

Key = tuple[str, ...]
Groups = dict[Key, list[Row]]


class Work(NamedTuple):
    """One person's rows for one case, as one file gave them."""

    origin: str
    case_id: str
    annotator_id: str


def stage_tables(out: Contribution, format_name: str) -> list[str]:
    """Write each imported table that changes, cases first, and return the files' names."""
    given = {table: _given(table, out.rows[table], format_name) for table in TABLES}
    touched = [table for table in TABLES if given[table] or (out.study.root / imported_file(table)).exists()]
    held = {table: out.held_rows(table) for table in touched}
    outdated = _outdated(given, {table: imported for table, (_, imported) in held.items()})
    removed_cases = {
        case_id
        for (case_id,), rows in given["cases"].items()
        if out.is_erased(case_id) or (case_id not in out.case_ids and _in_old_ledger("cases", rows, out))
    }
    names = []
    for table, (own, earlier) in held.items():
        wanted = _wanted(
            table, given[table], _grouped(table, own), _grouped(table, earlier), removed_cases, out
        )
        if TABLES[table].has_row_per_id:
            rows = _with_cells(table, earlier, wanted)
        else:
            rows = _with_groups(table, earlier, wanted, outdated, out)
        before, after = set(map(_content, earlier)), set(map(_content, rows))
        new_ids = _grouped(table, rows).keys() - _grouped(table, earlier).keys()
        out.report.added += Counter({table: len(new_ids if TABLES[table].has_row_per_id else after - before)})
        out.report.replaced += Counter({table: len(before - after)})
        out.report.already_present += sum(_content(row) in before for each in wanted.values() for row in each)
        if list(map(_as_text, rows)) != list(map(_as_text, earlier)):
            names.append(_write(table, rows, out))
    return names


def _key(table: TableName, row: Row) -> Key:
    """Equal for the rows that a build would take for one group."""
    if table in IDENTITY_COLUMNS:
        return (str(row.get(TABLES[table].key[0])),)
    return tuple(value_key(name, row.get(name)) for name in TABLES[table].group)


def _grouped(table: TableName, rows: list[Row]) -> Groups:
    groups = defaultdict(list)
    for row in rows:
        groups[_key(table, row)].append(row)
    return dict(groups)


def _filled(row: Row) -> Row:
    return {name: cell for name, cell in row.items() if cell is not None}


def _as_text(row: Row) -> dict[str, str]:
    return {name: str(cell).strip() for name, cell in _filled(row).items()}


def _content(row: Row) -> frozenset[tuple[str, str]]:
    return frozenset(_as_text(row | {ORIGIN: None}).items())


def _given(table: TableName, rows: list[Row], format_name: str) -> Groups:
    """A case that was given repeatedly is one row. The origin of rows that name none is their case."""
    if TABLES[table].has_row_per_id:
        groups = _grouped(table, rows)
        return {key: [_filled({**each[0], **ChainMap(*map(_filled, each))})] for key, each in groups.items()}
    return _grouped(table, [{ORIGIN: f"{format_name} {row['case_id']}", **row} for row in rows])


def _work(row: Row) -> Work:
    return Work(*(value_key(name, row.get(name)) for name in (ORIGIN, "case_id", "annotator_id")))


def _outdated(given: dict[TableName, Groups], imported: dict[TableName, list[Row]]) -> set[Work]:
    """The work that this source replaces, even where the source has dropped or renamed a step.

    That is all that came from the same file, unless the file now holds other cases altogether, and any
    annotator's work on a case that shares a step or an event with theirs in this source.
    """
    tables = [table for table in imported if not TABLES[table].has_row_per_id]
    new = {(table, key, _work(row)) for table in tables for key, rows in given[table].items() for row in rows}
    old = {(table, _key(table, row), _work(row)) for table in tables for row in imported[table]}
    given_cases = {(work.origin, work.case_id) for *_, work in new}
    same_files = {work.origin for *_, work in old if (work.origin, work.case_id) in given_cases}
    given_groups = {(table, key, work.annotator_id) for table, key, work in new}
    return {
        work
        for table, key, work in old
        if work.origin in same_files or (table, key, work.annotator_id) in given_groups
    }


def _in_old_ledger(table: TableName, rows: list[Row], out: Contribution) -> bool:
    unrecorded: Row = dict.fromkeys([ORIGIN, "annotator_id"] if table == "events" else [ORIGIN])
    return out.old_ledger.has(table, [_filled(row | unrecorded) for row in rows])


def _wanted(
    table: TableName, given: Groups, own: Groups, earlier: Groups, removed_cases: set[str], out: Contribution
) -> Groups:
    """The groups to keep in `imported/`: not those that the user has removed, or has from an old import."""
    wanted, overruled = {}, []
    for key, rows in given.items():
        is_old = key not in earlier and _in_old_ledger(table, rows, out)
        if key in own and (is_old or len(rows[0]) == 1):
            out.report.already_present += len(rows)
        elif (is_old or rows[0].get("case_id") in removed_cases) and not out.options.restore:
            out.report.removed_since += len(rows)
        else:
            wanted[key] = rows
            if key in own and key not in earlier:
                _refuse_namesake(table, own[key][0], rows[0])
            if key in own:
                overruled.append(described({name: rows[0].get(name) for name in TABLES[table].group}))
    if overruled:
        out.note(
            f"Your own {table} table has {len(overruled):,} of these too, such as {overruled[0]}. "
            "What it says wins. To take the source's instead, delete it there."
        )
    return wanted


def _refuse_namesake(table: TableName, own: Row, given: Row) -> None:
    for name in IDENTITY_COLUMNS.get(table, ()):
        if own.get(name) and given.get(name) and name_key(str(own[name])) != name_key(str(given[name])):
            id_column = TABLES[table].key[0]
            raise OpihouseError(
                f"Your {table} table already has {id_column} {given[id_column]} with {name} {own[name]!r}, "
                f"but the source says {given[name]!r}. If they are different, give yours another id or "
                "import into a new study. If they are the same, empty that cell, import, and then put your "
                "value back. Nothing was imported."
            )


def _with_cells(table: TableName, earlier: list[Row], wanted: Groups) -> list[Row]:
    """An export that names only a case takes nothing from what a data set said of it."""
    rows = {_key(table, row): row for row in earlier}
    return list((rows | {key: rows.get(key, {}) | row for key, (row,) in wanted.items()}).values())


def _with_groups(
    table: TableName, earlier: list[Row], wanted: Groups, outdated: set[Work], out: Contribution
) -> list[Row]:
    """Rows that the source still gives keep their place, so that importing again changes no line."""
    taken = {_key(table, row) for row in earlier if _work(row) not in outdated}
    for key in sorted(wanted.keys() & taken):
        label = described({name: wanted[key][0].get(name) for name in TABLES[table].group})
        out.skip(f"{table} of {label}", "Another annotator's are imported, and both would count twice.")
    rows = [row for key in wanted if key not in taken for row in wanted[key]]
    if table == "annotations":
        rows.sort(key=lambda row: (_work(row).case_id, _work(row).annotator_id, row["start_s"]))
    new = {_content(row): row for row in rows}
    kept = [
        new.pop(_content(row), row) for row in earlier if _work(row) not in outdated or _content(row) in new
    ]
    return [*kept, *new.values()]


def _write(table: TableName, rows: list[Row], out: Contribution) -> str:
    columns = dict.fromkeys([*TABLES[table].columns, *(name for row in rows for name in _filled(row))])
    with (out.staging / imported_file(table)).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        writer.writerows(map(_filled, rows))
    return imported_file(table)
