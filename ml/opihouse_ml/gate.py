"""What may not be learnt from or scored: held values, and features that would show a recording's rate."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection

from opihouse_ml.phrases import first_few
from opihouse_udfs.statistics.rates import are_alike

# Where this share of the cases has one rate, it costs less to lose the others than the features.
USUAL_RATE_SHARE = 0.8


class Hold(NamedTuple):
    case_id: str
    step: str | None
    metrics: list[str] | None
    reason: str

    def covers(self, step: str, metrics: Collection[str] = ()) -> bool:
        """Whether it holds any of these metrics in that step, or the step altogether."""
        return self.step in (None, step) and (self.metrics is None or any(m in metrics for m in self.metrics))


def read_holds(warehouse: DuckDBPyConnection) -> list[Hold]:
    query = "select case_id, step, metrics, reason from fct_holds order by all"
    return [Hold(*row) for row in warehouse.execute(query).fetchall()]


def held_note(case_ids: Iterable[str], what: str = "cases") -> list[str]:
    held = sorted(set(case_ids))
    return [f"Left out {what} that are held (fct_holds says why): {first_few(held, 20)}."] * bool(held)


def held_refusal(reason: str) -> str:
    return f"It is held (fct_holds has the remedy). {reason.removesuffix('.')}."


class LikeRates(NamedTuple):
    """What to train on, so that no feature differs between cases because their rates do."""

    rows: np.ndarray
    columns: np.ndarray
    notes: list[str]


def choose_like_rates(rates_hz: np.ndarray, case_ids: np.ndarray, names: list[str]) -> LikeRates:
    """`rates_hz` is (cases, features), and NaN where a value is missing or does not depend on the rate."""
    rows, columns = (np.full(size, True) for size in rates_hz.shape)
    of_case = np.fmax.reduce(rates_hz, axis=1, initial=np.nan)
    found, counts = np.unique(of_case[~np.isnan(of_case)], return_counts=True)
    if len(found) <= 1:
        return LikeRates(rows, columns, [])
    usual_hz = float(found[counts.argmax()])
    if counts.max() >= USUAL_RATE_SHARE * counts.sum():
        rows = np.isnan(of_case) | (of_case == usual_hz)
        note = f"Left out cases that were not recorded at about {usual_hz:g} Hz, as the others were"
        return LikeRates(rows, columns, [f"{note}: {first_few(case_ids[~rows].tolist())}."])
    columns = np.isnan(rates_hz).all(axis=0)
    listed = " and ".join(f"{rate_hz:g}" for rate_hz in found)
    note = f"The cases were recorded at {listed} Hz, so features that depend on the rate are left out"
    return LikeRates(rows, columns, [f"{note}: {first_few(np.array(names)[~columns].tolist())}."])


def rate_refusal(case_rates_hz: np.ndarray, trained_rates_hz: np.ndarray) -> str | None:
    """Why a model that learnt from these rates cannot score a case. NaN stands for a rate-free value."""
    own, trained = (np.unique(rates[~np.isnan(rates)]) for rates in (case_rates_hz, trained_rates_hz))
    if not len(own) or not len(trained) or are_alike(own[0], trained).any():
        return None
    return (
        f"It was recorded at {own[0]:g} Hz and the training cases at {trained[0]:g} Hz, "
        "and the model's features depend on the rate."
    )
