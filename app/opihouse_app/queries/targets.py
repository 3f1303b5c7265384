"""Each case's value of an outcome, a rating or expertise, as `fct_correlations` names them."""

import pandas as pd

from opihouse_app.queries import catalogue
from opihouse_app.warehouse import Row, Warehouse
from opihouse_udfs.conventions import WHOLE_CASE
from opihouse_udfs.statistics.scores import RATINGS_PROFILE, expertise_indicator
from opihouse_udfs.statistics.variables import as_labels, numbers_and_indicators

OF_PROCEDURE = "case_id in (select case_id from dim_cases where procedure is not distinct from ?)"


def outcome_values(warehouse: Warehouse, procedure: str | None, target: str) -> dict[str, float]:
    query = f"from fct_outcomes where {OF_PROCEDURE}"
    outcomes = warehouse.connection.execute(query, [procedure]).df().set_index("case_id")
    return pd.concat(numbers_and_indicators(outcomes), axis=1)[target].dropna().to_dict()


def rating_values(warehouse: Warehouse, procedure: str | None, step: str, target: str) -> dict[str, float]:
    """A domain's mean over raters, or a scale's total: of the step where it was rated, else of the case."""
    for rated in (step, WHOLE_CASE):
        if rows := catalogue.case_values(warehouse, procedure, rated, RATINGS_PROFILE, target):
            break
    return {row["case_id"]: row["value"] for row in rows}


def expertise_levels(warehouse: Warehouse, procedure: str | None) -> pd.DataFrame:
    """Each case's `level`, and the 1 or 0 that it counts as under `expertise`."""
    query = f"select case_id, expertise from dim_cases where {OF_PROCEDURE} and expertise is not null"
    levels = as_labels(
        warehouse.connection.execute(query, [procedure]).df().set_index("case_id")["expertise"]
    )
    reference = catalogue.settings(warehouse)["statistics"]["reference_groups"]
    return expertise_indicator(levels, reference).to_frame().assign(level=levels)


def used_cases(warehouse: Warehouse, correlation: Row) -> list[Row]:
    """The cases behind a row of `fct_correlations`, each with its `value` and `target`."""
    procedure, step, target = (correlation[name] for name in ("procedure", "step", "target"))
    if correlation["target_kind"] == "outcome":
        values = outcome_values(warehouse, procedure, target)
    elif correlation["target_kind"] == "rating":
        values = rating_values(warehouse, procedure, step, target)
    else:
        values = expertise_levels(warehouse, procedure)["expertise"].to_dict()
    if correlation["cases_at_other_rates"]:
        query = """
            select case_id from dim_cases left join fct_recordings using (case_id)
            where like_rate_hz is not distinct from ?
        """
        alike = warehouse.column(query, correlation["like_rate_hz"])
        values = {case_id: values[case_id] for case_id in alike if case_id in values}
    measured = catalogue.case_values(
        warehouse, procedure, step, correlation["profile"], correlation["metric"]
    )
    return [row | {"target": values[row["case_id"]]} for row in measured if row["case_id"] in values]
