"""Picks cohorts of cases by their columns, and compares two."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from opihouse_app.queries import catalogue
from opihouse_app.warehouse import Row, Warehouse
from opihouse_udfs.statistics.comparison import compare_like_recordings
from opihouse_udfs.statistics.expertise import is_reference
from opihouse_udfs.statistics.rates import Rates, group_rates
from opihouse_udfs.statistics.summaries import describe_groups
from opihouse_udfs.statistics.variables import as_labels, group_order

# A column with more values than this is free text or an identifier.
MOST_LEVELS = 200
NOT_STATED = "not stated"


class Attributes(NamedTuple):
    """The columns that can define a cohort, indexed by case. A cohort is drawn from the cases in `labels`."""

    labels: pd.DataFrame
    measures: pd.DataFrame


@dataclass(frozen=True)
class CaseFilter:
    """A case belongs if it has one of the `levels` of each column there, and lies in all of the `ranges`."""

    levels: tuple[tuple[str, str], ...] = ()
    ranges: tuple[tuple[str, Any, Any], ...] = ()

    @property
    def columns(self) -> frozenset[str]:
        """Those that it reads, by their names in their own tables."""
        return frozenset(condition[0].rpartition(".")[2] for condition in (*self.levels, *self.ranges))

    def holds(self, cases: Attributes) -> pd.Series:
        inside = pd.Series(True, cases.labels.index)
        for column in {column for column, _ in self.levels}:
            inside &= cases.labels[column].isin([level for name, level in self.levels if name == column])
        for column, low, high in self.ranges:
            inside &= (
                cases.measures[column].dropna().between(low, high).reindex(inside.index, fill_value=False)
            )
        return inside


class Comparison(NamedTuple):
    cases: pd.DataFrame  # surgeon_id, procedure and cohort (A or B)
    values: pd.DataFrame  # those used, apart from `cases` since a user's metric may have any name
    results: list[Row]  # a row per metric, the largest effect first

    def cases_with(self, **metrics: str) -> list[Row]:
        """The cases that have all of these metrics, each under its keyword, by cohort and surgeon."""
        cases = self.cases.assign(**{key: self.values[name] for key, name in metrics.items()})
        cases = cases.dropna(subset=list(metrics)).reset_index()
        return _as_rows(cases.sort_values(["cohort", "surgeon_id", "case_id"]))


@lru_cache(maxsize=1)
def attributes(warehouse: Warehouse) -> Attributes:
    table = warehouse.arrow(r"""
        select cases.* exclude (left_out_reason), columns(surgeons.*) as "surgeon.\0",
            columns(outcomes.*) as "outcome.\0"
        from dim_cases as cases
        left join dim_surgeons as surgeons on cases.surgeon_id = surgeons.surgeon_id
        left join fct_outcomes as outcomes on cases.case_id = outcomes.case_id
    """)
    repeated = ["surgeon.surgeon_id", "surgeon.expertise", "surgeon.dominant_hand", "outcome.case_id"]
    frame = table.drop_columns(repeated).to_pandas(types_mapper={pa.bool_(): pd.BooleanDtype()}.get)
    frame = frame.set_index("case_id")
    labels, measures = {}, {}
    for name, column in frame.items():
        kind, levels = table.schema.field(name).type, column.nunique()
        if pa.types.is_date(kind) or (pd.api.types.is_numeric_dtype(column) and levels > 2):
            measures[name] = column
        elif levels <= MOST_LEVELS or name in ("surgeon_id", "expertise", "procedure"):
            labels[name] = as_labels(column).where(column.notna(), NOT_STATED)
    return Attributes(pd.DataFrame(labels, frame.index), pd.DataFrame(measures, frame.index))


def cases_of_step(warehouse: Warehouse, procedure: str | None, step: str, profile: str) -> dict[str, bool]:
    """Whether each case has this profile, for those that have it or any features or OPIs in the step."""
    query = """
        select case_id, bool_or(profile = $3) as has_profile from fct_case_metrics_wide
        where ($1 = $4 or procedure is not distinct from $1) and step = $2
            and (profile = $3 or profile not in $5)
        group by case_id
        order by case_id
    """
    rows = warehouse.rows(
        query, procedure, step, profile, catalogue.ANY_PROCEDURE, (*catalogue.OTHER_PROFILES,)
    )
    return {row["case_id"]: row["has_profile"] for row in rows}


def opening_split(
    warehouse: Warehouse, labels: pd.DataFrame
) -> tuple[str, Sequence[str], Sequence[str]] | None:
    """A column and two sets of its levels: the reference group against the rest, else the best split."""
    reference = catalogue.settings(warehouse)["statistics"]["reference_groups"]
    for column in dict.fromkeys(["expertise", *labels.columns.drop("surgeon_id"), "surgeon_id"]):
        stated = labels[column][labels[column] != NOT_STATED]
        levels = group_order(stated, reference)
        first = [level for level in levels if is_reference(level, reference)]
        if column == "expertise" and 0 < len(first) < len(levels):
            return column, first, levels[len(first) :]
        if len(levels) > 1 and (len(levels) < len(stated) or column in ("expertise", "surgeon_id")):
            commonest = stated.value_counts().index[:2]
            a, b = (level for level in levels if level in commonest)
            return column, [a], [b]
    return None


@lru_cache(maxsize=32)
def compare(
    warehouse: Warehouse,
    step: str,
    profile: str,
    a: frozenset[str],
    b: frozenset[str],
    chosen_by: frozenset[str] = frozenset(),
) -> Comparison:
    """Compare two sets of cases. A case in both counts in neither, unless one set is a part of the other.

    A metric that is one of the columns that they were `chosen_by` differs by design, and is left out.
    """
    a, b = a if a < b else a - b, b if b < a else b - a
    query = "from fct_case_metrics_wide where step = ? and profile = ? order by case_id"
    everyone = warehouse.arrow(query, step, profile).to_pandas().set_index("case_id")
    members = everyone[everyone.index.isin(list(a | b))]
    metrics = catalogue.metrics(warehouse)
    names = [name for name in members if name in metrics and metrics[name]["derived_from"] not in chosen_by]
    values = members[names].dropna(axis=1, how="all")
    cohort = pd.Series(np.where(members.index.isin(list(a)), "A", "B"), members.index)
    cases = members[["surgeon_id", "procedure"]].assign(cohort=cohort)
    if cohort.nunique() < 2 or values.empty:
        return Comparison(cases, values, [])
    is_dependent = [profile in metrics[name]["rate_dependent_in"] for name in values]
    rates = Rates(_like_rates_hz(warehouse, cases["procedure"]), np.array(is_dependent))
    rows, used = compare_like_recordings(values, cohort, cases["surgeon_id"], rates, first=("A",))
    results = _as_rows(rows)
    summaries = describe_groups(used, cohort, cases["surgeon_id"])
    described = {(row["metric"], row["group_label"]): row for row in _as_rows(summaries)}
    for row, letter in product(results, "AB"):
        summary = described.get((row["metric"], letter), {})
        row |= {
            f"{letter.lower()}_{name}": summary.get(name)
            for name in summaries
            if name not in ("metric", "group_label")
        }
    results.sort(key=lambda row: (row["effect_size"] is None, -abs(row["effect_size"] or 0)))
    return Comparison(cases, used, catalogue.labelled(warehouse, results))


def _like_rates_hz(warehouse: Warehouse, procedures: pd.Series) -> np.ndarray:
    """For the cases in the index. Where they mix procedures, the procedures' rates are grouped in turn."""
    recordings = warehouse.arrow("select case_id, like_rate_hz from fct_recordings").to_pandas()
    rates_hz = recordings.set_index("case_id")["like_rate_hz"].reindex(procedures.index).to_numpy(float)
    return group_rates(rates_hz) if procedures.nunique(dropna=False) > 1 else rates_hz


def _as_rows(frame: pd.DataFrame) -> list[Row]:
    """With None for NaN, like the warehouse's own rows."""
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1).to_pylist()
