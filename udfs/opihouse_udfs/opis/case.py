"""All OPIs of one case, from its samples, events and segments."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from opihouse_udfs.gaps import Clock
from opihouse_udfs.opis.movements import MovementRules, is_fast_enough, tally_movements
from opihouse_udfs.opis.tally import Tally
from opihouse_udfs.opis.tracks import bridge_columns, tally_paths
from opihouse_udfs.opis.values import GapRules
from opihouse_udfs.traces import Columns


@dataclass(frozen=True)
class EventLog:
    """The times of each event that the case logs, even if it never happened."""

    times_s: Mapping[str, np.ndarray]
    pedals: Collection[str] = ()  # those of them that come from the recording's own columns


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
    counted = {f"{event}_count": times_s for event, times_s in events.times_s.items()}
    if events.pedals and clock.logged_ticks is not None:
        # A table of events runs on through a gap, but a pedal's column is lost with the rows.
        lost = np.isnan(np.diff(clock.bridge(samples["time_s"], "hold")))
        tally.add_unobserved({f"{event}_count": lost for event in events.pedals}, ticks)
    if movements and is_fast_enough(interval_s):
        # So that still time before the work does not shift the grid on which movements are found.
        anchor_s = clock.time_s[0] if active_start_s is None else active_start_s
        counted |= tally_movements(tally, columns, clock.time_s, movements, anchor_s)
    tally.add_counts(counted)
    return tally
