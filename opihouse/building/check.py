"""Read everything as a build would, and say what was understood, what is wrong and what would be held."""

import shutil
from tempfile import TemporaryDirectory
from typing import NamedTuple

from opihouse.building.loading import load_case_folders
from opihouse.building.own_models import mirror_own_models
from opihouse.building.sources import Sources, as_sources, load_sources
from opihouse.building.state import lock_state, open_work_database
from opihouse.building.summary import held_lines
from opihouse.errors import DataIssue
from opihouse.jobs import run_alone
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import read_study_tables
from opihouse.readers.study_tables.table_specs import TABLES
from opihouse.study import Study

RULES = ["--select", "+fct_holds +int_input_issues", "--resource-type", "model seed"]
ISSUES = """
select distinct severity, file, cause, remedy, line, case_id from int_input_issues order by file, line, cause
"""


class Findings(NamedTuple):
    summary: list[str]
    issues: list[DataIssue]
    holds: list[str]


def check_study(study: Study) -> Findings:
    """What would stop a build raises. The rules run in a scratch study, and this one stays as it is."""
    settings = read_settings(study)
    tables = read_study_tables(study, settings)
    folders = load_case_folders(study, settings, tables, is_check=True)
    with TemporaryDirectory() as folder:
        scratch = Study.at(folder)
        _prepare(scratch, study, as_sources(tables, folders.tables))
        run_alone(_run_rules, scratch)
        with open_work_database(scratch) as work:
            issues = [DataIssue(*row) for row in work.sql(ISSUES).fetchall()]
            holds = held_lines(work)
    summary = [f"{name}: {getattr(tables, name).num_rows:,} rows" for name in TABLES] + folders.lines
    logged = set(folders.tables["study"]["case_id"].to_pylist())
    if absent := [case_id for case_id in tables.cases["case_id"].to_pylist() if case_id not in logged]:
        summary.append(
            f"{len(absent):,} case(s) without a robot log: "
            f"{', '.join(absent[:10])}{', ...' * (len(absent) > 10)}"
        )
    return Findings(summary, list(dict.fromkeys(issues + folders.issues)), holds)


def _prepare(scratch: Study, study: Study, sources: Sources) -> None:
    lock_state(scratch).release()
    mirror_own_models(scratch)  # A checkout may have own_metrics.
    for original, copy in (
        (study.settings_file, scratch.settings_file),
        (study.dbt_parse, scratch.dbt_parse),
    ):
        if original.exists():
            copy.parent.mkdir(exist_ok=True)
            shutil.copyfile(original, copy)
    with open_work_database(scratch) as work:
        load_sources(work, scratch, sources)


def _run_rules(scratch: Study) -> None:
    from opihouse.building.invocation import build_models

    build_models(scratch, RULES, "none")
