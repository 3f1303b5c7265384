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

# Each source table's columns, and the function that has the loader give its rows.
SOURCES = {
    "recordings": (kinematics_rows.COLUMNS, kinematics_rows.load_kinematics),
    "physiology": (physiology_rows.COLUMNS, physiology_rows.load_physiology),
}


class CheckedFolders(NamedTuple):
    tables: dict[str, pa.Table]
    lines: list[str]
    issues: list[DataIssue]


def read_case_folders(study: Study, settings: Settings, tables: StudyTables) -> dict[str, pa.Table]:
    """Read each new or changed recording into the store.

    A table has a row for each recording, and a row with no case for each issue of its folders.
    """
    return _load(study, settings, tables, is_check=False).tables


def check_case_folders(study: Study, settings: Settings, tables: StudyTables) -> CheckedFolders:
    """The same with nothing stored and no signal preprocessed, and with a line on each readable recording."""
    return _load(study, settings, tables, is_check=True)


def _load(study: Study, settings: Settings, tables: StudyTables, is_check: bool) -> CheckedFolders:
    found = CheckedFolders({}, [], [])
    for name, (columns, load) in SOURCES.items():
        loader = Loader(study, settings, set(tables.cases["case_id"].to_pylist()), is_check)
        rows = [*load(loader), *({"issues": [asdict(issue)]} for issue in loader.issues)]
        found.tables[name] = pa.Table.from_pylist(
            rows, columns.append(pa.field("is_worth_retrying", pa.bool_()))
        )
        found.lines.extend(
            f"{row['source_file']}: {row['description']}" for row in rows if "store_name" in row
        )
        found.issues.extend(DataIssue(**issue) for row in rows for issue in row["issues"])
    return found
