"""The statistical tables of one procedure's cases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.benchmarks import benchmarks
from opihouse_udfs.statistics.columns import with_q_values
from opihouse_udfs.statistics.comparison import compare_groups
from opihouse_udfs.statistics.correlation import correlate
from opihouse_udfs.statistics.summaries import describe_groups
from opihouse_udfs.statistics.variables import as_labels, group_order, is_categorical, numbers_and_indicators

METRIC_KEY = ["step", "profile", "metric"]
NOT_CHARACTERISTICS = ["surgeon_id", "procedure", "performed_on", "case_order", "left_out_reason"]
DURATION = "duration_s"
# Fewer events, or non-events, than this are flagged.
ENOUGH_EVENTS = 10


def metric_matrix(rows: pd.DataFrame, case_ids: pd.Index) -> pd.DataFrame:
    """From a row per case, step and profile to a row per case, without the columns that are all undefined."""
    own = rows[rows["case_id"].isin(case_ids)].set_index("case_id")
    strata = {
        key: part.drop(columns=["step", "profile"]).dropna(axis=1, how="all").reindex(case_ids)
        for key, part in own.groupby(["step", "profile"])
    }
    keys = [(*key, metric) for key, part in strata.items() for metric in part.columns]
    matrix = np.hstack([np.empty((len(case_ids), 0)), *(part.to_numpy(float) for part in strata.values())])
    return pd.DataFrame(matrix, case_ids, pd.MultiIndex.from_tuples(keys, names=METRIC_KEY)).sort_index(
        axis=1
    )


@dataclass(frozen=True)
class Cohort:
    """Every frame but `ratings` has a row for each of `cases`, under the same index.

    `metrics` has a column per step, profile and metric. `ratings` has the cases' rows of `int_scores`.
    """

    procedure: str | None
    cases: pd.DataFrame
    surgeon_columns: pd.DataFrame
    outcomes: pd.DataFrame
    metrics: pd.DataFrame
    ratings: pd.DataFrame
    group_by: Sequence[str] | None
    reference_groups: Sequence[str]

    @cached_property
    def groupings(self) -> dict[str, pd.Series]:
        """Expertise, then the stated columns, else each categorical one that divides these cases."""
        columns = self.cases.join(self.surgeon_columns)
        names = self.group_by
        if names is None:
            found = columns.drop(columns=NOT_CHARACTERISTICS)
            # A column with a value for each surgeon, such as a name, forms no groups.
            per_surgeon = self.surgeon_columns.nunique() >= self.cases["surgeon_id"].nunique()
            found = found.drop(columns=per_surgeon.index[per_surgeon])
            names = [name for name in found if found[name].nunique() > 1 and is_categorical(found[name])]
        return {name: as_labels(columns[name]) for name in ["expertise", *names] if name in columns}

    @cached_property
    def outcome_variables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        return numbers_and_indicators(self.outcomes)

    def _metric_groupings(self) -> Iterator[tuple[str, pd.Series, bool]]:
        """Each grouping's name and labels, and whether it is an outcome."""
        if self.metrics.empty:
            return
        for name, labels in self.groupings.items():
            yield name, labels, False
        for name, events in self.outcome_variables[1].items():
            labels = events.map({1: "true", 0: "false"})
            yield f"outcomes.{name}" if name in self.groupings else str(name), labels, True

    def _compare(self, values: pd.DataFrame, labels: pd.Series, binary: bool = False) -> pd.DataFrame:
        first = group_order(labels, self.reference_groups)
        return compare_groups(values, labels, self.cases["surgeon_id"], first=first, binary=binary)

    @cached_property
    def _numbered_metrics(self) -> pd.DataFrame:
        """All steps and profiles go through each analysis in one call."""
        return self.metrics.set_axis(range(self.metrics.shape[1]), axis=1)

    def _named(self, rows: pd.DataFrame) -> pd.DataFrame:
        keys = self.metrics.columns[rows["metric"].to_numpy(int)]
        return rows.assign(**{name: keys.get_level_values(name) for name in METRIC_KEY})

    def group_comparisons(self) -> Iterator[pd.DataFrame]:
        by_outcome = []
        for name, labels, is_outcome in self._metric_groupings():
            rows = self._named(self._compare(self._numbered_metrics, labels))
            with_step = self.metrics.notna()[labels.notna()].T.groupby("step").any().sum(axis=1)
            rows = rows.assign(
                grouping_column=name,
                is_outcome=is_outcome,
                cases_without_value=rows["step"].map(with_step) - rows["cases"],
            )
            if not is_outcome:
                yield with_q_values(rows, ["step", "profile"])
            else:
                # A step may be annotated in only some of the cases.
                events = self.metrics.notna()[labels == "true"].sum().to_numpy()
                by_outcome.append(
                    rows.assign(few_events=np.minimum(events, rows["cases"] - events) < ENOUGH_EVENTS)
                )
        if by_outcome:
            yield with_q_values(pd.concat(by_outcome, ignore_index=True), ["step", "profile"])

    def group_summaries(self) -> Iterator[pd.DataFrame]:
        for name, labels, _ in self._metric_groupings():
            rows = describe_groups(self._numbered_metrics, labels, self.cases["surgeon_id"])
            yield self._named(rows).assign(grouping_column=name)

    def case_comparisons(self) -> Iterator[pd.DataFrame]:
        characteristics = self.cases.drop(columns=[*NOT_CHARACTERISTICS, "expertise", "dominant_hand"])
        if characteristics["platform"].nunique() < 2:
            characteristics = characteristics.drop(columns="platform")
        baseline = numbers_and_indicators(characteristics)
        for name, labels in self.groupings.items():
            for role, variables in {"baseline": baseline, "outcome": self.outcome_variables}.items():
                if role == "baseline":
                    variables = tuple(
                        part.loc[:, [c.partition("=")[0] != name for c in part]] for part in variables
                    )
                tests = [
                    self._compare(part, labels, bool(at))
                    for at, part in enumerate(variables)
                    if part.shape[1]
                ]
                if not tests:
                    continue
                tested = with_q_values(pd.concat(tests, ignore_index=True)).drop(
                    columns=["cases", "surgeons"]
                )
                described = describe_groups(pd.concat(variables, axis=1), labels, self.cases["surgeon_id"])
                rows = described.merge(tested, on="metric").rename(columns={"metric": "variable"})
                indicators = variables[1][labels.notna()]
                yield rows.assign(
                    grouping_column=name,
                    role=role,
                    events=(rows["mean"] * rows["cases"])
                    .round()
                    .where(rows["variable"].isin(indicators.columns)),
                    few_events=rows["variable"]
                    .map({c: _few_events(indicators[c]) for c in indicators})
                    .astype("boolean"),
                )

    def correlations(self) -> Iterator[pd.DataFrame]:
        outcomes, surgeons = pd.concat(self.outcome_variables, axis=1), self.cases["surgeon_id"]
        for step, profile in self.metrics.columns.droplevel("metric").unique():
            values = self.metrics[step, profile]
            pairs = correlate(values, values, surgeons)
            found = [pairs[pairs["metric"] < pairs["target"]].assign(target_kind="metric", method="spearman")]
            for kind, targets in {"outcome": outcomes, "rating": self._scores(step)}.items():
                for method in ["spearman", "partial"] if targets.shape[1] else []:
                    if method == "spearman":
                        rows = correlate(values, targets, surgeons)
                    elif DURATION in values:
                        rows = correlate(values.drop(columns=DURATION), targets, surgeons, values[DURATION])
                    else:
                        continue
                    found.append(rows.assign(target_kind=kind, method=method))
            rows = with_q_values(pd.concat(found, ignore_index=True), ["target_kind", "method"])
            yield rows.assign(step=step, profile=profile, few_events=self._few_paired_events(rows, values))

    def _few_paired_events(self, rows: pd.DataFrame, values: pd.DataFrame) -> pd.Series:
        few = pd.Series(pd.NA, index=rows.index, dtype="boolean")
        for name, events in self.outcome_variables[1].items():
            chosen = rows[(rows["target_kind"] == "outcome") & (rows["target"] == name)]
            count = chosen["metric"].map(values[events == 1].count())
            few[chosen.index] = np.minimum(count, chosen["cases"] - count) < ENOUGH_EVENTS
        return few

    def _scores(self, step: str) -> pd.DataFrame:
        """The step's own ratings of a domain where it has any, else those of the whole case."""
        by_step = self._mean_scores
        return pd.DataFrame(by_step.get(None, {}) | by_step.get(step, {}), index=self.cases.index)

    @cached_property
    def _mean_scores(self) -> dict[str | None, dict[str, pd.Series]]:
        """By step, each `scale.domain`'s mean per case, and under `scale` their sum where none is missing."""
        found: dict[str | None, dict[str, pd.Series]] = {}
        scores = self.ratings[self.ratings["kind"] == "score"]
        for (step, scale), rows in scores.groupby(["step", "scale"], dropna=False):
            means = rows.groupby(["case_id", "domain"])["score"].mean().unstack()
            targets = found.setdefault(None if pd.isna(step) else step, {})
            targets |= {f"{scale}.{domain}": means[domain] for domain in means}
            if means.shape[1] > 1:
                targets[scale] = means.sum(axis=1, skipna=False)
        return found

    def benchmarks(self, better: dict[str, int], min_surgeons: int, min_cases: int) -> Iterator[pd.DataFrame]:
        if self.metrics.empty:
            return
        expertise = as_labels(self.cases["expertise"])
        in_reference = expertise.str.lower().isin(self.reference_groups).to_numpy()
        rows = benchmarks(
            self._numbered_metrics,
            self.cases["surgeon_id"],
            in_reference,
            expertise.notna().to_numpy() & ~in_reference,
            np.array([better.get(name, 0) for name in self.metrics.columns.get_level_values("metric")]),
            min_surgeons=min_surgeons,
            min_cases=min_cases,
        )
        yield self._named(rows)


def _few_events(events: pd.Series) -> bool:
    return bool(min(events.sum(), events.count() - events.sum()) < ENOUGH_EVENTS)
