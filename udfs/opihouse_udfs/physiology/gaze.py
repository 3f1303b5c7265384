"""The paper's 20 gaze signals: smoothing them, and resampling them onto another clock."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy

# Named as in Tobii Pro Lab, in the order of the paper and of the PhysioNet files.
MEASURED_SIGNALS = (
    *(f"Gaze point {axis}" for axis in "XY"),
    *(f"Gaze point 3D {axis}" for axis in "XYZ"),
    *(f"Gaze direction {eye} {axis}" for eye in ("left", "right") for axis in "XYZ"),
    *(f"Pupil position {eye} {axis}" for eye in ("left", "right") for axis in "XYZ"),
    "Pupil diameter left",
    "Pupil diameter right",
)
MOVEMENT = "Eye movement type"
SIGNALS = (*MEASURED_SIGNALS, MOVEMENT)
POINT, DIRECTIONS, PUPILS = slice(0, 2), slice(5, 11), slice(17, 19)
FIXATION, SACCADE, UNKNOWN = 1, 2, 3
COARSEST_TICK_S = 1e-3


@dataclass(frozen=True)
class Gaze:
    time_s: np.ndarray
    measured: np.ndarray  # (samples, 19), NaN where an eye was lost
    movement: np.ndarray
    event: np.ndarray  # the same number throughout one fixation or saccade

    @cached_property
    def interval_s(self) -> float:
        return round(sample_interval_s(self.time_s), 9)

    @property
    def is_tracked(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.measured).any(axis=1) | (self.movement != UNKNOWN))

    @property
    def has_direction(self) -> np.ndarray:
        eyes = self.measured[:, DIRECTIONS].reshape(-1, 2, 3)
        return np.asarray((np.linalg.norm(eyes, axis=2) > 0).any(axis=1))

    def between(self, start_s: float, stop_s: float) -> "Gaze":
        return self.take(slice(*np.searchsorted(self.time_s, [start_s - 1e-9, stop_s - 1e-9])))

    def take(self, rows: slice | np.ndarray) -> "Gaze":
        return Gaze(self.time_s[rows], self.measured[rows], self.movement[rows], self.event[rows])


def sample_interval_s(time_s: np.ndarray) -> float:
    """The mean interval outside gaps. The median is wrong where times are rounded to milliseconds.

    >>> round(1 / sample_interval_s(np.round(np.r_[0:601, 900:1501] / 600, 3)))
    600
    """
    intervals_s = np.diff(time_s)
    median_s = float(np.median(intervals_s))
    return float(intervals_s[intervals_s <= max(1.5 * median_s, median_s + 1.01 * COARSEST_TICK_S)].mean())


def angle_deg(origin: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Between gaze directions of (samples, eyes, 3), by the mean of the eyes that are tracked at both ends.

    The eyes converge, so a mean over different eyes would show a turn whenever one is lost.
    """
    is_shared = np.linalg.norm(origin, axis=2) * np.linalg.norm(target, axis=2) > 0
    origin, target = (np.where(is_shared[..., None], eyes, 0).sum(axis=1) for eyes in (origin, target))
    angles = np.arctan2(np.linalg.norm(np.cross(origin, target), axis=1), (origin * target).sum(axis=1))
    return np.where(is_shared.any(axis=1), np.degrees(angles), np.nan)


def longest_interval_s(time_s: np.ndarray, max_gap_s: float) -> float:
    """The longest time between two samples that still counts as unbroken tracking."""
    return max_gap_s + 1.5 * float(np.median(np.diff(time_s)))


def number_events(
    time_s: np.ndarray, movement: np.ndarray, index: np.ndarray, max_gap_s: float
) -> np.ndarray:
    """Start a new event where the type or the tracker's own count changes, and after a gap."""
    changes = (np.diff(movement) != 0) | (np.diff(index) != 0)
    return np.concatenate(
        [[0], np.cumsum(changes | (np.diff(time_s) > longest_interval_s(time_s, max_gap_s)))]
    )


def moving_average(time_s: np.ndarray, values: np.ndarray, samples: int, max_gap_s: float) -> np.ndarray:
    """Average the tracked neighbours of each tracked sample, never across a gap in time.

    >>> moving_average(np.arange(5) / 50, np.array([[0, 3, 9, np.nan, 4]]).T, 3, 0.075).ravel().tolist()
    [1.5, 4.0, 6.0, nan, 4.0]
    """
    breaks = np.flatnonzero(np.diff(time_s) > longest_interval_s(time_s, max_gap_s)) + 1
    stretches = []
    for stretch in np.split(values, breaks):
        tracked = np.isfinite(stretch)
        total, count = (
            scipy.ndimage.convolve1d(part, np.ones(samples), axis=0, mode="constant")
            for part in (np.where(tracked, stretch, 0.0), tracked.astype(float))
        )
        stretches.append(total / np.where(tracked, count, np.nan))
    return np.concatenate(stretches)


def resample(gaze: Gaze, new_time_s: np.ndarray, max_gap_s: float) -> np.ndarray:
    """(new samples, 20). Measured signals follow a cubic spline that cannot overshoot a saccade, and are
    NaN across a longer gap; the movement type is that of the nearest sample."""
    result = np.full((len(new_time_s), len(SIGNALS)), np.nan, np.float32)
    longest_s = longest_interval_s(gaze.time_s, max_gap_s)
    for column, values in enumerate(gaze.measured.T):
        tracked = np.isfinite(values)
        time_s = gaze.time_s[tracked]
        if len(time_s) > 1:
            after = np.clip(np.searchsorted(time_s, new_time_s, "right"), 1, len(time_s) - 1)
            bridged = np.diff(time_s)[after - 1] <= longest_s
            spline = scipy.interpolate.PchipInterpolator(time_s, values[tracked], extrapolate=False)
            result[bridged, column] = spline(new_time_s[bridged])
    nearest = np.searchsorted((gaze.time_s[1:] + gaze.time_s[:-1]) / 2, new_time_s)
    is_near = np.abs(gaze.time_s[nearest] - new_time_s) <= longest_s / 2
    result[:, -1] = np.where(is_near, gaze.movement[nearest], UNKNOWN)
    return result
