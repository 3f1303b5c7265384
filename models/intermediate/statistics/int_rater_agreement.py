from typing import Any

from opihouse.building.cohort_tables import as_table
from opihouse_udfs.statistics.agreement import agreement_by_domain


def model(dbt: Any, session: Any) -> Any:
    return as_table([agreement_by_domain(dbt.ref("int_scores").order("all").df())])
