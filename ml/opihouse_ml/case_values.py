"""Reads cases' metrics from the marts, the same way for training and for scoring."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from opihouse_ml.gate import held_refusal, rate_refusal, read_holds
from opihouse_ml.phrases import first_few
from opihouse_ml.run_inputs import InputKey

MAX_MISSING = 0.5
BY_DOMINANCE = {"right": "dominant", "left": "nondominant"}


class Feature(NamedTuple):
    profile: str
    step: str
    metric: str


@dataclass(frozen=True)
class CaseValues:
    """One row per case. A left-hander's hands are exchanged, so that `right` is always the dominant one."""

    case_ids: np.ndarray
    surgeons: np.ndarray
    hands: np.ndarray
    features: list[Feature]
    other_hand: dict[str, str]  # Of each metric that is one hand's or one instrument's.
    values: np.ndarray
    rates_hz: np.ndarray  # Of each value that depends on the recording's rate, and otherwise NaN.
    holds: np.ndarray  # Why each value is held, or None.

    @property
    def is_held(self) -> np.ndarray:
        return np.asarray(self.holds.astype(bool).any(axis=1))

    @property
    def is_left_handed(self) -> np.ndarray:
        return self.hands == "left"

    @property
    def rate_hz(self) -> float | None:
        """The rate of these recordings, if any value depends on it."""
        return None if np.isnan(self.rates_hz).all() else float(np.nanmax(self.rates_hz))

    def has_enough(self) -> np.ndarray:
        return np.isnan(self.values).mean(axis=1) < MAX_MISSING

    def take(self, rows: np.ndarray | slice, columns: np.ndarray | slice = slice(None)) -> "CaseValues":
        features = [self.features[at] for at in np.arange(len(self.features))[columns]]
        by_case = {name: getattr(self, name)[rows] for name in ("case_ids", "surgeons", "hands")}
        cells = {name: getattr(self, name)[rows][:, columns] for name in ("values", "rates_hz", "holds")}
        return replace(self, features=features, **by_case, **cells)

    def names(self, by_dominant_hand: bool) -> list[str]:
        """The features as they are shown."""
        several_steps, names = len({feature.step for feature in self.features}) > 1, []
        for _, step, name in self.features:
            if by_dominant_hand and name in self.other_hand:
                side = name.removeprefix("tool_").partition("_")[0]
                name = name.replace(side, BY_DOMINANCE[side], 1)
            names.append(f"{step}: {name}" if several_steps else name)
        return names

    def refusals(self, learnt_hz: float | None, trained: Collection[str]) -> dict[str, str]:
        """Why a model may not score a case: a value is held, or depends on a rate that it has not learnt."""
        # A model that states no rate either needs none, or has that of its training cases.
        learnt = np.array(learnt_hz or self.rates_hz[np.isin(self.case_ids, list(trained))])
        found = {}
        for case_id, holds, rates_hz in zip(self.case_ids, self.holds, self.rates_hz, strict=True):
            reason = next(filter(None, holds), None)
            if refusal := held_refusal(reason) if reason else rate_refusal(rates_hz, learnt):
                found[case_id] = refusal
        return found

    def hand_notes(self) -> Iterator[str]:
        if self.is_left_handed.any():
            yield "Features are arranged by dominant hand, since some surgeons are left-handed."
            if unstated := sorted(set(self.surgeons[~self.hands.astype(bool)])):
                yield f"Taken as right-handed, with no dominant_hand stated: {first_few(unstated)}."

    def input_keys(self) -> Iterator[InputKey]:
        for case_id, hand in zip(self.case_ids, self.hands, strict=True):
            yield InputKey(case_id, "dim_cases", "dominant_hand")
            for profile, step, metric in _as_stored(self.features, hand, self.other_hand):
                yield InputKey(case_id, "fct_case_metrics", metric, step, profile)


def read_case_values(
    warehouse: DuckDBPyConnection, case_ids: Sequence[str], features: list[Feature], by_hand: bool = True
) -> CaseValues:
    """In order of case id, with NaN for what a case lacks and for what is held."""
    query = "select case_id, surgeon_id, if(?, dominant_hand, null) from dim_cases where case_id in ?"
    cases = sorted(warehouse.execute(query, [by_hand, list(case_ids)]).fetchall())
    query = """
        select case_id, profile, step, metric, value, like_rate_hz from fct_case_metrics
        where profile in ? and step in ?
    """
    profiles, steps = list({each.profile for each in features}), list({each.step for each in features})
    found = {row[:4]: row[4:] for row in warehouse.execute(query, [profiles, steps]).fetchall()}
    holds, other_hand = read_holds(warehouse), read_other_hands(warehouse)
    own_metrics = set(warehouse.execute("select name from dim_metrics where kind = 'own'").df()["name"])
    values, rates_hz = np.full((2, len(cases), len(features)), np.nan)
    reasons = np.full(values.shape, None)
    for row, (case_id, _, hand) in enumerate(cases):
        its_holds = [hold for hold in holds if hold.case_id == case_id]
        for column, feature in enumerate(_as_stored(features, hand, other_hand)):
            values[row, column], rates_hz[row, column] = found.get((case_id, *feature), (None, None))
            # What a study's own metric is made from is unknown, so any hold may be why it is missing.
            is_withheld = feature.metric in own_metrics and np.isnan(values[row, column])
            for hold in its_holds:
                if is_withheld or hold.covers(feature.step, [feature.metric]):
                    reasons[row, column] = hold.reason
    ids, surgeons, hands = np.array(cases, object).reshape(-1, 3).T
    return CaseValues(ids, surgeons, hands, features, other_hand, values, rates_hz, reasons)


def read_other_hands(warehouse: DuckDBPyConnection) -> dict[str, str]:
    pairs = warehouse.execute(
        "select name, other_hand from dim_metrics where other_hand is not null"
    ).fetchall()
    return dict(pairs) | {other: name for name, other in pairs}


def _as_stored(features: list[Feature], hand: str | None, other_hand: dict[str, str]) -> list[Feature]:
    if hand != "left":
        return features
    return [each._replace(metric=other_hand.get(each.metric, each.metric)) for each in features]
