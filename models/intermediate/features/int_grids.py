from typing import Any

from opihouse.building.grids import make_grids
from opihouse.building.session import study_and_settings


def model(dbt: Any, session: Any) -> Any:
    study, settings = study_and_settings(session)
    return make_grids(study, settings, dbt.ref("int_recording_profiles").to_arrow_table())
