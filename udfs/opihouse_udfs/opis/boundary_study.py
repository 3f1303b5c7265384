"""The Monte Carlo study of uncertain boundaries by Li et al. (2026), for one case.

It draws independent normal errors around each annotated boundary. So it shows how the two methods respond to
such errors, and nothing about annotators who err in one direction.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opihouse_udfs.conventions import PAPER_EVENTS
from opihouse_udfs.opis.formulas import Formula, rate_formula
from opihouse_udfs.opis.running_totals import Boundary, RunningTotals
from opihouse_udfs.opis.significance import NEGLIGIBLE, compare_methods
from opihouse_udfs.opis.tally import Tally

PAPER_OPIS = (
    Formula("tool_path_length_mm", "tool_path_length_mm"),
    Formula("angular_path_length_rad", "angular_path_length_rad"),
    *map(rate_formula, PAPER_EVENTS),
)


class Draws(NamedTuple):
    """Boundaries as annotated, followed by their draws."""

    starts_s: np.ndarray
    stops_s: np.ndarray

    @classmethod
    def around(cls, annotated_s: Sequence[float], errors_s: np.ndarray) -> "Draws":
        """`errors_s` has the shape (2, draws), and is 0 for a boundary that is held fixed."""
        return cls(*(np.array(annotated_s)[:, None] + np.pad(errors_s, ((0, 0), (1, 0)))))

    @property
    def reversed(self) -> np.ndarray:
        return self.stops_s <= self.starts_s


class DrawEvaluator:
    """Evaluates the OPIs of one case under drawn boundaries."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self.totals = [RunningTotals(series.at_s, series.gains, series.width_s) for series in tally.series]

    def sums(self, draws: Draws, assumed_sigmas_s: Sequence[float]) -> np.ndarray:
        """Of shape (2, rows of the tally, draws): what the step gains, hard and expected."""
        start, stop = map(Boundary.of, draws, assumed_sigmas_s)
        return np.stack(
            [
                np.concatenate([totals.hard(*draws) for totals in self.totals]),
                np.concatenate([totals.expected(start, stop) for totals in self.totals]),
            ]
        )

    def values(
        self, formulas: Sequence[Formula], draws: Draws, assumed_sigmas_s: Sequence[float]
    ) -> np.ndarray:
        """Of shape (2, formulas, draws): hard and expected totals, or rates over the duration.

        A reversed draw is an empty step, whose totals are 0 and whose rates are NaN.
        """
        sums = self.sums(draws, assumed_sigmas_s)
        span_s = min(self.tally.first_s, draws.starts_s[0]), max(self.tally.last_s, draws.stops_s[0])
        sums[0, 0] = np.diff(np.clip(draws, *span_s), axis=0)
        is_empty = (sums[:, 0] <= 0).any(axis=0)
        sums[:, :, is_empty] = 0
        duration_s = np.where(is_empty, np.nan, sums[:, 0])
        values = []
        for _, numerator, denominator, scale in formulas:
            gap_row = self.tally.unobserved_rows.get(numerator)
            observed_s = duration_s - sums[:, gap_row] if gap_row else duration_s
            values.append(scale * sums[:, self.tally.rows[numerator]] / (observed_s if denominator else 1))
        # Where nothing is gained, interpolated running totals leave rounding error of either sign.
        stacked = np.stack(values, axis=1)
        return np.where(stacked < NEGLIGIBLE, 0, stacked)

    def compare(
        self, formulas: Sequence[Formula], draws: Draws, assumed_sigmas_s: Sequence[float]
    ) -> np.ndarray:
        """The values of `significance.COMPARISON` by formula."""
        values = self.values(formulas, draws, assumed_sigmas_s)
        return compare_methods(values[..., 0], values[..., 1:])
