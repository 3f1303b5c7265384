"""Compares groups of cases on every metric at once. The marts and the explorer both call this."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from opihouse_udfs.statistics.casewise import event_test, rank_test
from opihouse_udfs.statistics.columns import as_tied_matrix, complete_blocks, encode, varies, with_q_values
from opihouse_udfs.statistics.effects import cohens_d, power
from opihouse_udfs.statistics.permutation import Cells, surgeon_p_values
from opihouse_udfs.statistics.rates import Rates, among_like_recordings

MAX_GROUPS = 50
TOO_MANY_GROUPS = f"There are more than {MAX_GROUPS} groups."
NO_LABELS = "No case has both a group and a value."
ONE_GROUP = "Only one group has values."
CONSTANT = "The values are all the same."
TOO_FEW_SURGEONS = "There are too few known surgeons to conclude anything."
NO_SPREAD = "The values do not vary within the groups, so there is no effect size."
ONE_SURGEON_SPREADS = "The effect size rests on one surgeon's cases, so it has no interval."
MOSTLY_TIED = "Half of the cases or more share one value, so the effect size has no interval."
SMALL_PAIR = "The first and last groups have too few surgeons for an interval of their effect size."

NO_INTERVAL = {"effect_ci_low": np.nan, "effect_ci_high": np.nan}
COUNTS = ("group_count", "cases", "surgeons")
TEXTS = ("group_a", "group_b", "higher_group", "design", "casewise_test", "reason")
NUMBERS = (
    *("effect_size", "effect_ci_low", "effect_ci_high", "between_difference", "within_difference"),
    *("p_value", "power", "casewise_statistic", "casewise_p_value"),
    *("casewise_effect_ci_low", "casewise_effect_ci_high", "casewise_power"),
)


def compare_groups(
    values: pd.DataFrame,
    groups: Iterable[Any],
    surgeons: Iterable[Any],
    *,
    first: Sequence[Any] = (),
    binary: bool = False,
) -> pd.DataFrame:
    """Test each column of `values` for a difference between groups.

    Parameters
    ----------
    values
        A row per case and a column per metric.
    groups, surgeons
        Each row's group and surgeon, by position. A case without a group is left out; one without a
        surgeon counts only in the case-wise results.
    first
        Groups to put before the others, which are sorted. Effects are the first group minus the last.
    binary
        The values are 0 or 1, and the case-wise test is chi-square or Fisher's. `p_value` is never below it.

    Returns
    -------
    pandas.DataFrame
        A row per metric, with the columns of `fct_group_comparisons`. The q-values treat these metrics as
        one family. Where `p_value`, `effect_size` or its interval is NaN, `reason` says why. With `binary`
        there is never an interval.
    """
    matrix = as_tied_matrix(values)
    (group_codes, names), (surgeon_codes, _) = encode(groups, first), encode(surgeons)
    width = matrix.shape[1]
    result: dict[str, np.ndarray] = {name: np.zeros(width, int) for name in COUNTS}
    result |= {name: np.full(width, None, object) for name in TEXTS}
    result |= {name: np.full(width, np.nan) for name in NUMBERS}

    def record(columns: np.ndarray, found: dict[str, Any]) -> None:
        for name, value in found.items():
            result[name][columns] = value

    for rows, columns in complete_blocks(np.isfinite(matrix) & (group_codes >= 0)[:, None]):
        block, group, surgeon = matrix[np.ix_(rows, columns)], group_codes[rows], surgeon_codes[rows]
        present = np.unique(group)
        sizes = (len(present), len(block), len(set(surgeon) - {-1}))
        record(columns, dict(zip(COUNTS, sizes, strict=True)))
        if not 2 <= len(present) <= MAX_GROUPS:
            record(columns, {"reason": {0: NO_LABELS, 1: ONE_GROUP}.get(len(present), TOO_MANY_GROUPS)})
            continue
        record(columns, {"group_a": names[present[0]], "group_b": names[present[-1]]})
        varying = varies(block)
        record(columns[~varying], {"reason": CONSTANT})
        if varying.any():
            samples = [block[group == code][:, varying] for code in present]
            record(columns[varying], event_test(samples) if binary else rank_test(samples))
            record(columns[varying], _by_surgeon(block[:, varying], group, surgeon, names))
    if binary:
        # Surgeons with a case or two all show a rate of 0 for a rare event, which looks like agreement.
        result["p_value"] = np.maximum(result["p_value"], result["casewise_p_value"])
        # No yes-or-no variable has an interval, so that needs no reason.
        result["reason"][np.isin(result["reason"].astype(str), [MOSTLY_TIED, SMALL_PAIR])] = None
    return with_q_values(pd.DataFrame({"metric": list(values.columns), **result}))


def compare_like_recordings(
    values: pd.DataFrame, groups: pd.Series, surgeons: pd.Series, rates: Rates, *, first: Sequence[Any] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`compare_groups` for recordings that may differ in rate, and the values that it used."""
    rows = among_like_recordings(
        lambda like: compare_groups(like, groups, surgeons, first=first), values, rates
    )
    return rows, rates.keep(values, rows["like_rate_hz"].to_numpy())


def _by_surgeon(
    values: np.ndarray, groups: np.ndarray, surgeons: np.ndarray, names: list[Any]
) -> dict[str, Any]:
    a, b = groups.min(), groups.max()
    surgeons_a, surgeons_b = surgeons[groups == a], surgeons[groups == b]
    found: dict[str, Any] = cohens_d(values[groups == a], values[groups == b], surgeons_a, surgeons_b)
    in_pair = (groups == a) | (groups == b)
    is_mostly_tied = _is_mostly_tied(values[in_pair])
    for end in ("effect_ci_low", "effect_ci_high", "casewise_effect_ci_low", "casewise_effect_ci_high"):
        found[end] = np.where(is_mostly_tied, np.nan, found[end])
    found["casewise_power"] = power(len(surgeons_a), len(surgeons_b))

    cells = Cells.of(values, groups, surgeons)
    found["design"] = cells.design
    found["between_difference"], found["within_difference"] = cells.differences(a, b)
    # Of a skewed metric, the mean of one or two cases is usually below the mean of many, which would pass
    # for an effect wherever a group has few cases per surgeon. Mean ranks do not lean that way.
    ranks, known = np.zeros(values.shape), surgeons >= 0
    if known.any():
        ranks[known] = scipy.stats.rankdata(values[known], axis=0)
    mean_ranks = Cells.of(ranks, groups, surgeons)
    p_values = surgeon_p_values(mean_ranks)
    if p_values is None:
        return found | {"reason": TOO_FEW_SURGEONS} | NO_INTERVAL
    reason = np.full(values.shape[1], None, object)
    reason[np.isnan(found["effect_ci_low"])] = ONE_SURGEON_SPREADS
    reason[is_mostly_tied] = MOSTLY_TIED
    if not in_pair.all() and not Cells.of(values[in_pair], groups[in_pair], surgeons[in_pair]).are_enough:
        found |= NO_INTERVAL
        reason[:] = SMALL_PAIR
    reason[np.isnan(found["effect_size"])] = NO_SPREAD
    if cells.design == "between_surgeons":
        found["power"] = power(int((cells.groups == a).sum()), int((cells.groups == b).sum()))
    higher = np.array([None, names[a], names[b]], object)[mean_ranks.direction(a, b)]
    return found | {"p_value": p_values, "higher_group": higher, "reason": reason}


def _is_mostly_tied(values: np.ndarray) -> np.ndarray:
    """Whether half of a column or more is one value. No interval of d covers reliably then."""
    ordered, half = np.sort(values, axis=0), (len(values) + 1) // 2
    return np.asarray((ordered[half - 1 :] == ordered[: len(values) - half + 1]).any(axis=0))
