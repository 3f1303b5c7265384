"""Turns a study's per-case folders into the source tables that describe their recordings."""

from dataclasses import asdict
from typing import NamedTuple

import pyarrow as pa

from opihouse.building.loading import kinematics_rows, physiology_rows
from opihouse.building.loading.loader import Loader
from opihouse.errors import DataIssue
from opihouse.readers.study_tables import StudyTables
from opihouse.settings import Settings
from opihouse.study import Study

# By dbt source: the columns of its table `recordings`, and the function that has the loader give its rows.
RECORDING_SOURCES = {
    "study": (kinematics_rows.COLUMNS, kinematics_rows.load_kinematics),
    "physiology": (physiology_rows.COLUMNS, physiology_rows.load_physiology),
}


class LoadedFolders(NamedTuple):
    tables: dict[str, pa.Table]
    """By source. Each has a row for each recording, and a row with no case for each issue of its folders."""
    lines: list[str]
    """One on each readable recording."""
    issues: list[DataIssue]


def load_case_folders(
    study: Study, settings: Settings, tables: StudyTables, *, is_check: bool = False
) -> LoadedFolders:
    """Read each new or changed recording into the store. A check stores nothing and prepares no signal."""
    found = LoadedFolders({}, [], [])
    for source, (columns, load) in RECORDING_SOURCES.items():
        loader = Loader(study, settings, set(tables.cases["case_id"].to_pylist()), is_check)
        rows = [*load(loader), *({"issues": [asdict(issue)]} for issue in loader.issues)]
        found.tables[source] = pa.Table.from_pylist(
            rows, columns.append(pa.field("is_worth_retrying", pa.bool_()))
        )
        found.lines.extend(
            f"{row['source_file']}: {row['description']}" for row in rows if "store_name" in row
        )
        found.issues.extend(DataIssue(**issue) for row in rows for issue in row["issues"])
    return found
