from typing import Any

from opihouse.building.cohort_tables import analyse, cases_of, with_metrics
from opihouse_udfs.statistics.analyses import correlations


def model(dbt: Any, session: Any) -> Any:
    cases = cases_of(session, dbt.ref("int_cases"), dbt.ref("int_surgeons"), dbt.ref("stg_study__outcomes"))
    cohorts = with_metrics(
        cases, dbt.ref("int_case_metrics"), dbt.ref("int_metrics"), dbt.ref("int_recordings")
    )
    return analyse(correlations, cohorts)
