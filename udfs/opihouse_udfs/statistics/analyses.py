"""A cohort's comparisons and correlations, in pieces with the columns of the marts of the same names."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.columns import with_q_values
from opihouse_udfs.statistics.comparison import compare_groups, compare_like_recordings
from opihouse_udfs.statistics.correlation import correlate
from opihouse_udfs.statistics.procedure_cohort import METRIC_KEY, ProcedureCases, ProcedureCohort
from opihouse_udfs.statistics.rates import among_like_recordings
from opihouse_udfs.statistics.scores import expertise_indicator, scores_of_step
from opihouse_udfs.statistics.summaries import describe_groups
from opihouse_udfs.statistics.variables import group_order

DURATION = "duration_s"
ENOUGH_EVENTS = 10


def group_comparisons(cohort: ProcedureCohort) -> Iterator[pd.DataFrame]:
    has_step, by_outcome = cohort.metrics.notna().T.groupby("step").any().T, []
    for name, labels, is_outcome in cohort.metric_groupings():
        first, surgeons = group_order(labels, cohort.reference_groups), cohort.cases["surgeon_id"]
        numbered, used = compare_like_recordings(
            cohort.numbered_metrics, labels, surgeons, cohort.rates(), first=first
        )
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


def group_summaries(cohort: ProcedureCohort, comparisons: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Describe the values that each of the study's `group_comparisons` used."""
    for name, labels, _ in cohort.metric_groupings():
        procedures = comparisons["procedure"]
        is_own = procedures.isna() if pd.isna(cohort.procedure) else procedures == cohort.procedure
        tests = comparisons[is_own & (comparisons["grouping_column"] == name)]
        rates_hz = tests.set_index(METRIC_KEY)["like_rate_hz"].reindex(cohort.metrics.columns).to_numpy(float)
        used = cohort.rates().keep(cohort.numbered_metrics, rates_hz)
        rows = cohort.named(describe_groups(used, labels, cohort.cases["surgeon_id"]))
        yield rows.merge(tests[[*METRIC_KEY, "grouping_column", "like_rate_hz"]], on=METRIC_KEY)


def case_comparisons(cohort: ProcedureCases) -> Iterator[pd.DataFrame]:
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
    cohort: ProcedureCases, numbers: pd.DataFrame, indicators: pd.DataFrame, labels: pd.Series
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


def correlations(cohort: ProcedureCohort) -> Iterator[pd.DataFrame]:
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


def _compare(
    cohort: ProcedureCases, values: pd.DataFrame, labels: pd.Series, binary: bool = False
) -> pd.DataFrame:
    first = group_order(labels, cohort.reference_groups)
    return compare_groups(values, labels, cohort.cases["surgeon_id"], first=first, binary=binary)


def _are_few(events: np.ndarray, cases: pd.Series) -> pd.Series:
    """Whether the cases with the event, or those without, are few. Missing where `events` is."""
    return (np.minimum(events, cases - events) < ENOUGH_EVENTS).astype("boolean").mask(np.isnan(events))
