"""Keeps a warehouse that someone has written into, since publishing would lose what they made."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import duckdb

from opihouse.api import connect
from opihouse.building.seal import HERE, is_sealed
from opihouse.building.swapping import delete_if_free
from opihouse.errors import OpihouseError
from opihouse.study import Study

CASES_AND_COLUMNS = f"""
select null, case_id from dim_cases
union all select table_name, column_name from duckdb_columns() where {HERE} and not internal
"""


def log_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def is_as_published(study: Study) -> bool:
    warehouse, copy = study.warehouse, study.warehouse_copy
    try:
        return not log_of(warehouse).exists() and filecmp.cmp(warehouse, copy, shallow=False)
    except OSError:  # One is missing, or Windows reserves it for the client that writes it.
        return False


def is_untouched(study: Study) -> bool:
    """Whether the warehouse opens, and holds only what a build put there."""
    return _opens(study.warehouse) and (is_as_published(study) or _has_whole_seal(study.warehouse))


def set_aside_edits(study: Study, draft: Path) -> list[str]:
    """Call this just before `draft` replaces the warehouse. Returns notes for the user."""
    name = study.warehouse.name
    if not study.warehouse.exists() or is_untouched(study):
        log_of(study.warehouse).unlink(missing_ok=True)
        return []
    with _unwritten_contents(study) as contents:
        if contents and _cases_and_columns(contents) - _cases_and_columns(draft):
            return [
                f"A program has {name} open for writing, and has written nothing. That version holds cases "
                "or columns that are now removed, so it is not kept. Open the warehouse again in that "
                "program: what it writes until then is lost."
            ]
    kept = keep_warehouse(study)
    if contents:
        return [
            f"A program has {name} open for writing. What it writes from now on goes into {kept.name}, "
            "which a later build deletes if nothing was written."
        ]
    return [
        f"{name} may have been written to, so that version is kept as {kept.name}, with "
        "every case that it had. Tables of your own last when they are models in the study's models/ folder."
    ]


def keep_warehouse(study: Study) -> Path:
    """Give it a second name, so that a session which has it open goes on writing into the kept file."""
    times = (datetime.now() + timedelta(seconds=later) for later in count())
    names = (study.root / f"warehouse_edited_{time:%Y%m%d_%H%M%S}.duckdb" for time in times)
    kept = next(name for name in names if not name.exists())
    try:
        kept.hardlink_to(study.warehouse)
    except OSError:
        study.warehouse.replace(kept)
    if log_of(study.warehouse).exists():
        log_of(study.warehouse).replace(log_of(kept))
    return kept


def delete_unedited_copies(study: Study) -> None:
    """Those that were kept for a session which then wrote nothing."""
    # A session that was killed left its log under the name that it had opened.
    if not log_of(study.warehouse).exists():
        for copy in filter(_has_whole_seal, study.edited_warehouses):
            delete_if_free(copy)


@contextmanager
def _unwritten_contents(study: Study) -> Iterator[Path | None]:
    """A readable copy of a warehouse that is locked by a session which has written nothing."""
    snapshot = study.state / "snapshot.duckdb"
    try:
        if is_as_published(study):
            yield study.warehouse_copy
            return
        try:
            shutil.copyfile(study.warehouse, snapshot)
        except PermissionError:
            yield None
            return
        yield snapshot if not log_of(study.warehouse).exists() and _has_whole_seal(snapshot) else None
    finally:
        snapshot.unlink(missing_ok=True)


def _cases_and_columns(database: Path) -> set[tuple[str | None, str]]:
    with connect(database) as connection:
        return set(connection.execute(CASES_AND_COLUMNS).fetchall())


def _opens(database: Path) -> bool:
    """False while a session has it open for writing."""
    try:
        connect(database).close()
    except OpihouseError:
        return False
    return True


def _has_whole_seal(database: Path) -> bool:
    try:
        with connect(database) as connection:
            return not log_of(database).exists() and is_sealed(connection)
    except (OpihouseError, duckdb.Error):
        return False
