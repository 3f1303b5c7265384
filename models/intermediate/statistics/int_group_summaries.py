from functools import partial
from typing import Any

from opihouse.building.cohort_tables import analyse_cohorts
from opihouse_udfs.statistics.analyses import group_summaries


def model(dbt: Any, session: Any) -> Any:
    return analyse_cohorts(
        partial(group_summaries, comparisons=dbt.ref("int_group_comparisons").df()),
        session,
        dbt.ref("int_cases"),
        dbt.ref("int_surgeons"),
        dbt.ref("stg_study__outcomes"),
        dbt.ref("int_recordings"),
        dbt.ref("int_case_metrics"),
        dbt.ref("int_metrics"),
    )
