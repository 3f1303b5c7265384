"""The study's state folder: one build at a time, in a format that this release knows."""

import os
import shutil
from pathlib import Path

import duckdb
from filelock import BaseFileLock, FileLock, Timeout

from opihouse.api import OFFLINE
from opihouse.building.edits import log_of
from opihouse.building.swapping import swap_in
from opihouse.errors import OpihouseError
from opihouse.files import write_whole
from opihouse.privacy import private_bits, restrict
from opihouse.quoting import sql_text
from opihouse.study import FORMAT_VERSION, Study


def take_state(study: Study) -> BaseFileLock:
    """Lock the state folder for as long as the result is kept, and make it fit to build in."""
    # DuckDB would take the rest for a URL's query, and put its log elsewhere. Long Windows paths start so.
    if "?" in str(study.root).removeprefix("\\\\?\\"):
        raise OpihouseError(
            f"DuckDB cannot write in {study.root}. Rename the folder that has a ? in its name."
        )
    _build_privately(study)
    lock = lock_state(study)
    if not study.work_database.exists():
        _delete_work_database(study)
    try:
        open_work_database(study).close()
    except duckdb.Error:
        # Cut short by a kill or a full disk. It only holds what a build can compute again.
        _delete_work_database(study)
    return lock


def open_work_database(study: Study) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(study.work_database, config=dict(OFFLINE))


def lock_state(study: Study) -> BaseFileLock:
    study.state.mkdir(exist_ok=True)
    lock = FileLock(study.state / "build.lock", thread_local=False, is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another build of this study to finish.", flush=True)
        lock.acquire()
    _check_format(study)
    return lock


def _build_privately(study: Study) -> None:
    """The umask also reaches what DuckDB, dbt and the workers write."""
    bits = private_bits(study)
    os.umask(os.umask(0o077) | bits)
    for path in (study.state, study.warehouse, *study.edited_warehouses, study.results, study.reports):
        restrict(path, bits)


def _check_format(study: Study) -> None:
    marker = study.state / "format"
    found = marker.read_text().strip() if marker.exists() else ""
    if found == str(FORMAT_VERSION):
        return
    if found.isdigit() and int(found) > FORMAT_VERSION:
        raise OpihouseError(
            f"{study.root} was built by a newer opihouse (format {found}; this one knows {FORMAT_VERSION}). "
            "Upgrade opihouse to build it."
        )
    _delete_work_database(study)
    shutil.rmtree(study.store, ignore_errors=True)
    write_whole(marker, str(FORMAT_VERSION))


def _delete_work_database(study: Study) -> None:
    study.published_marker.unlink(missing_ok=True)
    for suffix in (".duckdb.wal", ".duckdb"):
        study.work_database.with_suffix(suffix).unlink(missing_ok=True)


def compact(study: Study, database: Path, options: str = "type duckdb") -> None:
    """Rewrite a closed database, since DuckDB leaves deleted rows' bytes in the file."""
    fresh = study.state / "compacted.duckdb"
    for leftover in (fresh, log_of(fresh)):
        leftover.unlink(missing_ok=True)
    with duckdb.connect(config=dict(OFFLINE)) as connection:
        connection.execute(
            f"attach {sql_text(database)} as work; attach {sql_text(fresh)} as fresh ({options});"
            "copy from database work to fresh; detach fresh; checkpoint work; detach work"
        )
    shutil.copymode(database, fresh)
    swap_in(study, fresh, database)
