"""Lets dbt see a study's own models, macros, seeds and tests."""

import shutil
from pathlib import Path

from opihouse.building.project import PROJECT
from opihouse.errors import BadFileError
from opihouse.study import Study

PACKAGE = "study"
SUFFIXES = {".sql", ".py", ".yml", ".yaml", ".md", ".csv"}
PROJECT_FILE = f"name: {PACKAGE}\nmodels:\n  {PACKAGE}:\n    +materialized: table\n"
OWN_METRICS = {"own_metrics.sql", "own_metrics.py"}
# dbt must know while it parses whether `ref('own_metrics')` leads anywhere, and then it sees only macros.
OWN_METRICS_FLAG = b"{% macro has_own_metrics() %}{% endmacro %}\n"


def mirror_own_models(study: Study) -> bool:
    """Copy them into a dbt package, and say whether that changed it.

    They are not put on dbt's model path: it would write each compiled model over its source.
    """
    package = study.state / "packages" / PACKAGE
    wanted = _contents(study.root, "models", "macros", "seeds", "tests")
    for name, content in wanted.items():
        try:
            content.decode()
        except UnicodeDecodeError:
            raise BadFileError(name.as_posix(), "dbt reads only UTF-8.", "Save it as UTF-8.") from None
    project_file = PROJECT_FILE
    models = [file for file in wanted if file.is_relative_to("models")]
    if any(file.name in OWN_METRICS for file in (*models, *(PROJECT / "models").rglob("own_metrics.*"))):
        wanted[Path("macros", "opihouse_flags.sql")] = OWN_METRICS_FLAG
        # Only a change to this file makes dbt parse the built-in models again.
        project_file += "# It has own metrics.\n"
    if wanted:
        wanted[Path("dbt_project.yml")] = project_file.encode()
    if wanted == _contents(package, ".") and package.exists() == bool(wanted):
        return False
    shutil.rmtree(package, ignore_errors=True)
    for name, content in wanted.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_bytes(content)
    return True


def _contents(root: Path, *folders: str) -> dict[Path, bytes]:
    files = (file for folder in folders for file in (root / folder).rglob("*") if file.suffix in SUFFIXES)
    return {file.relative_to(root): file.read_bytes() for file in files if file.is_file()}
