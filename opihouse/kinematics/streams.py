"""Put tracks that were logged apart, in a file per arm or in a long layout, on one clock."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from opihouse.errors import BadFileError, DataIssue
from opihouse.kinematics.track_columns import LoggedTrack
from opihouse_udfs.gaps import usual_interval_s

# Nothing is interpolated across more of a stream's own intervals than this.
MAX_INTERPOLATED_INTERVALS = 2.5


@dataclass(frozen=True)
class TimedTracks:
    """Tracks that share their times."""

    file: str
    time: np.ndarray
    tracks: dict[str, LoggedTrack]


def on_one_clock(
    streams: Sequence[TimedTracks],
) -> tuple[np.ndarray, dict[str, LoggedTrack], list[DataIssue]]:
    if len(streams) == 1:
        return streams[0].time, streams[0].tracks, []
    # The slowest hand or instrument sets the rate, so that none of them is upsampled.
    leader = max(
        streams,
        key=lambda each: (set(each.tracks) != {"camera"}, round(np.log(usual_interval_s(each.time)), 1)),
    )
    time, interval = leader.time, usual_interval_s(leader.time)
    for stream in (each for each in streams if not np.array_equal(each.time, leader.time)):
        if stream.time[0] > leader.time[-1] or stream.time[-1] < leader.time[0]:
            cause = (
                f"The times of {', '.join(stream.tracks)} do not overlap with those of "
                f"{', '.join(leader.tracks)}."
            )
            raise BadFileError(
                stream.file, cause, "Check that they are of one case, and logged on one clock."
            )
        # Where the clock has a hole, this stream's own times fill it.
        before, after = _neighbours(time, stream.time)
        in_hole = (after - before > 1.5 * interval) & (
            np.minimum(after - stream.time, stream.time - before) > interval / 2
        )
        time = np.union1d(time, stream.time[in_hole])
    tracks: dict[str, LoggedTrack] = {}
    issues = []
    for stream in streams:
        if np.array_equal(stream.time, time):
            tracks |= stream.tracks
            continue
        at = np.searchsorted(stream.time, time).clip(max=len(stream.time) - 1)
        logged = stream.time[at] == time
        is_as_fast = usual_interval_s(stream.time) < 1.5 * usual_interval_s(time)
        shares_clock = logged.sum() == len(stream.time) and is_as_fast
        for name, track in stream.tracks.items():
            tracks[name] = (
                track.take(at).without(~logged) if shares_clock else _interpolated(track, stream.time, time)
            )
        if not shares_clock:
            cause = (
                f"{', '.join(stream.tracks)} is logged at other times than {', '.join(leader.tracks)}, "
                "and is interpolated to those."
            )
            issues.append(DataIssue("info", stream.file, cause, "Nothing needs doing."))
    return time, tracks, issues


def _neighbours(time: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest times at or before, and at or after, each of `at`."""
    padded = np.r_[-np.inf, time, np.inf]
    return padded[np.searchsorted(padded, at, side="right") - 1], padded[np.searchsorted(padded, at)]


def _interpolated(track: LoggedTrack, own_time: np.ndarray, time: np.ndarray) -> LoggedTrack:
    # Straight lines between samples would cut corners, and add jerk of their own.
    from scipy.interpolate import CubicSpline

    longest_s = MAX_INTERPOLATED_INTERVALS * usual_interval_s(own_time)

    def resampled(arrays: list[np.ndarray], is_rotation: bool = False) -> list[np.ndarray]:
        seen = ~np.isnan(arrays[0])
        seen_time, samples = own_time[seen], np.array(arrays)[:, seen]
        if is_rotation:
            # q and -q are one rotation, but a curve from one to the other passes through every other.
            samples[:, 1:] *= np.cumprod(np.where((samples[:, 1:] * samples[:, :-1]).sum(axis=0) < 0, -1, 1))
        curve = np.full((len(arrays), len(time)), np.nan)
        for run in np.split(np.arange(len(seen_time)), np.flatnonzero(np.diff(seen_time) > longest_s) + 1):
            if len(run) > 1:
                inside = slice(
                    time.searchsorted(seen_time[run[0]]), time.searchsorted(seen_time[run[-1]], "right")
                )
                curve[:, inside] = CubicSpline(seen_time[run], samples[:, run], axis=1)(time[inside])
        return list(curve / np.linalg.norm(curve, axis=0) if is_rotation else curve)

    quaternion = resampled(track.quaternion, is_rotation=True) if track.quaternion else []
    return LoggedTrack(
        resampled(track.position_mm), quaternion, None if track.grip is None else resampled([track.grip])[0]
    )
