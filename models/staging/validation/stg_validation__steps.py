from typing import Any

from opihouse.building.context import Build
from opihouse.validation.stored_runs import latest_steps


def model(dbt: Any, session: Any) -> Any:
    return latest_steps(Build.current.study)
