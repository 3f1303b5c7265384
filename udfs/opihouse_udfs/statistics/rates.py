"""Keeps an analysis of a metric that depends on the recording's rate among recordings of like rate."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from opihouse_udfs.statistics.columns import as_matrix, with_q_values

# The faster of two like recordings is at most this many times as fast.
LIKE_RATIO = 1.1


def are_alike(a_hz: np.ndarray | float, b_hz: np.ndarray | float) -> np.ndarray:
    return np.asarray(np.maximum(a_hz, b_hz) <= LIKE_RATIO * np.minimum(a_hz, b_hz))


def group_rates(rates_hz: np.ndarray) -> np.ndarray:
    """For each rate, to three digits, the median of the like ones that it is grouped with. NaN stays NaN.

    Rates are split at their widest gap until each part is alike, so no fixed edge parts 29.97 from 30.

    >>> group_rates(np.array([29.97, 30, 32, 50, 54, 57, np.nan])).tolist()
    [30.0, 30.0, 30.0, 50.0, 54.0, 54.0, nan]
    """
    rounded = np.array([float(f"{rate:.3g}") for rate in rates_hz])
    grouped, parts = rounded.copy(), [np.sort(rounded[~np.isnan(rounded)])]
    while parts and len(part := parts.pop()):
        if are_alike(part[0], part[-1]):
            grouped[np.isin(rounded, part)] = part[(len(part) - 1) // 2]
        else:
            gaps = part[1:] / part[:-1]
            parts += np.split(part, np.flatnonzero(gaps == gaps.max()) + 1)
    return grouped


class Rates(NamedTuple):
    """For a frame of values: each row's `like_rate_hz`, and whether each column depends on it.

    Cases without a robot log have the rate NaN, and are like each other.
    """

    like_hz: np.ndarray
    is_dependent: np.ndarray

    def keep(self, values: pd.DataFrame, rate_hz: np.ndarray | float) -> pd.DataFrame:
        """The values without those that depend on another rate than this one, or than their column's."""
        is_unlike = self.is_dependent & (np.nan_to_num(self.like_hz)[:, None] != np.nan_to_num(rate_hz))
        return pd.DataFrame(np.where(is_unlike, np.nan, as_matrix(values)), values.index, values.columns)


def among_like_recordings(
    analyse: Callable[[pd.DataFrame], pd.DataFrame], values: pd.DataFrame, rates: Rates
) -> pd.DataFrame:
    """The rows of `analyse(values)`, each from recordings of one rate if it involves a dependent metric.

    Of the rates that allow a test, a row takes the one with the most surgeons, whatever the result.
    `like_rate_hz` gives that rate, and `cases_at_other_rates` counts the cases that it leaves out.
    """
    rows, dependent = analyse(values), set(values.columns[rates.is_dependent].tolist())
    names = (rows[side].tolist() for side in ("metric", "target") if side in rows)
    is_dependent = np.array([not dependent.isdisjoint(each) for each in zip(*names, strict=True)], bool)
    found_hz = np.unique(rates.like_hz[np.isfinite(as_matrix(values)[:, rates.is_dependent]).any(axis=1)])
    rows["like_rate_hz"] = np.where(is_dependent, next(iter(found_hz), np.nan), np.nan)
    rows["cases_at_other_rates"] = 0
    if len(found_hz) < 2:
        return rows

    candidates = []
    for rate_hz in found_hz:
        like = rates.keep(values, rate_hz)
        candidates.append(
            analyse(like).assign(like_rate_hz=rate_hz, measured=rows["metric"].map(like.count()))
        )
    by_rate = pd.concat(candidates)
    merits = [by_rate[name] for name in ("measured", "cases", "surgeons")]
    merits += [by_rate[name].notna() for name in ("casewise_p_value", "p_value")]
    best = by_rate.iloc[np.lexsort(merits)].groupby(level=0).tail(1).sort_index().drop(columns="measured")

    best["like_rate_hz"] = best["like_rate_hz"].where(is_dependent)
    best["cases_at_other_rates"] = rows["cases"] - best["cases"]
    is_limited = (best["cases_at_other_rates"] > 0) & best["reason"].notna()
    best.loc[is_limited, "reason"] = [
        f"{only_at(row.like_rate_hz)} {row.reason}" for row in best[is_limited].itertuples()
    ]
    return with_q_values(best)


def only_at(rate_hz: float | None) -> str:
    used = "cases without a robot log" if pd.isna(rate_hz) else f"recordings at {rate_hz:g} Hz"
    return f"This depends on the recording's rate, so only the {used} are used."
