"""Runs a dbt command on a study from anywhere, writing only into the study."""

import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from dbt.artifacts.schemas.run import RunResult
from dbt.cli.main import dbtRunner, dbtRunnerResult
from tqdm import tqdm

from opihouse.building.project import PROJECT
from opihouse.errors import OpihouseError
from opihouse.files import written_whole
from opihouse.study import STUDY_VARIABLE, Study

# Names a file in which studies share dbt's parse of the project, which saves each first build some seconds.
PARSE_VARIABLE = "OPIHOUSE_SHARED_PARSE"

Output = Literal["all", "messages", "none"]


def build_models(study: Study, options: Sequence[str], output: Output) -> None:
    """`dbt build` on sources that are loaded already. It raises what failed."""
    # For the hook. With `--vars`, dbt would parse the project again after any other command.
    os.environ["OPIHOUSE_SOURCES_ARE_LOADED"] = "yes"
    _raise_failures(run_dbt(study, ["build", "--no-write-json", *options], output))


def run_dbt(study: Study, arguments: Sequence[str], output: Output) -> dbtRunnerResult:
    """Call this once in a process of its own, since dbt keeps its connection and flags in globals."""
    has_own_models = any(study.state.glob("packages/*"))
    parse = study.dbt_parse
    shared_parse = None if has_own_models else os.environ.get(PARSE_VARIABLE)
    shared = Path(shared_parse).resolve() if shared_parse else None
    if shared and shared.exists():
        parse.parent.mkdir(exist_ok=True)
        shutil.copyfile(shared, parse)

    # Settings meant for the user's other dbt projects could redirect this one, or turn tracking on.
    for name in [name for name in os.environ if name.startswith("DBT_")]:
        del os.environ[name]
    os.chdir(study.root)
    os.environ |= {
        # dbt parses the project again when this changes. Only a package of own models needs the whole path.
        STUDY_VARIABLE: str(study.root) if has_own_models else ".",
        "DBT_PROJECT_DIR": str(PROJECT),
        "DBT_PROFILES_DIR": str(PROJECT),
        "DBT_TARGET_PATH": str(parse.parent),
        "DBT_LOG_PATH": str(study.state / "logs"),
        "DBT_LOG_LEVEL": "info" if output == "all" else "none",
        "DBT_LOG_LEVEL_FILE": "none",
    }
    outcome = dbtRunner(callbacks=[_show_messages] if output == "messages" else []).invoke(list(arguments))
    if shared and parse.exists():
        with written_whole(shared) as draft:
            shutil.copyfile(parse, draft)
    return outcome


def _show_messages(event: Any) -> None:
    """Only what the project's macros log."""
    if event.info.name == "JinjaLogInfo":
        with tqdm.external_write_mode():  # on a line of its own, above any progress bar
            print(event.info.msg, flush=True)


def _raise_failures(outcome: dbtRunnerResult) -> None:
    # Ctrl-C during a hook reaches dbt as DuckDB's error.
    if isinstance(outcome.exception, KeyboardInterrupt) or "Query interrupted" in str(outcome.exception):
        raise KeyboardInterrupt
    if outcome.exception:
        raise OpihouseError(str(outcome.exception).strip())
    if not outcome.success:
        results = getattr(outcome.result, "results", [])
        # A full disk fails many models alike.
        names_by_cause = defaultdict(list)
        for failure in (each for each in results if each.status in ("error", "fail")):
            names_by_cause[_cause(failure)].append(failure.node.name)
        lines = [f"{', '.join(names)}: {cause}" for cause, names in names_by_cause.items()]
        raise OpihouseError("\n".join(["The build failed, and the warehouse is as it was.", *lines]))


def _cause(failure: RunResult) -> str:
    """Of a Python model's traceback, which `--verbose` shows, only the last line."""
    message = (failure.message or "").strip()
    return message.splitlines()[-1].strip() if getattr(failure.node, "language", "") == "python" else message
