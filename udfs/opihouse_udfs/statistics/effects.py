"""Cohen's d, its intervals, and the power to detect a large one."""

import functools
import math

import numpy as np
import scipy

from opihouse_udfs.statistics.columns import ALPHA, ratio, sum_by, t_margin
from opihouse_udfs.statistics.jackknife import Jackknife

LARGE_EFFECT = 0.8


def cohens_d(
    a: np.ndarray, b: np.ndarray, surgeons_a: np.ndarray, surgeons_b: np.ndarray
) -> dict[str, np.ndarray]:
    """Mean of `a` minus mean of `b` over their pooled SD, for each column, with two 95% intervals.

    The first is a jackknife over surgeons. The case-wise one is Hedges and Olkin's normal approximation,
    which is far too narrow once a surgeon has several cases, and is then NaN.
    """
    values, surgeons = np.vstack([a, b]), np.concatenate([surgeons_a, surgeons_b])
    # Scaled first, so that no square overflows.
    values = ratio(values, np.abs(values).max(axis=0))
    values = (values - values.mean(axis=0)) / np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), 1)
    in_a = np.arange(len(values)) < len(a)
    powers = np.stack([np.ones_like(values), values, values**2], axis=1)
    # Any of the unknown surgeons' cases may belong together, so they are left out together.
    sums_a, sums_b = (sum_by(surgeons, powers * side[:, None, None]) for side in (in_a, ~in_a))
    total_a, total_b = sums_a.sum(axis=0), sums_b.sum(axis=0)
    d = _d_from_sums(total_a, total_b)

    jackknife, casewise_error = Jackknife.of(surgeons, in_a), math.sqrt(1 / len(a) + 1 / len(b))
    replicates = _d_from_sums(total_a - sums_a, total_b - sums_b)
    # On Hedges and Olkin's scale, the error of d no longer grows with d.
    scale = casewise_error * math.sqrt(2 * len(values))
    steady, replicates = np.arcsinh(d / scale), np.arcsinh(replicates / scale)
    margin = jackknife.margin(jackknife.error(steady, replicates, casewise_error / scale))
    casewise = scipy.special.ndtri(1 - ALPHA / 2) * np.sqrt(casewise_error**2 + d**2 / (2 * len(values)))
    if len(set(surgeons) - {-1}) < len(surgeons):
        casewise = np.nan
    return {
        "effect_size": d,
        "effect_ci_low": scale * np.sinh(steady - margin),
        "effect_ci_high": scale * np.sinh(steady + margin),
        "casewise_effect_ci_low": d - casewise,
        "casewise_effect_ci_high": d + casewise,
    }


def _d_from_sums(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Each argument holds a count, a sum and a sum of squares along its last axis but one."""
    (count_a, sum_a, squares_a), (count_b, sum_b, squares_b) = np.moveaxis(a, -2, 0), np.moveaxis(b, -2, 0)
    mean_a, mean_b = ratio(sum_a, count_a), ratio(sum_b, count_b)
    variance = ratio(squares_a - sum_a * mean_a + squares_b - sum_b * mean_b, count_a + count_b - 2)
    # The values are standardised, so anything smaller is rounding error.
    return np.asarray((mean_a - mean_b) / np.sqrt(np.where(variance > 1e-12, variance, np.nan)))


@functools.cache
def power(size_a: int, size_b: int) -> float:
    """Of a two-sided, two-sample t test at 0.05, against d = 0.8.

    >>> round(power(68, 30), 3)
    0.951
    """
    if min(size_a, size_b) < 2:
        return math.nan
    freedom, shift = size_a + size_b - 2, LARGE_EFFECT / math.sqrt(1 / size_a + 1 / size_b)
    critical = float(t_margin(1, freedom))
    # Far out in a tail, SciPy gives NaN for what is zero to double precision.
    above, below = np.nan_to_num(scipy.special.nctdtr(freedom, shift, [critical, -critical]))
    return float(1 - above + below)
