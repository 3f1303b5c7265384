"""Where the dbt project is: inside the package when installed, at the top in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
PROJECT = _PACKAGE / "dbt" if (_PACKAGE / "dbt" / "dbt_project.yml").exists() else _PACKAGE.parent
