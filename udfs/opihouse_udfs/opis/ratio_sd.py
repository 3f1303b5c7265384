"""The SD of a ratio of two totals, over the drawn boundaries that leave it a denominator.

The delta method gives the SD of the ratio's linear approximation. That stands where the denominator can
hardly change. Elsewhere the boundaries are drawn, until the SD is known to about 1%.
"""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from opihouse_udfs.opis.boundary_cells import SHIFT_CHANCES
from opihouse_udfs.opis.draws import drawn_sums, standard_errors
from opihouse_udfs.opis.moments import Moments
from opihouse_udfs.opis.spans import Span, uncertain_boundaries
from opihouse_udfs.opis.tally import Tally

# The corrected delta method stands if the first bounds its error. Its table is taken to be off by the second.
MOST_CORRECTED_ERROR, LEAST_TABLE_ERROR = 0.02, 0.15
# The share of a variance that may be in doubt because the covariance gathers samples into cells.
MOST_BLUR = 0.04
# The covariance takes a movement cell for one moment, which holds for a sigma of this many cells or more.
LEAST_SIGMA_CELLS = 3
MOST_DURATION_ERROR = 0.01

DRAW_COUNTS = (512, 4096, 32768)
# Bounds on the draws in which each instance is widened, and on draws times instances, which set the memory.
LEAST_TURNS, MOST_DRAWN_INSTANCES = 32, 2**20
# These are reckoned as for random draws. A lone instance's lie on a lattice, which errs much less.
MOST_STANDARD_ERROR, MOST_LATTICE_ERROR = 0.01, 0.025
# Draws correct the delta method only if they would give a rough SD by themselves.
MOST_UNAIDED_ERROR, MOST_CORRECTION = 0.1, 2
# Where a denominator can fall to this share of its mean, it takes this many draws to see how far it falls.
SHRUNKEN_SHARE, DRAWS_IF_SHRUNKEN = 0.25, 4096
# As a denominator vanishes, a variance may grow without limit. So there is no SD if a hundredth of the
# variance comes from draws that keep under a tenth of the denominator and lie over twenty SDs out.
VANISHING_SHARE, WILD_SDS, MOST_WILD_VARIANCE = 0.1, 20, 0.01
# A difference of two totals that is under this share of them is rounding error.
ROUNDING_SHARE = 1e-9


class Ratios(NamedTuple):
    """By ratio: its parts as weights on a tally's rows, and the denominator that it must exceed."""

    above: np.ndarray
    below: np.ndarray
    least_denominator: np.ndarray


def ratio_sds(tally: Tally, spans: Sequence[Span], moments: Moments, ratios: Ratios) -> np.ndarray:
    """By ratio, its SD to within 5%, or NaN where it has none or the draws do not settle on one."""
    sigmas_s = [sigma_s for _, sigma_s in uncertain_boundaries(spans)]
    if not sigmas_s:
        return np.zeros(len(ratios.above))
    denominator = ratios.below @ moments.expected
    value = ratios.above @ moments.expected / denominator
    slopes = (ratios.above - value[:, None] * ratios.below) / denominator[:, None]
    linear_variance = _variance(slopes, moments.covariance)
    doubt = _variance(slopes, reduce(np.add, (cells.blur() for cells in moments.cells)))
    doubt += ROUNDING_SHARE * _variance(np.abs(slopes), np.abs(moments.covariance))
    is_exact = doubt <= MOST_BLUR * linear_variance
    is_exact &= min(sigmas_s) >= LEAST_SIGMA_CELLS * max(series.width_s for series in tally.series)
    # An expected duration counts whole samples, so it is not the mean hard one at a sharper boundary.
    spacing_s = tally.series[0].spacing_s
    sharp_count = sum(sigma_s < spacing_s for span in spans for _, sigma_s in span.boundaries)
    is_exact &= sharp_count * spacing_s / 2 <= MOST_DURATION_ERROR * moments.expected[0]

    shares = ratios.below / denominator[:, None]
    variance, error = _corrected(moments, slopes, shares, linear_variance)
    variance[linear_variance == 0] = error[linear_variance == 0] = 0
    is_settled = is_exact & (error <= MOST_CORRECTED_ERROR)
    variance[~is_settled] = np.nan
    if is_settled.all():
        return np.sqrt(variance)

    least_share = np.maximum(ratios.least_denominator / denominator, ROUNDING_SHARE)
    most_error = MOST_LATTICE_ERROR if len(spans) == 1 else MOST_STANDARD_ERROR
    # The fewest draws in which each ratio is tried next; infinite once it is settled.
    needed = np.where(is_settled, np.inf, 0)
    for turns in _turns(len(spans)):
        pending = np.flatnonzero(needed <= turns * len(spans))
        if not len(pending):
            continue
        errors, weights = standard_errors(len(spans), turns)
        terms = np.concatenate([slopes[pending], shares[pending]])
        linear, drawn_shares = np.split(drawn_sums(tally, spans, moments.hard, terms, errors), 2)
        drawn = _Drawn(linear, drawn_shares, least_share[pending], weights)
        found, error = drawn.variance(np.where(is_exact, linear_variance, np.nan)[pending])
        is_constant = found <= (ROUNDING_SHARE * value[pending]) ** 2
        found[is_constant] = error[is_constant] = 0
        is_shrunken = (drawn_shares < SHRUNKEN_SHARE).any(axis=1)
        is_seen = ~is_shrunken | (len(weights) >= DRAWS_IF_SHRUNKEN)
        is_wild = is_seen & ~is_constant & drawn.is_wild()
        is_found = is_seen & ~is_wild & (error <= most_error)
        variance[pending[is_found]] = found[is_found]
        needed[pending] = np.where(is_found | is_wild, np.inf, DRAWS_IF_SHRUNKEN * is_shrunken)
    return np.sqrt(variance)


def _variance(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return np.vecdot(weights @ covariance, weights).clip(0)


def _corrected(
    moments: Moments, slopes: np.ndarray, shares: np.ndarray, linear_variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The variance corrected for one boundary at a time, and the share by which its SD may still err."""
    terms = np.concatenate([slopes, shares])
    linear, change = np.split(np.hstack([cells.shifts(terms) for cells in moments.cells]), 2)
    own = linear / (1 + change).clip(ROUNDING_SHARE)
    tabulated = (linear**2 @ SHIFT_CHANCES).sum(axis=1)
    correction = (own**2 @ SHIFT_CHANCES - (own @ SHIFT_CHANCES) ** 2).sum(axis=1) / tabulated
    # The correction is a sum of gains and losses, each of which may be off as much as the table is.
    gross = (np.abs(own**2 - linear**2) @ SHIFT_CHANCES).sum(axis=1) / tabulated / 2
    table_error = LEAST_TABLE_ERROR + np.abs(np.log(tabulated / linear_variance))
    # Two boundaries that move the denominator together add to the variance of each.
    return linear_variance * correction, gross * table_error + 2 * _variance(shares, moments.covariance)


def _turns(instances: int) -> list[int]:
    """For each round, the draws in which each instance is widened. A crowd gets fewer rounds, or none."""
    most = MOST_DRAWN_INSTANCES // instances**2
    turns = {min(max(-(-count // instances), LEAST_TURNS), most) for count in DRAW_COUNTS}
    return sorted(turns) if most >= LEAST_TURNS else []


class _Drawn:
    """Ratios under weighted draws. All arrays have the shape (ratios, draws)."""

    def __init__(
        self, linear: np.ndarray, shares: np.ndarray, least_share: np.ndarray, weights: np.ndarray
    ) -> None:
        """`linear` is the linear approximation, and `shares` the denominator over its mean."""
        self.linear, self.shares, self.weights = linear, shares, weights
        is_defined = shares > least_share[:, None]
        self.defined_weights = weights * is_defined
        self.defined_weights /= self.defined_weights.sum(axis=1, keepdims=True)
        # The ratio less its expected value is exactly its linear approximation over that share.
        self.squares = _squares(linear / np.where(is_defined, shares, 1), self.defined_weights)
        self.own_variance = np.vecdot(self.squares, self.defined_weights)

    def variance(self, linear_variance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each ratio's variance, and the standard error of its SD as a share of that SD.

        The linear approximation is the control variate: where its true variance is not NaN, the draws
        need only show how many times larger the ratio's is.
        """
        influence = (self.squares / self.own_variance[:, None] - 1) * self.defined_weights
        unaided_error = np.linalg.norm(influence, axis=1) / 2
        squares = _squares(self.linear, self.weights)
        drawn_linear = squares @ self.weights
        influence -= (squares / drawn_linear[:, None] - 1) * self.weights
        aided_error = np.linalg.norm(influence, axis=1) / 2
        correction = linear_variance / drawn_linear
        # A large correction means that the draws have missed what the variance comes from.
        is_missed = correction > MOST_CORRECTION
        is_aided = (
            np.isfinite(correction) & (aided_error < unaided_error) & (unaided_error < MOST_UNAIDED_ERROR)
        )
        error = np.where(is_missed, np.inf, np.where(is_aided, aided_error, unaided_error))
        return self.own_variance * np.where(is_aided, correction, 1), error

    def is_wild(self) -> np.ndarray:
        is_wild = (self.shares < VANISHING_SHARE) & (self.squares > WILD_SDS**2 * self.own_variance[:, None])
        return (
            np.vecdot(self.squares * is_wild, self.defined_weights) > MOST_WILD_VARIANCE * self.own_variance
        )


def _squares(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.square(values - np.vecdot(values, weights)[:, None])
