from typing import Any

from opihouse.building.context import Build
from opihouse.model_runs import stack_model_runs


def model(dbt: Any, session: Any) -> Any:
    return stack_model_runs(Build.current.study)
