"""Loads a study's files into the work database, as the sources that `models/staging` declares."""

import pyarrow as pa
from duckdb import DuckDBPyConnection

from opihouse.building.issues import holds_table, issues_table
from opihouse.building.loading import read_case_folders
from opihouse.building.store import Store
from opihouse.model_runs import read_model_runs
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import StudyTables, read_study_tables
from opihouse.readers.study_tables.table_specs import TABLES
from opihouse.study import Study
from opihouse.validation.stored_runs import latest_steps

Sources = dict[str, dict[str, pa.Table]]


def read_sources(study: Study, *, full_refresh: bool = False) -> Sources:
    """The tables of each source. What must stop a build is read first, before any recording."""
    settings = read_settings(study)
    tables = read_study_tables(study, settings)
    results = read_model_runs(study) | {"validation_steps": latest_steps(study)}
    if full_refresh:
        Store(study).renew()
    return as_sources(tables, read_case_folders(study, settings, tables)) | {"results": results}


def as_sources(tables: StudyTables, folders: dict[str, pa.Table]) -> Sources:
    study: dict[str, pa.Table] = {name: getattr(tables, name) for name in TABLES}
    study["table_issues"] = issues_table(tables.issues)
    study["table_holds"] = holds_table(tables.holds)
    study["recordings"] = folders["recordings"]
    return {"study": study, "physiology": {"recordings": folders["physiology"]}}


def is_repeatable(sources: Sources) -> bool:
    """False if a recording was lost to something that may pass, such as a lack of memory."""
    recordings = [tables["recordings"] for tables in sources.values() if "recordings" in tables]
    return not any(any(rows["is_worth_retrying"].to_pylist()) for rows in recordings)


def load_sources(work: DuckDBPyConnection, study: Study, sources: Sources) -> None:
    study.published_marker.unlink(missing_ok=True)
    work.begin()
    for source, tables in sources.items():
        work.execute(f"create schema if not exists {source}")
        for name, rows in tables.items():
            work.register("source_rows", rows)
            work.execute(f"create or replace table {source}.{name} as from source_rows")
    work.commit()
    work.unregister("source_rows")
