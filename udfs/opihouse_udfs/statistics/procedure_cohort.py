"""One procedure's cases, arranged for the analyses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.rates import Rates
from opihouse_udfs.statistics.variables import as_labels, is_categorical, numbers_and_indicators

METRIC_KEY = ["step", "profile", "metric"]
NOT_CHARACTERISTICS = ["surgeon_id", "procedure", "performed_on", "case_order", "left_out_reason"]


def metric_matrix(rows: pd.DataFrame, case_ids: pd.Index) -> pd.DataFrame:
    """From a row per case, step and profile to a row per case, without the columns that are all undefined."""
    own = rows[rows["case_id"].isin(case_ids)].set_index(["case_id", "step", "profile"]).astype(float)
    wide = own.rename_axis(columns="metric").unstack(["step", "profile"]).dropna(axis=1, how="all")
    return wide.reorder_levels(METRIC_KEY, axis=1).sort_index(axis=1).reindex(case_ids)


@dataclass(frozen=True)
class ProcedureCases:
    """What the study's tables say. Every frame has a row for each of `cases`, under the same index."""

    procedure: str | None
    cases: pd.DataFrame
    surgeon_columns: pd.DataFrame
    outcomes: pd.DataFrame
    group_by: Sequence[str] | None
    reference_groups: Sequence[str] | None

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

    @cached_property
    def baseline_variables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        left_out = [*NOT_CHARACTERISTICS, "expertise", "dominant_hand"]
        left_out += ["platform"] * (self.cases["platform"].nunique() < 2)
        return numbers_and_indicators(self.cases.drop(columns=left_out))


@dataclass(frozen=True)
class ProcedureCohort(ProcedureCases):
    """The cases with their metrics.

    `metrics` has a column per step, profile and metric, and `catalogue` is `dim_metrics` by name.
    `like_rates_hz` is NaN for a case without a recording.
    """

    metrics: pd.DataFrame
    catalogue: pd.DataFrame
    case_numbers: pd.Series
    like_rates_hz: pd.Series

    @cached_property
    def is_rate_dependent(self) -> np.ndarray:
        """For each column of `metrics`."""
        profiles = self.catalogue["rate_dependent_in"].to_dict()
        return np.array([profile in profiles[name] for _, profile, name in self.metrics.columns], bool)

    def described(self, column: str, names: pd.Series | pd.Index) -> np.ndarray:
        """What a column of the catalogue says of each of these metrics."""
        return self.catalogue[column].reindex(names).to_numpy(object, na_value=None)

    def mirrored_metrics(self) -> pd.DataFrame:
        """`metrics` with the other hand's values in the place of each hand's."""
        other_hand = self.catalogue["other_hand"].dropna().to_dict()
        keys = [(step, profile, other_hand.get(name, name)) for step, profile, name in self.metrics.columns]
        return self.metrics.reindex(columns=keys)

    def without_own_origin(self, rows: pd.DataFrame, origins: np.ndarray | str) -> pd.DataFrame:
        """Without the rows that set a metric against the scale or the column that it comes from."""
        own = self.described("derived_from", rows["metric"])
        return rows[pd.isna(own) | (own != origins)]

    def metric_groupings(self) -> Iterator[tuple[str, pd.Series, bool]]:
        """Each grouping's name and labels, and whether it is an outcome."""
        if self.metrics.empty:
            return
        for name, labels in self.groupings.items():
            yield name, labels, False
        for name, events in self.outcome_variables[1].items():
            labels = events.map({1: "true", 0: "false"})
            yield f"outcomes.{name}" if name in self.groupings else str(name), labels, True

    @cached_property
    def numbered_metrics(self) -> pd.DataFrame:
        """Lets all steps and profiles go through an analysis in one call."""
        return self.metrics.set_axis(range(self.metrics.shape[1]), axis=1)

    def named(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Turn the numbers of `numbered_metrics` back into steps, profiles and metrics."""
        keys = self.metrics.columns[rows["metric"].to_numpy(int)]
        return rows.assign(**{name: keys.get_level_values(name) for name in METRIC_KEY})

    def rates(self, columns: np.ndarray | slice = slice(None)) -> Rates:
        """For these columns of `metrics`."""
        return Rates(self.like_rates_hz.to_numpy(float), self.is_rate_dependent[columns])
