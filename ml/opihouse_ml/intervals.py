"""95% intervals that resample surgeons, since one surgeon's cases are not independent."""

from collections.abc import Callable

import numpy as np
from scipy import special

RESAMPLES = 2000


def surgeon_draws(surgeon_count: int, seed: int, resamples: int = RESAMPLES) -> np.ndarray:
    """How often each resample (row) drew each surgeon (column)."""
    chances = np.full(surgeon_count, 1 / surgeon_count)
    return np.random.default_rng(seed).multinomial(surgeon_count, chances, size=resamples).astype(float)


def expanded_percentiles(estimates: np.ndarray, surgeon_count: int) -> tuple[float, float]:
    """Bootstrap percentiles, moved outward as a t interval is, or NaN where most resamples had no score.

    The plain 2.5% and 97.5% points are too narrow with a dozen surgeons.
    """
    defined = estimates[np.isfinite(estimates)]
    if surgeon_count < 3 or len(defined) < len(estimates) / 2:
        return np.nan, np.nan
    reach = special.stdtrit(surgeon_count - 1, 0.975) * np.sqrt(surgeon_count / (surgeon_count - 1))
    low, high = np.quantile(defined, special.ndtr([-reach, reach]))
    return float(low), float(high)


def surgeon_interval(
    statistic: Callable[[np.ndarray], float], surgeons: np.ndarray, seed: int, resamples: int = RESAMPLES
) -> tuple[float, float]:
    """The interval of `statistic(row_numbers)`, which returns NaN where it is undefined."""
    names, codes = np.unique(surgeons, return_inverse=True)
    rows = np.arange(len(surgeons))
    draws = surgeon_draws(len(names), seed, resamples).astype(int)
    estimates = np.array([statistic(np.repeat(rows, drawn[codes])) for drawn in draws], dtype=float)
    return expanded_percentiles(estimates, len(names))
