"""Reads cases' features from the marts, the same way for training and for scoring."""

from dataclasses import dataclass

import numpy as np
from duckdb import DuckDBPyConnection

from opihouse.errors import OpihouseError
from opihouse.model_runs import Row
from opihouse_ml.gate import read_holds
from opihouse_ml.skill.cohort import Feature
from opihouse_ml.skill.scope import Scope
from opihouse_udfs.statistics.hands import other_side

SOURCE = "fct_case_metrics"
OPI_PROFILE = "as_recorded"
MAX_MISSING = 0.5


@dataclass(frozen=True)
class Cases:
    """One row per case. A left-hander's hands are exchanged, so that `right` is always the dominant one."""

    case_ids: np.ndarray
    surgeons: np.ndarray
    hands: np.ndarray
    values: np.ndarray
    rates_hz: np.ndarray  # Of each value that depends on the recording's rate, and otherwise NaN.
    holds: np.ndarray  # Why each value is held, or None.

    @property
    def is_held(self) -> np.ndarray:
        return np.asarray(self.holds.astype(bool).any(axis=1))

    @property
    def is_left_handed(self) -> np.ndarray:
        return self.hands == "left"

    def has_enough(self, columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.isnan(self.values[:, columns]).mean(axis=1) < MAX_MISSING

    def take(self, rows: np.ndarray | slice, columns: np.ndarray | slice = slice(None)) -> "Cases":
        by_feature = (each[rows][:, columns] for each in (self.values, self.rates_hz, self.holds))
        return Cases(self.case_ids[rows], self.surgeons[rows], self.hands[rows], *by_feature)


def available_features(warehouse: DuckDBPyConnection, scope: Scope, opis: bool) -> list[Feature]:
    """Those that some case has. Duration is a kinematic feature, so it is not repeated as an OPI."""
    query = f"""
        select distinct profile, step, metric from {SOURCE}
        where procedure is not distinct from ? and step in ?
            and (profile = ? or (? and profile = ? and metric != 'duration_s'))
        order by all
    """
    parameters = [scope.procedure, list(scope.steps), scope.profile, opis, OPI_PROFILE]
    features = [Feature(*row) for row in warehouse.execute(query, parameters).fetchall()]
    if opis and all(feature.profile != OPI_PROFILE for feature in features):
        raise OpihouseError(f"No case has OPIs in {scope}. Leave out --opis.")
    return features


def read_cases(warehouse: DuckDBPyConnection, scope: Scope, features: list[Feature]) -> Cases:
    """Every case of the procedure, with NaN for what it lacks and for what is held."""
    holds = read_holds(warehouse)
    query = "select case_id, surgeon_id, dominant_hand from dim_cases where procedure is not distinct from ?"
    rows = sorted(warehouse.execute(query, [scope.procedure]).fetchall())
    case_ids, surgeons, hands = np.array(rows, object).reshape(-1, 3).T
    query = f"""
        select profile, step, metric, case_id, value, like_rate_hz from {SOURCE}
        where profile in ? and step in ?
    """
    metrics = warehouse.execute(query, [[scope.profile, OPI_PROFILE], list(scope.steps)]).fetchall()
    found = {row[:4]: row[4:] for row in metrics}
    sides = {swap: [side(feature, swap) for feature in features] for swap in (False, True)}
    wanted = {case_id: sides[hand == "left"] for case_id, hand in zip(case_ids, hands, strict=True)}
    cells = [
        found.get((*feature, case_id), (None, None)) for case_id in wanted for feature in wanted[case_id]
    ]
    values, rates_hz = np.array(cells, float).T.reshape(2, len(case_ids), len(features))
    reasons, row_of = np.full(values.shape, None), {case_id: row for row, case_id in enumerate(case_ids)}
    for hold in holds:
        for column, feature in enumerate(wanted.get(hold.case_id, ())):
            if hold.covers(feature.step, [feature.metric]):
                reasons[row_of[hold.case_id], column] = hold.reason
    return Cases(case_ids, surgeons, hands, values, rates_hz, reasons)


def side(feature: Feature, swap: bool) -> Feature:
    """The other hand's feature, if `swap`."""
    return feature._replace(metric=other_side(feature.metric)) if swap else feature


def input_rows(cases: Cases, scope: Scope, features: list[Feature]) -> list[Row]:
    """What was read, named as in the marts, for `inputs`."""
    rows: list[Row] = []
    for row, case_id in enumerate(cases.case_ids):
        hand = cases.hands[row]
        facts = {"surgeon_id": cases.surgeons[row], "dominant_hand": hand, "procedure": scope.procedure}
        for name, text in facts.items():
            rows.append({"case_id": case_id, "source": "dim_cases", "name": name, "text": text})
        for feature, value in zip(features, cases.values[row].tolist(), strict=True):
            profile, step, name = side(feature, hand == "left")
            place = {"case_id": case_id, "source": SOURCE, "step": step, "profile": profile}
            rows.append(place | {"name": name, "number": value})
    return rows
