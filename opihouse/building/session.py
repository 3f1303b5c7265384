"""What each of dbt's connections knows of the study, for SQL and for Python models."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from opihouse.building.versions import code_version
from opihouse.quoting import sql_text
from opihouse.readers.settings_file import read_settings
from opihouse.settings import Settings
from opihouse.study import FORMAT_VERSION, Study
from opihouse_udfs import conventions


def session_variables(study: Study) -> str:
    """The statements that set them, for `getvariable`."""
    variables = {
        "study": study.root,
        "store": f"{study.store.as_posix()}/",
        "settings": read_settings(study).model_dump_json(),
        "default_settings": Settings.model_validate({}).model_dump_json(),
        "format_version": FORMAT_VERSION,
        "code_version": code_version("opihouse_udfs", libraries=("duckdb", "numpy", "pyarrow", "scipy")),
        **{name: value for name, value in vars(conventions).items() if isinstance(value, int | float)},
    }
    return ";".join(f"set variable {name} = {sql_text(value)}" for name, value in variables.items())


def study_and_settings(session: DuckDBPyConnection) -> tuple[Study, Settings]:
    """For a Python model, from the `session` that dbt gives it."""
    [(root,)] = session.execute("select getvariable('study')").fetchall()
    study = Study(Path(root))
    return study, read_settings(study)
