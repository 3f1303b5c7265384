from typing import Any

from opihouse.building.context import Build
from opihouse.building.issues import issues_table


def model(dbt: Any, session: Any) -> Any:
    return issues_table(Build.current.tables.issues)
