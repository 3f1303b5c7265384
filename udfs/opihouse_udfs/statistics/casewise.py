"""The tests of Ueki et al., which treat every case as independent. A sample is one group's rows."""

from typing import Any

import numpy as np
import scipy

from opihouse_udfs.statistics.permutation import PERMUTATIONS, SEED

# SciPy's Mann-Whitney test is exact where a sample is no larger than this and nothing is tied.
EXACT_SAMPLE = 8
# Cochran's rule: chi-square needs this many expected cases in every cell.
MIN_EXPECTED_CASES = 5
MOST_TABLES = 100_000


def rank_test(samples: list[np.ndarray]) -> dict[str, Any]:
    """Mann-Whitney's U for two groups, and Kruskal-Wallis's H for more."""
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


def event_test(samples: list[np.ndarray]) -> dict[str, Any]:
    """For values of 0 or 1: chi-square where it is valid, else Fisher's test.

    Two groups get Yates's correction, which errs on the side of a large p-value, and their odds ratio.
    """
    sizes = np.array([len(sample) for sample in samples])
    found = []
    for events in np.array([sample.sum(axis=0) for sample in samples], int).T:
        table, is_pair = np.column_stack([events, sizes - events]), len(samples) == 2
        if sizes.min() * table.sum(axis=0).min() >= MIN_EXPECTED_CASES * sizes.sum():
            test, p_value = "yates" if is_pair else "chi_square", scipy.stats.chi2_contingency(table).pvalue
        else:
            test = "fisher"
            p_value = scipy.stats.fisher_exact(table).pvalue if is_pair else _freeman_halton(events, sizes)
        against = table[0, 1] * table[1, 0]
        found.append((test, table[0, 0] * table[1, 1] / against if is_pair and against else np.nan, p_value))
    names = ("casewise_test", "casewise_statistic", "casewise_p_value")
    return dict(zip(names, map(list, zip(*found, strict=True)), strict=True))


def _freeman_halton(events: np.ndarray, sizes: np.ndarray) -> float:
    """Fisher's test for more than two groups: the chance of a table that is no likelier than this one.

    SciPy's only ever draws tables, and fails on those with fewer cases than cells.
    """

    def log_ways(chosen: Any, among: Any) -> np.ndarray:
        return np.asarray(-np.log1p(among) - scipy.special.betaln(chosen + 1, among - chosen + 1))

    total, observed = events.sum(), log_ways(events, sizes).sum()
    limit, all_ways = observed + 1e-7, log_ways(total, sizes.sum())
    placed, ways = np.zeros(1, int), np.zeros(1)
    for size, later in zip(sizes, sizes.sum() - sizes.cumsum(), strict=True):
        choices = np.arange(min(size, total) + 1)
        if len(placed) * len(choices) > MOST_TABLES:
            drawn = np.random.default_rng(SEED).multivariate_hypergeometric(sizes, total, PERMUTATIONS)
            as_rare = (log_ways(drawn, sizes).sum(axis=1) <= limit).sum()
            return float(max((as_rare + 1) / (PERMUTATIONS + 1), np.exp(observed - all_ways)))
        placed, ways = np.add.outer(placed, choices), np.add.outer(ways, log_ways(choices, size))
        possible = (placed <= total) & (placed + later >= total)
        placed, ways = placed[possible], ways[possible]
    return float(min(np.exp(ways[ways <= limit] - all_ways).sum(), 1))
