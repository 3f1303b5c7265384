"""What a recording gains wherever a boundary may fall, gathered into cells much narrower than its sigma."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opihouse_udfs.conventions import TIME_TOLERANCE_S
from opihouse_udfs.opis.running_totals import RunningTotals
from opihouse_udfs.opis.spans import SD_REACH_SIGMAS, Span, near_boundaries, passed, uncertain_boundaries
from opihouse_udfs.opis.tally import Tally

# The errors, in sigmas, at which each boundary's effect is tabulated, and their chances.
SHIFT_SIGMAS = np.linspace(-SD_REACH_SIGMAS, SD_REACH_SIGMAS, 56)
SHIFT_CHANCES = np.exp(-(SHIFT_SIGMAS**2) / 2) / np.exp(-(SHIFT_SIGMAS**2) / 2).sum()


@dataclass(frozen=True)
class BoundaryCells:
    """The surroundings of one chain's boundaries."""

    spans: Sequence[Span]
    at_s: np.ndarray  # sorted
    gains: np.ndarray  # of shape (rows, times)
    edges_s: np.ndarray
    displaced: np.ndarray  # of shape (rows, cells): the gains that are put anywhere but at their own time
    spacing_s: float

    def blur(self) -> np.ndarray:
        """Like a covariance: about how far the cells may have put the true one wrong.

        A boundary that falls in a cell puts all of its gain on one side, which is wrong half of the time.
        """
        chances = np.zeros(len(self.edges_s) - 1)
        for boundary_s, sigma_s in uncertain_boundaries(self.spans):
            reach_s = SD_REACH_SIGMAS * sigma_s
            first, stop = self.edges_s.searchsorted((boundary_s - reach_s, boundary_s + reach_s))
            if stop > first:
                chances[first : stop - 1] += np.diff(passed(self.edges_s[first:stop] - boundary_s, sigma_s))
        blur = (self.displaced * (chances / 2)) @ self.displaced.T
        # Cells also hide that a duration grows between two samples, while the other totals wait.
        blur[0, 0] += chances @ np.minimum(self.displaced[0], self.spacing_s) ** 2 / 12
        return blur

    def shifts(self, terms: np.ndarray) -> np.ndarray:
        """By row of `terms`, boundary and `SHIFT_SIGMAS`: what that error alone adds to the row's mean."""
        # A later start loses what a later stop gains.
        signs = [
            sign for span in self.spans for sign, sigma_s in zip((-1, 1), span[2:], strict=True) if sigma_s
        ]
        boundaries_s, sigmas_s = np.array(uncertain_boundaries(self.spans)).T[..., None]
        gained = RunningTotals(self.at_s, terms @ self.gains).until(boundaries_s + sigmas_s * SHIFT_SIGMAS)
        return (gained - (gained @ SHIFT_CHANCES)[..., None]) * np.array(signs)[:, None]


def gather(tally: Tally, spans: Sequence[Span], cells_per_sigma: int) -> BoundaryCells:
    edges_s, finest_s = _cell_edges(spans, cells_per_sigma)
    centres_s = (edges_s[1:] + edges_s[:-1]) / 2
    shared, displaced = np.zeros((2, tally.row_count, len(centres_s)))
    times, blocks = [centres_s], [shared]
    for series in tally.series:
        if np.isfinite(series.spacing_s):
            cuts = series.at_s.searchsorted(edges_s)
            filled = cuts[1:] > cuts[:-1]
            gains = np.add.reduceat(series.gains[:, : cuts[-1]], cuts[:-1][filled], axis=1)
            if series.spacing_s <= finest_s:
                shared[series.rows, filled] = displaced[series.rows, filled] = gains
                continue
            displaced[series.rows, filled] = gains * ((np.diff(cuts)[filled] > 1) | bool(series.width_s))
            at_s = (series.at_s[cuts[:-1][filled]] + series.at_s[cuts[1:][filled] - 1]) / 2
        else:
            near = near_boundaries(series.at_s, spans)
            at_s, gains = series.at_s[near], series.gains[:, near]
        times.append(at_s)
        blocks.append(np.zeros((tally.row_count, len(at_s))))
        blocks[-1][series.rows] = gains
    at_s, gains = np.concatenate(times), np.concatenate(blocks, axis=1)
    # A hard duration is stop minus start, however slowly the recording was sampled.
    gains[0] = 0
    displaced[0] = gains[0, : len(centres_s)] = np.diff(edges_s.clip(tally.first_s, tally.last_s))
    order = at_s.argsort(kind="stable")
    return BoundaryCells(
        spans, at_s[order], gains.take(order, axis=1), edges_s, displaced, tally.series[0].spacing_s
    )


def _cell_edges(spans: Sequence[Span], cells_per_sigma: int) -> tuple[np.ndarray, float]:
    edges_s, finest_s = [], np.inf
    for boundary_s, sigma_s in (boundary for span in spans for boundary in span.boundaries):
        if not sigma_s:
            edges_s.append(np.array([boundary_s]))
            continue
        # With widths that are powers of two, neighbouring boundaries share their cells.
        width_s = 2.0 ** np.floor(np.log2(max(sigma_s / cells_per_sigma, TIME_TOLERANCE_S)))
        count = np.ceil(SD_REACH_SIGMAS * sigma_s / width_s)
        edges_s.append((np.rint(boundary_s / width_s) + np.arange(-count, count + 1)) * width_s)
        finest_s = min(finest_s, width_s)
    return np.unique(np.concatenate(edges_s)), finest_s
