"""The rule on gaps: a short dropout is bridged, and a longer one stays missing."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Fill = Literal["linear", "hold"]

# An interval this many times the usual one has lost a row; anything less is jitter.
LOST_ROW_INTERVALS = 1.75


def usual_interval_s(time_s: np.ndarray) -> float:
    return float(np.median(np.diff(time_s)))


def runs(mask: np.ndarray) -> np.ndarray:
    """The start and (exclusive) stop of each stretch of True.

    >>> runs(np.array([True, True, False, True])).tolist()
    [[0, 2], [3, 4]]
    """
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


@dataclass(frozen=True)
class Clock:
    """A recording's times, with a tick for every lost row, so that lost rows and empty cells look alike."""

    time_s: np.ndarray
    logged_ticks: np.ndarray | None  # None when no row was lost
    longest_bridge: int  # in ticks

    @classmethod
    def of(cls, time_s: np.ndarray, interval_s: float, bridge_samples: int, bridge_s: float) -> "Clock":
        longest_bridge = max(bridge_samples, int(bridge_s / interval_s + 1e-6))
        intervals = np.diff(time_s) / interval_s
        if intervals.max() < LOST_ROW_INTERVALS:
            return cls(time_s, None, longest_bridge)
        ticks = np.where(intervals < LOST_ROW_INTERVALS, 1, np.rint(intervals)).astype(np.int64)
        logged = np.concatenate([[0], ticks.cumsum()])
        return cls(np.interp(np.arange(logged[-1] + 1), logged, time_s), logged, longest_bridge)

    def sample_durations_s(self) -> np.ndarray:
        """From each logged row to the next, and 0 for the last and for one before a gap that is not bridged.

        >>> Clock.of(np.array([0, 1, 3, 4, 9, 10.0]), 1, 1, 0).sample_durations_s().tolist()
        [1.0, 2.0, 1.0, 0.0, 1.0, 0.0]
        """
        if self.logged_ticks is None:
            return np.diff(self.time_s, append=self.time_s[-1])
        is_bridged = np.diff(self.logged_ticks) - 1 <= self.longest_bridge
        return np.append(np.diff(self.time_s[self.logged_ticks]) * is_bridged, 0)

    def bridge(self, values: np.ndarray, fill: Fill) -> np.ndarray:
        """Put one logged column on this clock and fill its short dropouts. Long ones are NaN.

        A straight line is the shortest way across, so a bridged path is a little short. Holding the last
        value puts the whole movement at the dropout's end.
        """
        if self.logged_ticks is not None:
            logged, values = values, np.full(len(self.time_s), np.nan)
            values[self.logged_ticks] = logged
        missing = np.isnan(values)
        if not missing.any() or missing.all():
            return values
        lengths = np.diff(runs(missing)).ravel()
        short = np.flatnonzero(missing)[np.repeat(lengths <= self.longest_bridge, lengths)]
        known = np.flatnonzero(~missing)
        bridged = values.copy()
        if fill == "linear":
            bridged[short] = np.interp(self.time_s[short], self.time_s[known], values[known])
        else:
            # Forward fill, and backward fill where nothing came before.
            bridged[short] = values[known[np.maximum(np.searchsorted(known, short) - 1, 0)]]
        return bridged
