"""Put a topic's messages on the bag's clock."""

from typing import NamedTuple

import numpy as np

from opihouse.importers.framework.source_files import SourceFile
from opihouse.importers.ros.messages import Messages
from opihouse_udfs.gaps import usual_interval_s

# Stamps that are further than this from the arrivals come from another computer's clock.
MOST_LATENCY_S = 0.1
# Over a whole bag, a stamp's lag behind its arrival may change by this much.
MOST_DRIFT_S = 0.5
# A latched topic first repeats its last message, however old that is.
MOST_AGE_S = 1
# A stamp that follows another within this share of the usual interval repeats its sample.
REPEAT_SHARE = 0.1


class Samples(NamedTuple):
    time_s: np.ndarray  # strictly increasing
    arrival_s: np.ndarray
    values: np.ndarray


def on_bag_clock(
    file: SourceFile, topic: str, messages: Messages, is_usable: np.ndarray, clock: str | None
) -> Samples:
    """Stamps give the spacing, since messages arrive in bursts. Without stamps, arrivals do."""
    is_stamped = ~np.isnan(messages.stamp_s)
    uses_stamps = clock != "arrival" and is_stamped.any()
    arrival_s, stamp_s, values = (each[is_usable & (is_stamped | (not uses_stamps))] for each in messages)
    if len(arrival_s) < 2:
        return Samples(arrival_s, arrival_s, values)
    time_s = arrival_s
    if uses_stamps:
        # The least lag of each tenth is the clocks' difference, free of any queue.
        parts = np.array_split(arrival_s - stamp_s, min(10, len(stamp_s) // 2))
        lags_s = np.array([part.min() for part in parts])
        if np.ptp(lags_s) > MOST_DRIFT_S and clock != "stamps":
            raise file.error(
                f"The stamps on {topic} drift by {np.ptp(lags_s):.1f} s against the times of arrival.",
                "Import it with --clock stamps if the bag was replayed or its recorder fell behind, or with "
                "--clock arrival if the sender's clock is simulated or was reset.",
            )
        time_s = stamp_s + (lags_s[0] if abs(lags_s[0]) > MOST_LATENCY_S else 0)
    distinct_s, rows = np.unique(time_s.round(9), return_index=True)
    is_new = distinct_s > -MOST_AGE_S
    if uses_stamps and len(rows) > 1:
        is_new[1:] &= np.diff(distinct_s) > REPEAT_SHARE * usual_interval_s(distinct_s)
    return Samples(distinct_s[is_new], arrival_s[rows[is_new]], values[rows[is_new]])
