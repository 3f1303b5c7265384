from typing import Any

from opihouse.building.context import Build


def model(dbt: Any, session: Any) -> Any:
    return Build.current.case_tables["recordings"]
