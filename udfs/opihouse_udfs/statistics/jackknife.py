"""Standard errors from leaving out one surgeon at a time, and the t distribution that suits them."""

import functools
from typing import NamedTuple

import numpy as np
import scipy

from opihouse_udfs.statistics.columns import ALPHA, sum_by, t_margin

# The share of variance that is taken for personal style when a cohort's degrees of freedom are worked out.
WORKING_STYLE_SHARE = 0.1
ANGLES = (np.arange(32) + 0.5) * np.pi / 64


class Jackknife(NamedTuple):
    """The jackknife over surgeons, calibrated to how the cases are shared among them.

    A plain jackknife overstates the error where one surgeon has many of a group's cases, and its degrees of
    freedom are then far fewer than the surgeons. As in Bell and McCaffrey (2002), both are worked out for
    normal values of equal variance. The interval is exact for those, and a little narrow where the smaller
    group varies more.
    """

    inflation: float
    freedom: float

    @classmethod
    def of(cls, surgeons: np.ndarray, in_first_group: np.ndarray | None = None) -> "Jackknife":
        """For a mean over these surgeons' cases, or for the difference between two groups of them."""
        sides = [np.ones(len(surgeons))] if in_first_group is None else [in_first_group, ~in_first_group]
        sizes = sum_by(surgeons, np.column_stack(sides).astype(float))
        return cls(*_calibrate(tuple(sorted(map(tuple, sizes.tolist())))))

    def error(
        self, estimate: np.ndarray | float, replicates: np.ndarray, casewise_error: np.ndarray | float = 0
    ) -> np.ndarray:
        """From the estimates that each leave one surgeon out, stacked along the first axis.

        A few surgeons can agree by chance, as when none has had a rare event. So the error is at least that
        which makes the 95% interval as wide as the 80% interval of independent cases with `casewise_error`.
        """
        least = casewise_error * scipy.special.ndtri(0.9) / t_margin(1, self.freedom)
        return np.asarray(
            np.maximum(np.sqrt(((replicates - estimate) ** 2).sum(axis=0) / self.inflation), least)
        )

    def margin(self, error: np.ndarray) -> np.ndarray:
        """Half the width of the 95% interval."""
        return t_margin(error, self.freedom)


@functools.lru_cache(maxsize=1024)
def _calibrate(cases_by_surgeon: tuple[tuple[float, ...], ...]) -> tuple[float, float]:
    """From each surgeon's cases in one or two groups. NaN where a group has only one surgeon."""
    sizes = np.array(cases_by_surgeon).T
    if (sizes > 0).sum(axis=1).min() < 2:
        return np.nan, np.nan
    shares = sizes / sizes.sum(axis=1, keepdims=True)
    # How the estimate, and its change on leaving out each surgeon, follow the surgeons' means in each group.
    changes = (shares / (1 - shares))[:, :, None] * (np.eye(sizes.shape[1]) - shares[:, None, :])
    weights = np.concatenate([shares[:, None, :], changes], axis=1)
    of_style = weights[0] - weights[1:].sum(axis=0)
    of_noise = np.hstack(weights / np.sqrt(np.maximum(sizes, 1))[:, None, :])
    covariance = (
        WORKING_STYLE_SHARE * of_style @ of_style.T + (1 - WORKING_STYLE_SHARE) * of_noise @ of_noise.T
    )
    spectrum = np.linalg.eigvalsh(covariance[1:, 1:] / covariance[0, 0]).clip(0)
    inflation = float(spectrum.sum())

    def excess_tail(t: float) -> float:
        # Craig's form of the normal tail, averaged over a weighted sum of chi-squares.
        logs = np.log1p(np.outer(spectrum / inflation, (t / np.sin(ANGLES)) ** 2)).sum(axis=0)
        return float(np.exp(-logs / 2).mean() - ALPHA)

    return inflation, float(scipy.special.stdtridf(1 - ALPHA / 2, scipy.optimize.brentq(excess_tail, 1, 20)))
