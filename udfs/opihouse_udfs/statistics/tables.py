"""A cohort's statistical tables, in pieces. Each has the columns of the mart that it is named after."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.agreement import agreement_by_domain
from opihouse_udfs.statistics.benchmarks import benchmarks
from opihouse_udfs.statistics.cohort import Cohort
from opihouse_udfs.statistics.columns import with_q_values
from opihouse_udfs.statistics.comparison import compare_groups
from opihouse_udfs.statistics.correlation import correlate
from opihouse_udfs.statistics.summaries import describe_groups
from opihouse_udfs.statistics.variables import group_order

DURATION = "duration_s"
ENOUGH_EVENTS = 10
TABLES = (
    "group_comparisons",
    "group_summaries",
    "case_comparisons",
    "correlations",
    "benchmarks",
    "rater_agreement",
)


def all_tables(
    cohort: Cohort, better: dict[str, int], min_surgeons: int, min_cases: int
) -> dict[str, list[pd.DataFrame]]:
    """The pieces of each of `TABLES` that have rows."""
    analyses = (
        group_comparisons(cohort),
        group_summaries(cohort),
        case_comparisons(cohort),
        correlations(cohort),
        benchmarks(cohort, better, min_surgeons, min_cases),
        agreement_by_domain(cohort.ratings),
    )
    return {
        name: [rows.assign(procedure=cohort.procedure) for rows in pieces if len(rows)]
        for name, pieces in zip(TABLES, analyses, strict=True)
    }


def group_comparisons(cohort: Cohort) -> Iterator[pd.DataFrame]:
    defined, by_outcome = cohort.metrics.notna(), []
    has_step = defined.T.groupby("step").any().T
    for name, labels, is_outcome in cohort.metric_groupings():
        rows = cohort.named(_compare(cohort, cohort.numbered_metrics, labels))
        missing = rows["step"].map(has_step[labels.notna()].sum()) - rows["cases"]
        rows = rows.assign(grouping_column=name, is_outcome=is_outcome, cases_without_value=missing)
        if is_outcome:
            events = defined[labels == "true"].sum().to_numpy()
            by_outcome.append(rows.assign(few_events=_are_few(events, rows["cases"])))
        else:
            yield with_q_values(rows, ["step", "profile"])
    if by_outcome:
        yield with_q_values(pd.concat(by_outcome, ignore_index=True), ["step", "profile"])


def group_summaries(cohort: Cohort) -> Iterator[pd.DataFrame]:
    for name, labels, _ in cohort.metric_groupings():
        rows = describe_groups(cohort.numbered_metrics, labels, cohort.cases["surgeon_id"])
        yield cohort.named(rows).assign(grouping_column=name)


def case_comparisons(cohort: Cohort) -> Iterator[pd.DataFrame]:
    for name, labels in cohort.groupings.items():
        numbers, indicators = cohort.baseline_variables
        others = [column for column in indicators.columns if column.partition("=")[0] != name]
        baseline = numbers.drop(columns=name, errors="ignore"), indicators[others]
        for role, (numbers, indicators) in {
            "baseline": baseline,
            "outcome": cohort.outcome_variables,
        }.items():
            if numbers.shape[1] + indicators.shape[1]:
                rows = _compare_variables(cohort, numbers, indicators, labels)
                yield rows.assign(grouping_column=name, role=role)


def _compare_variables(
    cohort: Cohort, numbers: pd.DataFrame, indicators: pd.DataFrame, labels: pd.Series
) -> pd.DataFrame:
    of_indicators = _compare(cohort, indicators, labels, binary=True)
    of_indicators["few_events"] = _are_few(
        indicators[labels.notna()].sum().to_numpy(), of_indicators["cases"]
    )
    tests = with_q_values(pd.concat([_compare(cohort, numbers, labels), of_indicators], ignore_index=True))
    rows = describe_groups(numbers.join(indicators), labels, cohort.cases["surgeon_id"])
    rows["events"] = (rows["mean"] * rows["cases"]).round().where(rows["metric"].isin(indicators.columns))
    return rows.merge(tests.drop(columns=["cases", "surgeons"]), on="metric").rename(
        columns={"metric": "variable"}
    )


def correlations(cohort: Cohort) -> Iterator[pd.DataFrame]:
    numbers, indicators = cohort.outcome_variables
    outcomes, surgeons = numbers.join(indicators), cohort.cases["surgeon_id"]
    # NaN for the measurements, which have no events.
    happened = np.hstack([np.full(numbers.shape, np.nan), indicators.fillna(0).to_numpy(float)])
    found = {}
    for step, profile in cohort.metrics.columns.droplevel("metric").unique():
        values = cohort.metrics[step, profile]
        found[step, profile, "metric", "spearman"] = correlate(values, values, surgeons)
        methods = {"spearman": (values, None)}
        if DURATION in values:
            methods["partial"] = values.drop(columns=DURATION), values[DURATION]
        for kind, targets in {"outcome": outcomes, "rating": cohort.scores(step)}.items():
            for method, (metrics, control) in methods.items() if targets.shape[1] else ():
                rows = found[step, profile, kind, method] = correlate(metrics, targets, surgeons, control)
                if kind == "outcome":
                    usable = np.ones(len(metrics), bool) if control is None else control.notna().to_numpy()
                    rows["events"] = (metrics.notna().to_numpy()[usable].T @ happened[usable]).ravel()
    if found:
        family = ["step", "profile", "target_kind", "method"]
        rows = pd.concat(found, names=family).reset_index(family).reset_index(drop=True)
        rows = rows[(rows["target_kind"] != "metric") | (rows["metric"] < rows["target"])]
        if "events" in rows:
            rows["few_events"] = _are_few(rows["events"].to_numpy(), rows["cases"])
        yield with_q_values(rows, family)


def _compare(cohort: Cohort, values: pd.DataFrame, labels: pd.Series, binary: bool = False) -> pd.DataFrame:
    first = group_order(labels, cohort.reference_groups)
    return compare_groups(values, labels, cohort.cases["surgeon_id"], first=first, binary=binary)


def _are_few(events: np.ndarray, cases: pd.Series) -> pd.Series:
    """Whether the cases with the event, or those without, are few. Missing where `events` is."""
    return (np.minimum(events, cases - events) < ENOUGH_EVENTS).astype("boolean").mask(np.isnan(events))
