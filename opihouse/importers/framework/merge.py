"""Decide which imported rows a study table lacks. Whatever the user typed wins."""

from collections import defaultdict

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Contribution, Row
from opihouse.importers.framework.table_file import TableFile
from opihouse.study import Study

# Rows that share these columns are added together or not at all. Times and scores are not among them,
# so a corrected boundary does not come back beside its correction.
GROUP_COLUMNS = {
    "surgeons": ("surgeon_id",),
    "cases": ("case_id",),
    "annotations": ("case_id", "annotator_id", "step"),
    "events": ("case_id", "event"),
    "ratings": ("case_id", "rater_id", "scale", "domain", "step"),
    "outcomes": ("case_id",),
}
# Where these differ, the study and the source give one id to different people or operations.
IDENTITY_COLUMNS = {"surgeons": ("expertise",), "cases": ("surgeon_id", "procedure"), "outcomes": ()}

Key = tuple[str, ...]


def merge_table(study: Study, table: str, out: Contribution) -> list[str]:
    """Stage the table with its new rows, and return the names of the files staged."""
    if not out.rows.get(table):
        return []
    file = TableFile(study, table)
    held: dict[Key, list[int]] = defaultdict(list)
    for index, row in enumerate(file.rows):
        held[_key(table, row)].append(index)
    incoming: dict[Key, list[Row]] = defaultdict(list)
    for row in out.rows[table]:
        incoming[_key(table, row)].append(row)
    for key, rows in incoming.items():
        if table in IDENTITY_COLUMNS:
            rows = [{name: cell for row in reversed(rows) for name, cell in row.items()}]
        imported_before = out.ledger.record(table, rows)
        if key in held:
            out.report.already_present += len(rows)
            if not imported_before:
                _reconcile(table, file, held[key], rows, out)
        elif imported_before and not out.options.restore:
            out.report.removed_since += len(rows)
        else:
            file.new_rows += rows
            out.report.added[table] += len(rows)
    if table == "annotations":
        file.new_rows.sort(key=lambda row: (*_key(table, row)[:2], row["start_s"]))
    return file.stage(out.staging)


def _key(table: str, row: Row) -> Key:
    return tuple(_comparable(row.get(name)) for name in GROUP_COLUMNS[table])


def _comparable(cell: object) -> str:
    return "" if cell is None else str(cell).strip().casefold()


def _reconcile(table: str, file: TableFile, indexes: list[int], rows: list[Row], out: Contribution) -> None:
    """Handle rows that are new to the ledger but whose place in the table is taken."""
    label = ", ".join(f"{name} {rows[0][name]}" for name in GROUP_COLUMNS[table] if name in rows[0])
    if table not in IDENTITY_COLUMNS:
        if not file.holds(indexes, rows):
            out.skip(
                f"{table} of {label}",
                f"{file.name} has other rows for these. To take the source's, delete them and import "
                "again with --restore.",
            )
        return
    for name, cell in rows[0].items():
        current = file.rows[indexes[0]].get(name)
        if current is None:
            file.new_cells[indexes[0], name] = cell
            out.report.added[f"empty cells filled in {table}"] += 1
        elif name in IDENTITY_COLUMNS[table] and _comparable(current) != _comparable(cell):
            raise OpihouseError(
                f"{file.name} already has {label} with {name} {current!r}, but the source says {cell!r}. "
                "If they are different, give yours another id or import into a new study. If they are the "
                "same, empty that cell, import, and then put your value back. Nothing was imported."
            )
