"""Read everything as a build would, and say what was understood, what is wrong and what would be held."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import duckdb

from opihouse.api import OFFLINE
from opihouse.building.runner import run_checks
from opihouse.building.summary import held_lines
from opihouse.errors import DataIssue
from opihouse.jobs import run_alone
from opihouse.readers.study_tables.table_files import TABLES
from opihouse.study import Study

ISSUES = """
select distinct severity, file, cause, remedy, line, case_id from int_input_issues order by file, line, cause
"""


class Findings(NamedTuple):
    summary: list[str]
    issues: list[DataIssue]
    holds: list[str]


def check_study(study: Study) -> Findings:
    """What would stop a build raises."""
    # dbt keeps its connection in a global, so each check gets its own process.
    with TemporaryDirectory() as scratch:
        return run_alone(_check, Study(study.root, Path(scratch)))


def _check(study: Study) -> Findings:
    build, folders = run_checks(study)
    tables = build.tables
    with duckdb.connect(study.work_database, config=dict(OFFLINE)) as work:
        issues = [DataIssue(*row) for row in work.sql(ISSUES).fetchall()]
        holds = held_lines(work)
    summary = [f"{name}: {getattr(tables, name).num_rows:,} rows" for name in TABLES]
    summary += folders.lines
    logged = set(folders.tables["recordings"]["case_id"].to_pylist())
    if absent := [case_id for case_id in tables.cases["case_id"].to_pylist() if case_id not in logged]:
        summary.append(
            f"{len(absent):,} case(s) without a robot log: "
            f"{', '.join(absent[:10])}{', ...' * (len(absent) > 10)}"
        )
    return Findings(summary, list(dict.fromkeys(issues + folders.issues)), holds)
