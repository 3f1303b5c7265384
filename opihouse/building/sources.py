"""Loads a study's files into the work database, as the sources that `models/staging` declares."""

import pyarrow as pa
from duckdb import DuckDBPyConnection

from opihouse.building.issues import holds_table, issues_table
from opihouse.building.loading import RECORDING_SOURCES, load_case_folders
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
    return as_sources(tables, load_case_folders(study, settings, tables).tables) | {"results": results}


def as_sources(tables: StudyTables, recordings: dict[str, pa.Table]) -> Sources:
    sources: Sources = {source: {"recordings": rows} for source, rows in recordings.items()}
    sources["study"] |= {name: getattr(tables, name) for name in TABLES}
    sources["study"]["table_issues"] = issues_table(tables.issues)
    sources["study"]["table_holds"] = holds_table(tables.holds)
    return sources


def is_repeatable(sources: Sources) -> bool:
    """False if a recording was lost to something that may pass, such as a lack of memory."""
    return not any(
        any(sources[name]["recordings"]["is_worth_retrying"].to_pylist()) for name in RECORDING_SOURCES
    )


def names_in_use(work: DuckDBPyConnection) -> set[str]:
    """The store's files that the work database refers to, after a build of every model."""
    queries = [f"select store_name from {source}.recordings" for source in RECORDING_SOURCES]
    queries += ["select file from int_grids", "select store_name from int_physiology_segments"]
    return {name for (name,) in work.execute(" union ".join(queries)).fetchall() if name}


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
