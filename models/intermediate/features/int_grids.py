from typing import Any

from opihouse.building.context import Build
from opihouse.building.grids import make_grids


def model(dbt: Any, session: Any) -> Any:
    return make_grids(Build.current, dbt.ref("int_recording_profiles").to_arrow_table())
