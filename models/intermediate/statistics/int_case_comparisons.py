from typing import Any

from opihouse.building.cohort_tables import analyse_cohorts
from opihouse_udfs.statistics.analyses import case_comparisons


def model(dbt: Any, session: Any) -> Any:
    return analyse_cohorts(
        case_comparisons,
        session,
        dbt.ref("int_cases"),
        dbt.ref("int_surgeons"),
        dbt.ref("stg_study__outcomes"),
        dbt.ref("int_recordings"),
        dbt.ref("int_case_metrics"),
        dbt.ref("int_metrics"),
    )
