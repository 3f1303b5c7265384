"""The hard value, mean and covariance of what a step gains, when its boundaries are normal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opihouse_udfs.opis.boundary_cells import BoundaryCells, gather
from opihouse_udfs.opis.spans import SD_REACH_SIGMAS, Span, passed, step_weights, uncertain_boundaries
from opihouse_udfs.opis.tally import Series, Tally

# For the covariance, gains near a boundary are gathered into cells. One n-th of a sigma wide, they overstate
# an SD by about 1 / (24 n^2). A chain costs the square of its cells, so it gets fewer.
LONE_CELLS_PER_SIGMA, CHAIN_CELLS_PER_SIGMA = 12, 6
BLOCK_POINTS = 128


class Moments(NamedTuple):
    """By row of a tally. The moments of independent parts add up."""

    hard: np.ndarray
    expected: np.ndarray
    covariance: np.ndarray
    cells: tuple[BoundaryCells, ...]  # of each chain that has an uncertain boundary


def chain_moments(tally: Tally, chain: Sequence[Span]) -> Moments:
    """The moments of the union of instances that neither touch nor overlap as annotated.

    The mean weights each gain by its probability of lying in the step. Boundary errors are taken to be normal
    and independent, so the covariance misses an annotator's habit of marking everything late.
    """
    hard = np.concatenate([sum(_between(series, span) for span in chain) for series in tally.series])
    is_certain = not uncertain_boundaries(chain)
    expected = (
        hard.copy() if is_certain else np.concatenate([_weigh(series, chain) for series in tally.series])
    )
    hard[0] = sum(span.stop_s - span.start_s for span in chain)
    if is_certain:
        return Moments(hard, expected, np.zeros((len(hard), len(hard))), ())
    if len(chain) == 1:
        cells = gather(tally, chain, LONE_CELLS_PER_SIGMA)
        return Moments(hard, expected, _lone_covariance(cells.at_s, cells.gains, chain[0]), (cells,))
    cells = gather(tally, chain, CHAIN_CELLS_PER_SIGMA)
    return Moments(hard, expected, _chain_covariance(cells.at_s, cells.gains, chain), (cells,))


def _between(series: Series, span: Span) -> np.ndarray:
    if series.width_s:
        return _weigh(series, [Span(span.start_s, span.stop_s)])
    first, stop = series.at_s.searchsorted(span[:2])
    return series.gains[:, first:stop].sum(axis=1)


def _weigh(series: Series, spans: Sequence[Span]) -> np.ndarray:
    window, weights = step_weights(series.at_s, spans, series.width_s)
    return series.gains[:, window] @ weights


def _begun_and_going(at_s: np.ndarray, span: Span) -> tuple[np.ndarray, np.ndarray]:
    return passed(at_s - span.start_s, span.start_sigma_s), 1 - passed(at_s - span.stop_s, span.stop_sigma_s)


def _lone_covariance(at_s: np.ndarray, gains: np.ndarray, span: Span) -> np.ndarray:
    """Times s <= t are both in the step if it has begun by s and is still going at t.

    So their covariance, begun(s) going(t) (1 - going(s) begun(t)), is two products of a function of s and
    a function of t, and the double sum needs only running totals.
    """
    begun, going = _begun_and_going(at_s, span)
    half = np.zeros((len(gains), len(gains)))
    for early, late in ((begun * (1 - going), going), (begun * going, (1 - begun) * going)):
        weighted = gains * early
        half += (weighted.cumsum(axis=1) - weighted / 2) @ (gains * late).T
    return half + half.T


def _chain_covariance(at_s: np.ndarray, gains: np.ndarray, chain: Sequence[Span]) -> np.ndarray:
    """Two times are both outside the step if they are both outside each of its independent instances."""
    reach = at_s.searchsorted([span.reach_s(SD_REACH_SIGMAS) for span in chain])
    half = np.zeros((len(gains), len(gains)))
    for first in range(0, len(at_s), BLOCK_POINTS):
        count = min(BLOCK_POINTS, len(at_s) - first)
        # Times that no one instance can both reach are independent.
        stop = reach[reach[:, 0] < first + count, 1].max(initial=first + count)
        outside, both_outside = np.ones(stop - first), np.ones((count, stop - first))
        for index in np.flatnonzero((reach[:, 0] < stop) & (reach[:, 1] > first)).tolist():
            begun, going = _begun_and_going(at_s[first:stop], chain[index])
            inside = begun * going
            outside *= 1 - inside
            both_outside *= (1 - inside[:count, None]) - inside + begun[:count, None] * going
        pairs = np.triu(both_outside - outside[:count, None] * outside)
        pairs[np.diag_indices(count)] /= 2
        half += gains[:, first : first + count] @ (pairs @ gains[:, first:stop].T)
    return half + half.T
