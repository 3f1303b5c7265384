"""The tally of one case, from its samples and events."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from opihouse_udfs.conventions import LEAST_RATE_SHARE
from opihouse_udfs.gaps import Clock
from opihouse_udfs.opis.evaluator import GapRules
from opihouse_udfs.opis.movements import GRID_HZ, MovementRules, tally_movements
from opihouse_udfs.opis.spans import REACH_SIGMAS, Span, uncertain_boundaries
from opihouse_udfs.opis.tally import DURATION, Tally, Ticks
from opihouse_udfs.opis.tracks import bridge_columns, tally_paths
from opihouse_udfs.traces import Columns

# Of the clock that stands in for a recording's: at the sharpest boundary, and at most.
TICKS_PER_SIGMA, MOST_TICKS_PER_SIGMA = 4, 256


@dataclass(frozen=True)
class EventLog:
    """The times of each event that the case logs, even if it never happened."""

    times_s: Mapping[str, np.ndarray]
    pedals: Collection[str] = ()  # those of them that come from the recording's own columns

    @property
    def counted(self) -> dict[str, np.ndarray]:
        return {f"{event}_count": times_s for event, times_s in self.times_s.items()}


def tally_case(
    samples: Columns,
    interval_s: float,
    events: EventLog,
    gaps: GapRules,
    movements: MovementRules | None,
    active_start_s: float | None = None,
) -> Tally:
    """Without `movements`, only duration, paths and events are tallied."""
    clock = Clock.of(samples["time_s"], interval_s, gaps.bridge_samples, gaps.bridge_s)
    columns = bridge_columns(samples, clock)
    tally, ticks = tally_paths(columns, clock.time_s, interval_s)
    counted = events.counted
    if events.pedals and clock.logged_ticks is not None:
        # A table of events runs on through a gap, but a pedal's column is lost with the rows.
        lost = np.isnan(np.diff(clock.bridge(samples["time_s"], "hold")))
        tally.add_unobserved({f"{event}_count": lost for event in events.pedals}, ticks)
    if movements and 1 / interval_s >= LEAST_RATE_SHARE * GRID_HZ:
        # So that still time before the work does not shift the grid on which movements are found.
        anchor_s = clock.time_s[0] if active_start_s is None else active_start_s
        counted |= tally_movements(tally, columns, clock.time_s, movements, anchor_s)
    tally.add_counts(counted)
    return tally


def tally_unrecorded_case(spans: Sequence[Span], events: EventLog) -> Tally:
    """Duration and events alone, on a clock that ticks only where a boundary may fall.

    Its intervals are powers of two, so that neighbouring boundaries share their ticks.
    """
    times_s = [np.array([at_s for span in spans for at_s, sigma_s in span.boundaries if not sigma_s])]
    uncertain = uncertain_boundaries(spans)
    finest_s = min((sigma_s for _, sigma_s in uncertain), default=0) / TICKS_PER_SIGMA
    for at_s, sigma_s in uncertain:
        interval_s = 2.0 ** np.floor(np.log2(max(finest_s, sigma_s / MOST_TICKS_PER_SIGMA)))
        count = np.ceil(REACH_SIGMAS * sigma_s / interval_s)
        times_s.append((np.rint(at_s / interval_s) + np.arange(-count, count + 1)) * interval_s)
    time_s = np.unique(np.concatenate(times_s))
    tally, elapsed_s = Tally(time_s[0], time_s[-1]), np.diff(time_s)
    tally.add([DURATION], elapsed_s[None], Ticks(time_s[:-1] + elapsed_s / 2, elapsed_s, spacing_s=0))
    tally.add_counts(events.counted)
    return tally
