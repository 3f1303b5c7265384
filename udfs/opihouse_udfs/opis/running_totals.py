"""What a step gains under each of many drawn pairs of boundaries, without weighting its samples for each.

With early(t) = P(t < start) and late(t) = P(t >= stop), the step's probability is
(1 - late) - early + early * late. The first two terms are a smoothed running total read at each boundary.
The third is zero unless the boundaries are close. All are smooth in the boundaries, so they are computed at a
few Chebyshev nodes and interpolated to the draws, to about twelve digits.
"""

from dataclasses import dataclass

import numpy as np

from opihouse_udfs.opis.spans import passed

REACH_SIGMAS = 7.5
BASE_NODES, NODES_PER_SIGMA = 14, 3.75


@dataclass(frozen=True)
class Boundary:
    """The draws of one boundary, and the sigma that expected values assume around each."""

    sigma_s: float
    nodes_s: np.ndarray
    basis: np.ndarray  # of shape (nodes, draws): each draw's value as a blend of the nodes'

    @classmethod
    def of(cls, draws_s: np.ndarray, sigma_s: float) -> "Boundary":
        lowest_s, extent_s = draws_s.min(), np.ptp(draws_s)
        if not extent_s:
            return cls(sigma_s, draws_s[:1], np.ones((1, len(draws_s))))
        count = BASE_NODES + int(NODES_PER_SIGMA * extent_s / sigma_s)
        angles = (np.arange(count) + 0.5) * np.pi / count
        offsets_s = extent_s * (1 + np.cos(angles)) / 2
        distances_s = draws_s - lowest_s - offsets_s[:, None]
        distances_s[distances_s == 0] = 1e-100
        # Barycentric interpolation.
        basis = (np.sin(angles) * (-1) ** np.arange(count))[:, None] / distances_s
        return cls(sigma_s, lowest_s + offsets_s, basis / basis.sum(axis=0))

    def window(self, at_s: np.ndarray) -> slice:
        """The times that may lie on either side of it."""
        reach_s = REACH_SIGMAS * self.sigma_s
        return slice(*at_s.searchsorted((self.nodes_s.min() - reach_s, self.nodes_s.max() + reach_s)))

    def passed(self, at_s: np.ndarray) -> np.ndarray:
        return passed(at_s - self.nodes_s[:, None], self.sigma_s)


class RunningTotals:
    """One series of a case, ready for any number of its steps."""

    def __init__(self, at_s: np.ndarray, gains: np.ndarray, width_s: float = 0.0) -> None:
        self.at_s, self.gains, self.width_s = at_s, gains, width_s
        self.before = np.zeros((len(gains), len(at_s) + 1))
        np.cumsum(gains, axis=1, out=self.before[:, 1:])

    def hard(self, starts_s: np.ndarray, stops_s: np.ndarray) -> np.ndarray:
        """By row and draw, for draws that are not reversed."""
        return self.until(stops_s) - self.until(starts_s)

    def until(self, times_s: np.ndarray) -> np.ndarray:
        """By row and time, what has been gained. A time within a cell splits it pro rata."""
        whole = self.at_s.searchsorted(times_s - self.width_s / 2)
        gained = self.before.take(whole, axis=1)
        if self.width_s and len(self.at_s):
            cell = whole.clip(max=len(self.at_s) - 1)
            share = passed(times_s - self.at_s[cell], 0, self.width_s) * (cell == whole)
            gained += self.gains.take(cell, axis=1) * share
        return gained

    def expected(self, start: Boundary, stop: Boundary) -> np.ndarray:
        """By row and draw."""
        rising, falling = start.window(self.at_s), stop.window(self.at_s)
        gained = (self.before[:, falling.stop] - self.before[:, rising.stop])[:, None]
        gained = gained + self._after(start, rising) - self._after(stop, falling)
        if falling.start < rising.stop:
            both = slice(falling.start, rising.stop)
            early, late = 1 - start.passed(self.at_s[both]), stop.passed(self.at_s[both])
            for row, gains in zip(gained, self.gains[:, both], strict=True):
                row += (start.basis * ((early * gains) @ late.T @ stop.basis)).sum(axis=0)
        return gained

    def _after(self, boundary: Boundary, window: slice) -> np.ndarray:
        """What is gained between the boundary and the end of its window."""
        return np.vecdot(self.gains[:, None, window], boundary.passed(self.at_s[window])) @ boundary.basis
