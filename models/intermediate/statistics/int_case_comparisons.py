from typing import Any

from opihouse.building.cohort_tables import analyse, cases_of
from opihouse_udfs.statistics.analyses import case_comparisons


def model(dbt: Any, session: Any) -> Any:
    cases = cases_of(session, dbt.ref("int_cases"), dbt.ref("int_surgeons"), dbt.ref("stg_study__outcomes"))
    return analyse(case_comparisons, cases)
