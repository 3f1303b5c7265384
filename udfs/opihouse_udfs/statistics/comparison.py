"""Compares groups of cases on every metric at once. The marts and the explorer both call this."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from opihouse_udfs.statistics.columns import as_matrix, complete_blocks, encode, varies, with_q_values
from opihouse_udfs.statistics.effects import cohens_d, power
from opihouse_udfs.statistics.permutation import PERMUTATIONS, SEED, Cells, surgeon_p_values

MAX_GROUPS = 50
TOO_MANY_GROUPS = f"There are more than {MAX_GROUPS} groups."
NO_LABELS = "No case has both a group and a value."
ONE_GROUP = "Only one group has values."
CONSTANT = "The values are all the same."
TOO_FEW_SURGEONS = "There are too few known surgeons to conclude anything."
NO_SPREAD = "The values do not vary within the groups, so there is no effect size."
# SciPy's Mann-Whitney test is exact where a sample is no larger than this and nothing is tied.
EXACT_SAMPLE = 8

COUNTS = ("group_count", "cases", "surgeons")
TEXTS = ("group_a", "group_b", "design", "casewise_test", "reason")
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
        The values are 0 or 1, and the case-wise test is Fisher's. `p_value` is never below that one.

    Returns
    -------
    pandas.DataFrame
        A row per metric, with the columns of `fct_group_comparisons`. The q-values treat these metrics as
        one family. Where `p_value` or `effect_size` is NaN, `reason` says why.
    """
    matrix = as_matrix(values)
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
            record(columns[varying], _fisher(samples) if binary else _rank_test(samples))
            record(columns[varying], _by_surgeon(block[:, varying], group, surgeon))
    if binary:
        # Surgeons with a case or two all show a rate of 0 for a rare event, which looks like agreement.
        for name, wider in (
            ("p_value", np.maximum),
            ("effect_ci_low", np.minimum),
            ("effect_ci_high", np.maximum),
        ):
            result[name] = wider(result[name], result[f"casewise_{name}"])
    return with_q_values(pd.DataFrame({"metric": list(values.columns), **result}))


def _by_surgeon(values: np.ndarray, groups: np.ndarray, surgeons: np.ndarray) -> dict[str, Any]:
    a, b = groups.min(), groups.max()
    surgeons_a, surgeons_b = surgeons[groups == a], surgeons[groups == b]
    found: dict[str, Any] = cohens_d(values[groups == a], values[groups == b], surgeons_a, surgeons_b)
    found["casewise_power"] = power(len(surgeons_a), len(surgeons_b))

    cells = Cells.of(values, groups, surgeons)
    found["design"] = cells.design
    found["between_difference"], found["within_difference"] = cells.differences(a, b)
    # Of a skewed metric, the mean of one or two cases is usually below the mean of many, which would pass
    # for an effect wherever a group has few cases per surgeon. Mean ranks do not lean that way.
    ranks, known = np.zeros(values.shape), surgeons >= 0
    if known.any():
        ranks[known] = scipy.stats.rankdata(values[known], axis=0)
    p_values = surgeon_p_values(Cells.of(ranks, groups, surgeons))
    if p_values is None:
        return found | {"reason": TOO_FEW_SURGEONS, "effect_ci_low": np.nan, "effect_ci_high": np.nan}
    return found | {
        "p_value": p_values,
        "power": power(int((cells.groups == a).sum()), int((cells.groups == b).sum())),
        "reason": np.where(np.isnan(found["effect_size"]), np.array(NO_SPREAD, object), np.array(None)),
    }


def _rank_test(samples: list[np.ndarray]) -> dict[str, Any]:
    if len(samples) > 2:
        test, (statistic, p_value) = "kruskal_wallis", scipy.stats.kruskal(*samples, axis=0)
    else:
        test, (a, b) = "mann_whitney", samples
        statistic, p_value = scipy.stats.mannwhitneyu(a, b, axis=0, method="asymptotic")
        if min(len(a), len(b)) <= EXACT_SAMPLE:
            # Left to itself, SciPy would let a tie in one column change the method of all.
            untied = np.diff(np.sort(np.vstack(samples), axis=0), axis=0).all(axis=0)
            if untied.any():
                p_value[untied] = scipy.stats.mannwhitneyu(a[:, untied], b[:, untied], method="exact").pvalue
    return {"casewise_test": test, "casewise_statistic": statistic, "casewise_p_value": p_value}


def _fisher(samples: list[np.ndarray]) -> dict[str, Any]:
    sizes = np.array([len(sample) for sample in samples])
    odds_ratios, p_values = [], []
    for events in np.array([sample.sum(axis=0) for sample in samples], int).T:
        is_pair = len(samples) == 2
        method = (
            None if is_pair else scipy.stats.MonteCarloMethod(PERMUTATIONS, rng=np.random.default_rng(SEED))
        )
        statistic, p_value = scipy.stats.fisher_exact(
            np.column_stack([events, sizes - events]), method=method
        )
        odds_ratios.append(statistic if is_pair and np.isfinite(statistic) else np.nan)
        p_values.append(p_value)
    return {"casewise_test": "fisher", "casewise_statistic": odds_ratios, "casewise_p_value": p_values}
