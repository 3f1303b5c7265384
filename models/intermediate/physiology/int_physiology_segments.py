from typing import Any

from opihouse.building.physiology_segments import segments_table
from opihouse.building.session import study_and_settings


def model(dbt: Any, session: Any) -> Any:
    recordings = dbt.ref("stg_physiology__recordings").filter("store_name is not null").to_arrow_table()
    segments = dbt.ref("int_segments").select("case_id, step, start_s, stop_s").to_arrow_table()
    return segments_table(*study_and_settings(session), recordings, segments)
