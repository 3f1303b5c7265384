from typing import Any

from opihouse.building.context import Build
from opihouse.building.issues import holds_table


def model(dbt: Any, session: Any) -> Any:
    return holds_table(Build.current.tables.holds)
