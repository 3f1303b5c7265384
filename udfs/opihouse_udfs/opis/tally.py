"""What a recording gains from moment to moment, in each quantity that adds up over time."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

DURATION = "duration_s"


class Ticks(NamedTuple):
    """The middles of a clock's intervals, and their lengths."""

    at_s: np.ndarray
    elapsed_s: np.ndarray
    spacing_s: float
    # Where it is not 0, a hard boundary splits an interval pro rata, not by its middle.
    width_s: float = 0.0


class Series(NamedTuple):
    """Some rows of a tally, and their gains, of shape (rows, times)."""

    rows: slice
    at_s: np.ndarray
    gains: np.ndarray
    spacing_s: float  # infinite for events, which keep no rhythm
    width_s: float


@dataclass
class Tally:
    """Quantities by row. Row 0 is the duration, and a quantity with gaps has a row of unobserved time too."""

    first_s: float
    last_s: float
    row_count: int = 0
    rows: dict[str, int] = field(default_factory=dict)
    unobserved_rows: dict[str, int] = field(default_factory=dict)
    series: list[Series] = field(default_factory=list)

    def add(self, names: Iterable[str], gains: np.ndarray, ticks: Ticks) -> None:
        """Take over one row of `gains` for each name. NaN marks an interval that was not observed."""
        unobserved = {}
        for row, name in enumerate(names):
            self.rows[name] = self.row_count + row
            unobserved[name] = np.isnan(gains[row])
            gains[row, unobserved[name]] = 0
        self._append(ticks.at_s, gains, ticks.spacing_s, ticks.width_s)
        self.add_unobserved(unobserved, ticks)

    def add_unobserved(self, masks: Mapping[str, np.ndarray], ticks: Ticks) -> None:
        """Note the intervals in which each named quantity was not observed."""
        distinct: dict[bytes, tuple[int, np.ndarray]] = {}
        for name, mask in masks.items():
            if mask.any():
                row, _ = distinct.setdefault(np.packbits(mask).tobytes(), (len(distinct), mask))
                self.unobserved_rows[name] = self.row_count + row
        if distinct:
            gains = np.stack([mask for _, mask in distinct.values()]) * ticks.elapsed_s
            self._append(ticks.at_s, gains, ticks.spacing_s, ticks.width_s)

    def add_counts(self, times_s: Mapping[str, np.ndarray]) -> None:
        """Add quantities that gain 1 at each of their times."""
        if not times_s:
            return
        self.rows |= {name: self.row_count + row for row, name in enumerate(times_s)}
        counts = [len(times) for times in times_s.values()]
        at_s = np.concatenate(list(times_s.values()))
        order = at_s.argsort(kind="stable")
        gains = np.zeros((len(counts), len(at_s)))
        gains[np.repeat(np.arange(len(counts)), counts)[order], np.arange(len(at_s))] = 1
        self._append(at_s[order], gains, np.inf, 0.0)

    def _append(self, at_s: np.ndarray, gains: np.ndarray, spacing_s: float, width_s: float) -> None:
        rows = slice(self.row_count, self.row_count + len(gains))
        self.series.append(Series(rows, at_s, gains, spacing_s, width_s))
        self.row_count = rows.stop
