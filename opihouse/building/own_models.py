"""Lets dbt see the models in a study's `models/` and `macros/` folders."""

import shutil
from pathlib import Path

from opihouse.study import Study

PACKAGE = "study"
PROJECT_FILE = f"name: {PACKAGE}\nmodels:\n  {PACKAGE}:\n    +materialized: table\n"


def mirror_own_models(study: Study) -> bool:
    """Copy them into a dbt package, and say whether that changed it.

    They are not put on dbt's model path: it would write each compiled model over its source.
    """
    package = study.state / "packages" / PACKAGE
    wanted = _contents(study.root, "models/**/*") | _contents(study.root, "macros/**/*")
    if wanted:
        wanted[Path("dbt_project.yml")] = PROJECT_FILE.encode()
    if wanted == _contents(package, "**/*") and package.exists() == bool(wanted):
        return False
    shutil.rmtree(package, ignore_errors=True)
    for name, content in wanted.items():
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        (package / name).write_bytes(content)
    return True


def _contents(folder: Path, pattern: str) -> dict[Path, bytes]:
    files = (file for file in folder.glob(pattern) if file.suffix in {".sql", ".py", ".yml", ".yaml", ".md"})
    return {file.relative_to(folder): file.read_bytes() for file in files if file.is_file()}
