from functools import partial
from typing import Any

from opihouse.building.cohort_tables import analyse, cases_of, with_metrics
from opihouse.building.session import study_and_settings
from opihouse_udfs.statistics.benchmarks import benchmarks


def model(dbt: Any, session: Any) -> Any:
    cases = cases_of(session, dbt.ref("int_cases"), dbt.ref("int_surgeons"), dbt.ref("stg_study__outcomes"))
    cohorts = with_metrics(
        cases, dbt.ref("int_case_metrics"), dbt.ref("int_metrics"), dbt.ref("int_recordings")
    )
    settings = study_and_settings(session)[1].statistics
    min_surgeons, min_cases = settings.min_reference_surgeons, settings.min_reference_cases
    return analyse(partial(benchmarks, min_surgeons=min_surgeons, min_cases=min_cases), cohorts)
