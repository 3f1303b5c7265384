"""Each case's value of an outcome or a rating, as `fct_correlations` names them."""

import pandas as pd

from opihouse_app.warehouse import Warehouse
from opihouse_udfs.statistics.variables import numbers_and_indicators


def outcome_values(warehouse: Warehouse, procedure: str | None, target: str) -> dict[str, float]:
    query = """
        from fct_outcomes
        where case_id in (select case_id from dim_cases where procedure is not distinct from ?)
    """
    outcomes = warehouse.connection.execute(query, [procedure]).df().set_index("case_id")
    return pd.concat(numbers_and_indicators(outcomes), axis=1)[target].dropna().to_dict()


def rating_values(warehouse: Warehouse, procedure: str | None, step: str, target: str) -> dict[str, float]:
    """A domain's mean over raters, or a scale's total: of the step where it was rated, else of the case."""
    rows = warehouse.rows(
        """
        with means as (
            select case_id, step, domain, avg(score) as score
            from fct_ratings inner join (select case_id, procedure from dim_cases) using (case_id)
            where procedure is not distinct from $1 and (step = $2 or step is null)
                and $3 in (scale, scale || '.' || domain)
            group by all
        ),
        domains as (select step, count(distinct domain) as domains from means group by step),
        used as (
            from domains where domains > 1 or contains($3, '.') order by step nulls last limit 1
        )
        select case_id, sum(score) as score
        from means inner join used on means.step is not distinct from used.step
        group by case_id, domains
        having count(*) = domains
        """,
        *(procedure, step, target),
    )
    return {row["case_id"]: row["score"] for row in rows}
