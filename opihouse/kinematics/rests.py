"""Fill the gaps of a robot that logs nothing while its arms are parked."""

import numpy as np

from opihouse.kinematics.streams import TimedTracks
from opihouse.kinematics.tracking import CATCH_UP_RATIO, MIN_BREAK_MM
from opihouse_udfs.gaps import Clock, usual_interval_s
from opihouse_udfs.geometry import travel_mm


def with_rests(stream: TimedTracks) -> TimedTracks:
    """A track rests through the rows that are absent, unless it resumes elsewhere: then it moved unseen."""
    clock = Clock.of(stream.time, usual_interval_s(stream.time), bridge_samples=0, bridge_s=0)
    if clock.logged_ticks is None:
        return stream
    ticks = np.arange(len(clock.time_s))
    row = np.searchsorted(clock.logged_ticks, ticks, "right") - 1
    is_filled = clock.logged_ticks[row] != ticks
    tracks = {}
    for name, track in stream.tracks.items():
        steps_mm = travel_mm(track.position_mm)
        usual_mm = steps_mm[(np.diff(clock.logged_ticks) == 1) & (steps_mm > 0)]
        near_mm = max(MIN_BREAK_MM, CATCH_UP_RATIO * np.percentile(usual_mm, 95) if len(usual_mm) else 0)
        moved = is_filled & ~np.r_[steps_mm <= near_mm, True][row]
        tracks[name] = track.take(row).without(moved)
    return TimedTracks(stream.file, clock.time_s, tracks)
