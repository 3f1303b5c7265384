"""Reads cases' features from the marts, the same way for training and for scoring."""

from dataclasses import dataclass

import numpy as np
from duckdb import DuckDBPyConnection

from opihouse.api import sql_name
from opihouse.model_runs import Row
from opihouse_ml.skill.cohort import Feature
from opihouse_ml.skill.scope import Scope

KINEMATICS = "fct_kinematic_features"
OPIS = "fct_step_opis"
NOT_FEATURES = ("case_id", "step", "start_s", "stop_s", "profile", "observed_fraction")
MAX_MISSING = 0.5


@dataclass(frozen=True)
class Cases:
    """One row per case. A left-hander's hands are exchanged, so that `right` is always the dominant one."""

    case_ids: np.ndarray
    surgeons: np.ndarray
    hands: np.ndarray
    values: np.ndarray

    @property
    def is_left_handed(self) -> np.ndarray:
        return self.hands == "left"

    def has_enough(self, columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.isnan(self.values[:, columns]).mean(axis=1) <= MAX_MISSING

    def take(self, rows: np.ndarray | slice, columns: np.ndarray | slice = slice(None)) -> "Cases":
        return Cases(
            self.case_ids[rows], self.surgeons[rows], self.hands[rows], self.values[rows][:, columns]
        )


def available_features(warehouse: DuckDBPyConnection, steps: tuple[str, ...], opis: bool) -> list[Feature]:
    columns = warehouse.execute(f"from {KINEMATICS} limit 0").description
    metrics = [(KINEMATICS, name) for name, *_ in columns if name not in NOT_FEATURES]
    if opis:
        # A step's duration is among the kinematic features already.
        names = warehouse.execute(f"select distinct opi from {OPIS} where opi != 'duration_s' order by opi")
        metrics += [(OPIS, name) for (name,) in names.fetchall()]
    return [Feature(source, step, metric) for step in steps for source, metric in metrics]


def read_cases(warehouse: DuckDBPyConnection, scope: Scope, features: list[Feature]) -> Cases:
    """Every case of the procedure. A repeated step's kinematic features are the mean of its instances."""
    query = "select case_id, surgeon_id, dominant_hand from dim_cases where procedure is not distinct from ?"
    case_ids, surgeons, hands = (
        np.array(warehouse.execute(f"{query} order by 1", [scope.procedure]).fetchall(), object)
        .reshape(-1, 3)
        .T
    )
    metrics = sorted(
        {side(f, swap).metric for f in features for swap in (False, True) if f.source == KINEMATICS}
    )
    means = ", ".join(
        f"avg({sql_name(metric)} order by start_s, stop_s) as {sql_name(metric)}" for metric in metrics
    )
    queries = [f"select '{OPIS}', step, opi, case_id, expected_value from {OPIS} where step in $steps"]
    queries *= any(feature.source == OPIS for feature in features)
    parameters: dict[str, object] = {"steps": list(scope.steps)}
    if metrics:
        parameters["profile"] = scope.profile
        queries.append(f"""
            select '{KINEMATICS}', step, metric, case_id, value
            from (
                select case_id, step, {means} from {KINEMATICS}
                where profile = $profile and step in $steps group by all
            )
            unpivot (value for metric in (columns(* exclude (case_id, step))))
        """)
    found = {row[:4]: row[4] for row in warehouse.execute(" union all ".join(queries), parameters).fetchall()}
    sides = {swap: [side(feature, swap) for feature in features] for swap in (False, True)}
    values = [
        [found.get((*feature, case_id)) for feature in sides[hand == "left"]]
        for case_id, hand in zip(case_ids, hands, strict=True)
    ]
    return Cases(case_ids, surgeons, hands, np.array(values, float).reshape(-1, len(features)))


def side(feature: Feature, swap: bool) -> Feature:
    """The other hand's feature, if `swap`."""
    hand, _, rest = feature.metric.partition("_")
    if not swap or feature.source != KINEMATICS or hand not in ("left", "right"):
        return feature
    return feature._replace(metric=f"{'right' if hand == 'left' else 'left'}_{rest}")


def input_rows(cases: Cases, scope: Scope, features: list[Feature]) -> list[Row]:
    """What was read, named as in the marts, for `inputs`."""
    rows: list[Row] = []
    for case_id, surgeon, hand, values in zip(
        cases.case_ids, cases.surgeons, cases.hands, cases.values, strict=True
    ):
        facts = {"surgeon_id": surgeon, "dominant_hand": hand, "procedure": scope.procedure}
        rows += [
            {"case_id": case_id, "source": "dim_cases", "name": name, "text": text}
            for name, text in facts.items()
        ]
        for feature, value in zip(features, values.tolist(), strict=True):
            source, step, name = side(feature, hand == "left")
            profile = scope.profile if source == KINEMATICS else None
            rows.append(
                {
                    "case_id": case_id,
                    "source": source,
                    "step": step,
                    "profile": profile,
                    "name": name,
                    "number": value,
                }
            )
    return rows
