from functools import partial
from typing import Any

from opihouse.building.cohort_tables import analyse_cohorts
from opihouse.building.session import study_and_settings
from opihouse_udfs.statistics.benchmarks import benchmarks


def model(dbt: Any, session: Any) -> Any:
    settings = study_and_settings(session)[1].statistics
    return analyse_cohorts(
        partial(
            benchmarks, min_surgeons=settings.min_reference_surgeons, min_cases=settings.min_reference_cases
        ),
        session,
        dbt.ref("int_cases"),
        dbt.ref("int_surgeons"),
        dbt.ref("stg_study__outcomes"),
        dbt.ref("int_recordings"),
        dbt.ref("int_case_metrics"),
        dbt.ref("int_metrics"),
    )
