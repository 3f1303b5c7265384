"""Decide which imported rows a study table lacks. Whatever the user typed wins."""

from collections import defaultdict

from opihouse.errors import OpihouseError
from opihouse.importers.framework.contribution import Cell, Contribution, Row
from opihouse.importers.framework.table_file import TableFile
from opihouse.readers.names import event_name, name_key, spelling_key
from opihouse.settings.files import TableName

# Rows that share these columns are added together or not at all. Times and scores are not among them,
# so a corrected boundary does not come back beside its correction.
GROUP_COLUMNS: dict[TableName, tuple[str, ...]] = {
    "surgeons": ("surgeon_id",),
    "cases": ("case_id",),
    "annotations": ("case_id", "annotator_id", "step"),
    "events": ("case_id", "event"),
    "ratings": ("case_id", "rater_id", "scale", "domain", "step"),
    "outcomes": ("case_id",),
}
# Where these differ, the study and the source give one id to different people or operations.
IDENTITY_COLUMNS = {"surgeons": ("expertise",), "cases": ("surgeon_id", "procedure"), "outcomes": ()}

ID_COLUMNS = ("case_id", "surgeon_id")

Key = tuple[str, ...]


def merge_tables(out: Contribution) -> list[TableFile]:
    """Stage each table that gains something, and return them, surgeons and cases first."""
    staged: list[TableFile] = []
    mentioned: set[tuple[str, Cell]] = set()
    for table in reversed(GROUP_COLUMNS):
        if out.rows.get(table):
            file = TableFile(out.study, out.settings, table)
            _merge(table, file, mentioned, out)
            mentioned |= {(name, row[name]) for row in file.new_rows for name in ID_COLUMNS if name in row}
            if file.new_rows or file.new_cells:
                file.stage(out.staging)
                staged.insert(0, file)
    return staged


def _merge(table: TableName, file: TableFile, mentioned: set[tuple[str, Cell]], out: Contribution) -> None:
    held: dict[Key, list[int]] = defaultdict(list)
    for index, row in enumerate(file.rows):
        held[_key(table, row)].append(index)
    incoming: dict[Key, list[Row]] = defaultdict(list)
    for row in out.rows[table]:
        incoming[_key(table, row)].append(row)
    for key, rows in incoming.items():
        if table in IDENTITY_COLUMNS:
            rows = [rows[0] | {name: cell for row in rows[::-1] for name, cell in _filled(row).items()}]
        imported_before = out.ledger.record(table, [_filled(row) for row in rows])
        # A new annotation needs its case, even one that was deleted.
        needed = table in ("cases", "surgeons") and (GROUP_COLUMNS[table][0], key[0]) in mentioned
        if key in held:
            out.report.already_present += len(rows)
            if not imported_before:
                _reconcile(table, file, held[key], rows, out)
        elif imported_before and not (needed or out.options.restore):
            out.report.removed_since += len(rows)
        else:
            file.new_rows += rows
            out.report.added[table] += len(rows)
    if table == "annotations":
        file.new_rows.sort(key=lambda row: (*_key(table, row)[:2], row["start_s"]))


def _filled(row: Row) -> Row:
    return {name: cell for name, cell in row.items() if cell is not None}


def _key(table: TableName, row: Row) -> Key:
    """Equal for the rows that a build would take for one group."""
    cells = {name: str(row.get(name) or "") for name in GROUP_COLUMNS[table]}
    if table in ("cases", "surgeons"):
        return tuple(cells.values())
    return tuple((event_name if name == "event" else spelling_key)(cell) for name, cell in cells.items())


def _reconcile(
    table: TableName, file: TableFile, indexes: list[int], rows: list[Row], out: Contribution
) -> None:
    """Handle rows that are new to the ledger but whose place in the table is taken."""
    label = ", ".join(f"{name} {rows[0][name]}" for name in GROUP_COLUMNS[table] if rows[0].get(name))
    if table not in IDENTITY_COLUMNS:
        if not file.holds(indexes, rows):
            out.skip(
                f"{table} of {label}",
                f"{file.name} has other rows for these. To take the source's instead, delete them and "
                "import again with --restore. If another annotator made these, name them with --annotator.",
            )
        return
    for name, cell in _filled(rows[0]).items():
        current = file.rows[indexes[0]].get(name)
        if current is None:
            file.new_cells[indexes[0], name] = cell
            out.report.added[f"empty cells filled in {table}"] += 1
        elif name in IDENTITY_COLUMNS[table] and name_key(str(current)) != name_key(str(cell)):
            raise OpihouseError(
                f"{file.name} already has {label} with {name} {current!r}, but the source says {cell!r}. "
                "If they are different, give yours another id or import into a new study. If they are the "
                "same, empty that cell, import, and then put your value back. Nothing was imported."
            )
