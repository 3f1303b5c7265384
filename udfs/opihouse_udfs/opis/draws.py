"""Weighted draws of a step's boundaries, and the hard totals of each."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy

from opihouse_udfs.opis.running_totals import RunningTotals
from opihouse_udfs.opis.spans import SD_REACH_SIGMAS, Span, near_boundaries
from opihouse_udfs.opis.tally import Tally

# In each draw one instance's errors are this many times too wide, so that rare errors are seen often.
WIDENING = 2.5
GOLDEN_RATIO = (1 + 5**0.5) / 2


@lru_cache(maxsize=8)
def standard_errors(instances: int, turns: int) -> tuple[np.ndarray, np.ndarray]:
    """Errors in sigmas, of shape (2, instances, draws), and the draws' weights, which add up to 1.

    This is importance sampling from a mixture: each instance is widened in `turns` draws, on an even lattice,
    and the weights undo that. The seed is fixed, so a step's result never depends on the rest of a build.

    >>> errors, weights = standard_errors(3, 4096)
    >>> round(float(weights @ (errors[0, 0] > 4)), 5)  # 1 - Phi(4)
    3e-05
    """
    errors = np.random.default_rng(0).standard_normal((2, instances, instances, turns))
    lattice = (np.arange(turns) + 0.5) * [[1 / turns], [GOLDEN_RATIO]] % 1
    errors[:, range(instances), range(instances)] = WIDENING * scipy.special.ndtri(lattice)[:, None]
    errors = errors.reshape(2, instances, -1)
    weights = 1 / np.exp(np.square(errors).sum(axis=0) * (1 - WIDENING**-2) / 2).sum(axis=0)
    return errors.clip(-SD_REACH_SIGMAS, SD_REACH_SIGMAS), weights / weights.sum()


def drawn_sums(
    tally: Tally, spans: Sequence[Span], hard: np.ndarray, terms: np.ndarray, errors: np.ndarray
) -> np.ndarray:
    """By sum and draw, `terms` times what the union of the drawn instances gains.

    `spans` neither touch nor overlap, and `hard` is what they gain. `terms` has the shape (sums, rows).
    """
    annotated_s, sigmas_s = np.array(spans, float).T.reshape(2, 2, -1, 1)
    starts_s, stops_s = _without_overlap(*(annotated_s + sigmas_s * errors))
    # A hard duration is stop minus start, however slowly the recording was sampled.
    recorded_s = tally.first_s, tally.last_s
    sums = terms[:, :1] * (stops_s.clip(*recorded_s) - starts_s.clip(*recorded_s)).sum(axis=0)
    terms = terms * (np.arange(tally.row_count) > 0)
    sums += (terms @ hard)[:, None]
    for series in tally.series:
        used = terms[:, series.rows].any(axis=1)
        if used.any():
            # Only what lies near a boundary can differ from the step as annotated.
            near = near_boundaries(series.at_s, spans, series.width_s)
            gains = terms[used, series.rows] @ series.gains.take(near, axis=1)
            totals = RunningTotals(series.at_s[near], gains, series.width_s)
            sums[used] += sum(map(totals.hard, starts_s, stops_s)) - totals.hard(*annotated_s).sum(axis=1)
    return sums


def _without_overlap(starts_s: np.ndarray, stops_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Trim the instances of each draw, so that no moment counts twice and a reversed one is empty."""
    stops_s = np.maximum(starts_s, stops_s)
    if (starts_s[1:] < stops_s[:-1]).any():
        # Sorting starts and stops apart pairs them anew, but keeps their union.
        starts_s, stops_s = np.sort(starts_s, axis=0), np.sort(stops_s, axis=0)
        starts_s[1:] = np.maximum(starts_s[1:], stops_s[:-1])
    return starts_s, stops_s
