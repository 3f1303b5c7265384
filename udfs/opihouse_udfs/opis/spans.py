"""The probability that a moment lies in a step whose boundaries are normally distributed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from opihouse_udfs.conventions import TIME_TOLERANCE_S

# Beyond this many sigmas a probability is under 1e-25, too little to show in any total that is not zero.
REACH_SIGMAS = 10.5
# SDs take no boundary to err by more than this many sigmas, as one in 25 million does.
SD_REACH_SIGMAS = 5.5
# Two boundaries this many of their sigmas apart claim the same moment with a probability under 1e-9.
APART_SIGMAS = 4.0


class Span(NamedTuple):
    """One instance of a step. A sigma of 0 makes its boundary certain."""

    start_s: float
    stop_s: float
    start_sigma_s: float = 0.0
    stop_sigma_s: float = 0.0

    @property
    def boundaries(self) -> tuple[tuple[float, float], tuple[float, float]]:
        return (self.start_s, self.start_sigma_s), (self.stop_s, self.stop_sigma_s)

    def reach_s(self, sigmas: float) -> tuple[float, float]:
        return self.start_s - sigmas * self.start_sigma_s, self.stop_s + sigmas * self.stop_sigma_s


def uncertain_boundaries(spans: Iterable[Span]) -> list[tuple[float, float]]:
    """The time and sigma of each boundary whose sigma is not 0."""
    return [(at_s, sigma_s) for span in spans for at_s, sigma_s in span.boundaries if sigma_s]


def merge(spans: Iterable[Span]) -> list[Span]:
    """Join instances that touch or overlap, keeping the outer boundaries.

    >>> [span[:] for span in merge([Span(0, 5, 1, 2), Span(5, 9, 3, 4), Span(6, 7), Span(10, 11, 1, 1)])]
    [(0, 9, 1, 4), (10, 11, 1, 1)]
    """
    merged: list[Span] = []
    for span in sorted(spans):
        if not merged or span.start_s > merged[-1].stop_s + TIME_TOLERANCE_S:
            merged.append(span)
        elif span.stop_s > merged[-1].stop_s:
            merged[-1] = merged[-1]._replace(stop_s=span.stop_s, stop_sigma_s=span.stop_sigma_s)
    return merged


def chains(spans: Iterable[Span]) -> list[tuple[Span, ...]]:
    """Group instances that could claim the same moment. What different chains gain is independent."""
    groups: list[list[Span]] = []
    reached_s = -np.inf
    for span in sorted(spans, key=lambda span: span.reach_s(APART_SIGMAS)):
        from_s, to_s = span.reach_s(APART_SIGMAS)
        if from_s >= reached_s:
            groups.append([])
        groups[-1].append(span)
        reached_s = max(reached_s, to_s)
    return [tuple(group) for group in groups]


def passed(lead_s: np.ndarray, sigma_s: float, width_s: float = 0.0) -> np.ndarray:
    """P(a boundary has passed) at `lead_s` after it. A certain one splits a cell of `width_s` pro rata."""
    if sigma_s:
        return scipy.special.ndtr(lead_s / sigma_s)
    if not width_s:
        return (lead_s >= 0) * 1.0
    # A boundary at a cell's edge would otherwise leave a sliver of rounding error on its other side.
    return np.where(np.abs(lead_s) < width_s / 2 - TIME_TOLERANCE_S, lead_s / width_s + 0.5, lead_s > 0)


def near_boundaries(at_s: np.ndarray, spans: Sequence[Span], margin_s: float = 0.0) -> np.ndarray:
    """The indices of the sorted times that a boundary may cross, as far as SDs go."""
    boundaries_s, sigmas_s = np.array(uncertain_boundaries(spans)).T
    reach_s = SD_REACH_SIGMAS * sigmas_s + margin_s
    windows = at_s.searchsorted([boundaries_s - reach_s, boundaries_s + reach_s]).T.tolist()
    indices, reached = [], 0
    for first, stop in sorted(windows):
        indices.append(np.arange(max(first, reached), stop))
        reached = max(reached, stop)
    return np.concatenate(indices)


def step_weights(at_s: np.ndarray, spans: Sequence[Span], width_s: float = 0.0) -> tuple[slice, np.ndarray]:
    """P(in any of the spans) at the sorted times `at_s[slice]`; elsewhere it is zero.

    >>> window, weights = step_weights(np.arange(6.0), [Span(1, 4)])
    >>> window, weights.tolist()
    (slice(1, 4, None), [1.0, 1.0, 1.0])
    """
    reaches_s = np.array([span.reach_s(REACH_SIGMAS) for span in spans])
    windows = at_s.searchsorted(reaches_s + np.array([-width_s, width_s]) / 2)
    first, stop = int(windows.min()), int(windows.max())
    at_s, union = at_s[first:stop], np.zeros(stop - first)
    for span, window in zip(spans, map(slice, *(windows - first).T), strict=True):
        begun = passed(at_s[window] - span.start_s, span.start_sigma_s, width_s)
        going = passed(span.stop_s - at_s[window], span.stop_sigma_s, width_s)
        # 1 - (1 - p)(1 - q), in a form that keeps the digits of a small probability.
        union[window] += begun * going * (1 - union[window])
    return slice(first, stop), union
