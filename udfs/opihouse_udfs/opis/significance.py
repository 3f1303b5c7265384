"""The significance tests of the Monte Carlo study of boundaries."""

import math

import numpy as np
import scipy

# A spread under this share of the values is rounding error, and so is a smaller value.
NEGLIGIBLE = 1e-9
# A smaller SD, in mm, rad or events a minute, is the far tail of something that no draw comes near.
LEAST_SD = 1e-6
# Percentages that differ by less are equal. They magnify the rounding error of a recording's running totals.
NEGLIGIBLE_PCT = 1e-6
MOST_EXACT_PAIRS = 50

COMPARISON = (
    *(
        f"{method}_{value}"
        for value in ("nominal", "mean", "sd", "p_value")
        for method in ("hard", "expected")
    ),
    "difference_p_value",
    "levene_p_value",
)


def compare_methods(nominal: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """The values of `COMPARISON` by OPI, from hard and expected values.

    `nominal` has the shape (2, OPIs) and `draws` (2, OPIs, draws), with NaN in both methods for an undefined
    draw. A test of draws that do not vary has no p-value.

    The tests are Student's t-tests and Levene's test, as in the paper. They treat the draws as observations,
    so more draws make a smaller difference significant.
    """
    defined = ~np.isnan(draws[0])
    count = defined.sum(axis=1)
    least_sd = np.maximum(LEAST_SD, NEGLIGIBLE * np.abs(nominal).max(axis=0))

    def describe(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mean = values.sum(axis=2, where=defined) / count
        deviations = np.abs(values - mean[..., None])
        return mean, np.sqrt(np.square(deviations).sum(axis=2, where=defined) / (count - 1)), deviations

    def t_test(difference: np.ndarray, sd: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        return np.where(
            sd > least_sd, 2 * scipy.special.stdtr(freedom, -np.abs(difference) / sd * np.sqrt(count)), np.nan
        )

    def two_sample(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        return t_test(mean[0] - mean[1], np.hypot(*sd), 2 * count - 2)

    with np.errstate(divide="ignore", invalid="ignore"):
        mean, sd, deviations = describe(draws)
        # For two groups, Levene's test is the t-test of absolute deviations from the mean.
        between = [two_sample(mean, sd), two_sample(*describe(deviations)[:2])]
        return np.concatenate([nominal, mean, sd, t_test(mean - nominal, sd, count - 1), between])


def wilcoxon_p_value(differences: np.ndarray) -> float | None:
    """The two-sided signed-rank test, without zeros: exact up to 50 pairs, and normal beyond.

    The differences are between percentages. Rounding error gives none a sign, and breaks no tie.
    SciPy's test is exact with ties only up to 13 pairs, and then takes a third of a second.

    >>> wilcoxon_p_value(np.array([1.0, 2, 3, 4, 5, 0]))
    0.0625
    """
    differences = differences[np.abs(differences) > NEGLIGIBLE_PCT]
    if not len(differences):
        return None
    differences = differences[np.abs(differences).argsort()]
    group = (np.diff(np.abs(differences), prepend=np.abs(differences[0])) > NEGLIGIBLE_PCT).cumsum()
    ties = np.bincount(group)
    double_ranks = (2 * ties.cumsum() - ties + 1)[group]
    smaller = min(double_ranks[differences > 0].sum(), double_ranks[differences < 0].sum())
    if len(differences) > MOST_EXACT_PAIRS:
        z = (double_ranks.sum() - 2 * smaller) / np.sqrt(np.square(double_ranks, dtype=float).sum())
        return math.erfc(z / math.sqrt(2))
    chances = np.ones(1)
    for rank in double_ranks:
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return min(1.0, 2 * float(chances[: smaller + 1].sum()))
