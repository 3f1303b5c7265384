"""A cohort's statistical tables, in pieces. Each has the columns of the mart that it is named after."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.agreement import agreement_by_domain
from opihouse_udfs.statistics.benchmarks import benchmarks
from opihouse_udfs.statistics.cohort import Cohort
from opihouse_udfs.statistics.columns import with_q_values
from opihouse_udfs.statistics.comparison import compare_groups, compare_like_recordings
from opihouse_udfs.statistics.correlation import correlate
from opihouse_udfs.statistics.rates import among_like_recordings
from opihouse_udfs.statistics.scores import expertise_indicator, scores_of_step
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


def all_tables(cohort: Cohort, min_surgeons: int, min_cases: int) -> dict[str, list[pd.DataFrame]]:
    """The pieces of each of `TABLES` that have rows."""
    compared = list(compare_metrics(cohort))
    analyses = (
        group_comparisons(cohort, compared),
        group_summaries(cohort, compared),
        case_comparisons(cohort),
        correlations(cohort),
        benchmarks(cohort, min_surgeons, min_cases),
        agreement_by_domain(cohort.ratings, cohort.cases["surgeon_id"]),
    )
    return {
        name: [rows.assign(procedure=cohort.procedure) for rows in pieces if len(rows)]
        for name, pieces in zip(TABLES, analyses, strict=True)
    }


class Compared(NamedTuple):
    """One grouping's comparison of every metric, and the values that it used."""

    name: str
    labels: pd.Series
    is_outcome: bool
    rows: pd.DataFrame
    used: pd.DataFrame


def compare_metrics(cohort: Cohort) -> Iterator[Compared]:
    for name, labels, is_outcome in cohort.metric_groupings():
        first, surgeons = group_order(labels, cohort.reference_groups), cohort.cases["surgeon_id"]
        found = compare_like_recordings(
            cohort.numbered_metrics, labels, surgeons, cohort.rates(), first=first
        )
        yield Compared(name, labels, is_outcome, *found)


def group_comparisons(cohort: Cohort, compared: list[Compared]) -> Iterator[pd.DataFrame]:
    has_step, by_outcome = cohort.metrics.notna().T.groupby("step").any().T, []
    for name, labels, is_outcome, numbered, used in compared:
        rows = cohort.named(numbered)
        missing = (
            rows["step"].map(has_step[labels.notna()].sum()) - rows["cases"] - rows["cases_at_other_rates"]
        )
        rows = rows.assign(grouping_column=name, is_outcome=is_outcome, cases_without_value=missing)
        if is_outcome:
            rows["few_events"] = _are_few(used[labels == "true"].count().to_numpy(), rows["cases"])
        rows = cohort.without_own_origin(rows, name.removeprefix("outcomes."))
        if is_outcome:
            by_outcome.append(rows)
        else:
            yield with_q_values(rows, ["step", "profile"])
    if by_outcome:
        yield with_q_values(pd.concat(by_outcome, ignore_index=True), ["step", "profile"])


def group_summaries(cohort: Cohort, compared: list[Compared]) -> Iterator[pd.DataFrame]:
    for name, labels, _, tests, used in compared:
        rows = describe_groups(used, labels, cohort.cases["surgeon_id"])
        rows["like_rate_hz"] = tests["like_rate_hz"].to_numpy()[rows["metric"].to_numpy(int)]
        rows = cohort.named(rows).assign(grouping_column=name)
        yield cohort.without_own_origin(rows, name.removeprefix("outcomes."))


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
    expertise = expertise_indicator(cohort.groupings["expertise"], cohort.reference_groups)
    of_cases = {
        "outcome": numbers.join(indicators),
        "expertise": expertise.to_frame().dropna(axis=1, how="all"),
    }
    strata, found = cohort.metrics.columns.droplevel("metric"), []
    for step in strata.unique("step"):
        targets = of_cases | {"rating": scores_of_step(cohort.metrics, step)}
        analyse = partial(_correlate, targets=targets, events=indicators, surgeons=cohort.cases["surgeon_id"])
        for profile in cohort.metrics[step].columns.unique("profile"):
            rates = cohort.rates(strata.isin([(step, profile)]))
            rows = among_like_recordings(analyse, cohort.metrics[step, profile], rates)
            found.append(rows.assign(step=step, profile=profile))
    if found:
        rows = pd.concat(found, ignore_index=True)
        if "events" in rows:
            rows["few_events"] = _are_few(rows["events"].to_numpy(), rows["cases"])
        is_column = rows["target_kind"].isin(["outcome", "expertise"])
        origins = np.where(is_column, rows["target"], cohort.described("derived_from", rows["target"]))
        rows = cohort.without_own_origin(rows, origins)
        yield with_q_values(rows, ["step", "profile", "target_kind", "method"])


def _correlate(
    values: pd.DataFrame, targets: dict[str, pd.DataFrame], events: pd.DataFrame, surgeons: pd.Series
) -> pd.DataFrame:
    """One step and profile's metrics against each other and each kind of target."""
    pairs = correlate(values, values, surgeons)
    found = {("metric", "spearman"): pairs[pairs["metric"] < pairs["target"]]}
    methods = {"spearman": (values, None)}
    if DURATION in values:
        methods["partial"] = values.drop(columns=DURATION), values[DURATION]
    for kind, target in targets.items():
        for method, (metrics, control) in methods.items() if target.shape[1] else ():
            rows = found[kind, method] = correlate(
                metrics, target, surgeons, control, is_grouping=kind == "expertise"
            )
            if kind == "outcome":
                # NaN for the measurements, which have no events.
                happened = events.fillna(0).reindex(columns=target.columns).to_numpy(float)
                usable = np.ones(len(metrics), bool) if control is None else control.notna().to_numpy()
                rows["events"] = (metrics.notna().to_numpy()[usable].T @ happened[usable]).ravel()
    kinds, method_names = np.repeat(list(found), [len(rows) for rows in found.values()], axis=0).T
    return pd.concat(found.values(), ignore_index=True).assign(target_kind=kinds, method=method_names)


def _compare(cohort: Cohort, values: pd.DataFrame, labels: pd.Series, binary: bool = False) -> pd.DataFrame:
    first = group_order(labels, cohort.reference_groups)
    return compare_groups(values, labels, cohort.cases["surgeon_id"], first=first, binary=binary)


def _are_few(events: np.ndarray, cases: pd.Series) -> pd.Series:
    """Whether the cases with the event, or those without, are few. Missing where `events` is."""
    return (np.minimum(events, cases - events) < ENOUGH_EVENTS).astype("boolean").mask(np.isnan(events))
