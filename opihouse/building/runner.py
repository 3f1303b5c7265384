"""Runs dbt on a study from anywhere, writing only into the study."""

import os
import re
from typing import Any

from tqdm import tqdm

from opihouse.building.context import Build
from opihouse.building.loading import CheckedFolders, check_case_folders
from opihouse.building.own_models import mirror_own_models
from opihouse.building.project import PROJECT
from opihouse.building.state import take_state
from opihouse.errors import OpihouseError
from opihouse.study import Study

# For the plugin, which dbt makes and which cannot be given an object.
opened_build: Build | None = None


def run_build(study: Study, *, full_refresh: bool, verbose: bool) -> None:
    """Call this once per process: dbt keeps its connection in a global."""
    global opened_build
    take_state(study)
    mirror_own_models(study)
    opened_build = Build.open(study)
    _run_dbt(study, ["build", "--no-write-json", *["--full-refresh"] * full_refresh], verbose)


def run_checks(study: Study) -> tuple[Build, CheckedFolders]:
    """Make the holds and the inputs' issues in the scratch folder. Call this once per process too."""
    global opened_build
    take_state(study)
    opened_build = build = Build.open(study)
    folders = check_case_folders(study, build.settings, build.tables)
    vars(build)["case_tables"] = folders.tables
    chosen = ["--select", "+fct_holds +int_input_issues", "--resource-type", "model seed"]
    _run_dbt(study, ["build", *chosen, "--no-write-json"], verbose=False, quiet=True)

    from dbt.adapters.duckdb.connections import DuckDBConnectionManager

    DuckDBConnectionManager.env().close()
    return build, folders


def _run_dbt(study: Study, arguments: list[str], verbose: bool, quiet: bool = False) -> None:
    # Settings meant for the user's other dbt projects could redirect this one, or turn tracking on.
    for name in [name for name in os.environ if name.startswith("DBT_")]:
        del os.environ[name]
    os.environ["OPIHOUSE_STUDY"] = str(study.state.parent)

    from dbt.cli.main import dbtRunner

    outcome = dbtRunner(callbacks=[] if verbose or quiet else [_show_messages]).invoke(
        [
            *arguments,
            *("--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT)),
            *("--target-path", str(study.state / "target"), "--log-path", str(study.state / "logs")),
            *("--log-level", "info" if verbose else "none", "--log-level-file", "none"),
        ]
    )
    if outcome.exception is not None:
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        raise OpihouseError(_plain(str(outcome.exception)))
    if not outcome.success:
        results = getattr(outcome.result, "results", [])
        # A full disk fails many models alike.
        failures = {
            _plain(r.message): r.node.name for r in reversed(results) if r.status in ("error", "fail")
        }
        lines = [f"{name}: {message}" for message, name in failures.items()]
        raise OpihouseError("\n".join(["The build failed, and the warehouse is as it was.", *lines]))


def _show_messages(event: Any) -> None:
    if event.info.name == "JinjaLogInfo":
        with tqdm.external_write_mode():  # on a line of its own, above any progress bar
            print(event.info.msg, flush=True)


def _plain(message: str) -> str:
    """Strip dbt's headings and Python's traceback, which `--verbose` shows."""
    if "Traceback (most recent call last)" in message:
        return str(re.split(r"\n\s*[\w.]+(?:Error|Exception): ", message)[-1].strip())
    return re.sub(r"^\s*((Runtime|Database) Error( in .*)?\n\s*)+", "", message).strip()
