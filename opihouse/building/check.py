"""Read everything as a build would, and say what was understood, what is wrong and what would be held."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import duckdb

from opihouse.api import OFFLINE
from opihouse.building.runner import run_checks
from opihouse.building.summary import held_lines
from opihouse.errors import DataIssue
from opihouse.jobs import run_alone
from opihouse.physiology.tables import checked_recordings
from opihouse.readers.study_tables.table_files import TABLES
from opihouse.study import Study

Row = dict[str, Any]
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
    build = run_checks(study)
    tables = build.tables
    with duckdb.connect(study.work_database, config=dict(OFFLINE)) as work:
        recordings = work.sql("from stg_study__recordings order by case_id").to_arrow_table().to_pylist()
        issues = [DataIssue(*row) for row in work.sql(ISSUES).fetchall()]
        holds = held_lines(work)
    summary = [f"{name}: {getattr(tables, name).num_rows:,} rows" for name in TABLES]
    summary += [f"{each['case_id']}: {_described(each)}" for each in recordings if each["file"]]
    logged = {recording["case_id"] for recording in recordings}
    if absent := [case_id for case_id in tables.cases["case_id"].to_pylist() if case_id not in logged]:
        summary.append(
            f"{len(absent):,} case(s) without a robot log: "
            f"{', '.join(absent[:10])}{', ...' * (len(absent) > 10)}"
        )
    signals, signal_issues = checked_recordings(build)
    return Findings(summary + signals, issues + signal_issues, holds)


def _described(recording: Row) -> str:
    """Enough to see at a glance whether a mapping's units are right."""
    parts = [
        f"{recording['first_s']:.1f} to {recording['last_s']:.1f} s at {1 / recording['interval_s']:.4g} Hz"
    ]
    parts += [f"{each['track']} spans {each['extent_mm']:.0f} mm" for each in recording["tracks"]]
    presses = [press["event"] for press in recording["events"]]
    parts += [f"{presses.count(event)} {event}" for event in recording["logged_events"]]
    return ", ".join(parts)
