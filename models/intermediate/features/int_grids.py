from typing import Any

from opihouse.building.context import Build
from opihouse.building.grids import make_grids


def model(dbt: Any, session: Any) -> Any:
    build = Build.current
    return make_grids(build.study, build.settings, dbt.ref("int_recording_profiles").to_arrow_table())
