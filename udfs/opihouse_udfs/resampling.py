"""Puts both hands on a profile's even grid."""

import numpy as np
import scipy

from opihouse_udfs.conventions import TIME_TOLERANCE_S
from opihouse_udfs.gaps import Clock, Fill, runs
from opihouse_udfs.traces import HANDS, Columns, position_columns

FILTER_ORDER = 2
FILTER_PADDING = 9  # what `sosfiltfilt` reflects at each end for this order
# A clock is uneven when more than this share of its intervals is further than this from the usual one.
UNEVEN_SHARE, UNEVEN_DEVIATION = 0.01, 0.01


def resample_hands(
    samples: Columns, clock: Clock, interval_s: float, rate_hz: float, lowpass_hz: float | None
) -> Columns:
    """Both hands' positions at `rate_hz` from the first sample on, NaN where a hand was not observed.

    With `lowpass_hz`, each unbroken run passes a Butterworth filter forwards and backwards, and a cubic
    spline is read at the grid. That removes tremor above the cut-off along with noise. Without it, positions
    are interpolated linearly, so a coarse grid cuts corners and takes fast movement for slow.
    """
    time_s = clock.time_s
    grid_s = time_s[0] + np.arange(int((time_s[-1] - time_s[0] + TIME_TOLERANCE_S) * rate_hz) + 1) / rate_hz
    grids = {}
    for hand in HANDS:
        fill: Fill = "hold" if lowpass_hz is None else "linear"
        xyz = np.stack([clock.bridge(samples[name], fill) for name in position_columns(hand)])
        grid = grids[hand] = np.full((3, len(grid_s)), np.nan)
        previous_stop = -1
        for start, stop in runs(~np.isnan(xyz).any(axis=0)):
            edges_s = time_s[start] - TIME_TOLERANCE_S, time_s[stop - 1] + 2 * TIME_TOLERANCE_S
            first, last = np.searchsorted(grid_s, edges_s)
            # A gap that falls between two grid points must still break the difference across it.
            first += first == previous_stop
            if first < last and (lowpass_hz is None or stop - start > FILTER_PADDING):
                run_s, run = time_s[start:stop], xyz[:, start:stop]
                grid[:, first:last] = _resample_run(run_s, run, grid_s[first:last], interval_s, lowpass_hz)
                previous_stop = last
    _cut_to_equal_length(list(grids.values()))
    return {
        name: axis for hand in HANDS for name, axis in zip(position_columns(hand), grids[hand], strict=True)
    }


def _resample_run(
    time_s: np.ndarray, xyz: np.ndarray, grid_s: np.ndarray, interval_s: float, lowpass_hz: float | None
) -> np.ndarray:
    if lowpass_hz is None:
        return _interpolate(grid_s, time_s, xyz)
    if np.mean(np.abs(np.diff(time_s) / interval_s - 1) > UNEVEN_DEVIATION) > UNEVEN_SHARE:
        # The filter takes samples to be evenly spaced, so it would turn jitter or rounded times into jerk.
        fewest = int(2 * lowpass_hz * (time_s[-1] - time_s[0])) + 2  # keeps the cut-off below Nyquist
        even_s, interval_s = np.linspace(time_s[0], time_s[-1], max(len(time_s), fewest), retstep=True)
        time_s, xyz = even_s, _interpolate(even_s, time_s, xyz)
    sections = scipy.signal.butter(FILTER_ORDER, lowpass_hz, fs=1 / interval_s, output="sos")
    # Linear interpolation would add jerk of its own: a quarter more from a 50 Hz source.
    return scipy.interpolate.CubicSpline(time_s, scipy.signal.sosfiltfilt(sections, xyz), axis=1)(grid_s)


def _interpolate(at_s: np.ndarray, time_s: np.ndarray, xyz: np.ndarray) -> np.ndarray:
    return np.stack([np.interp(at_s, time_s, axis) for axis in xyz])


def _cut_to_equal_length(grids: list[np.ndarray]) -> None:
    """Where one hand's log starts late or ends early, drop the other's too, as the paper does."""
    both = np.flatnonzero(~np.isnan(grids[0][0] + grids[1][0]))
    first, stop = (both[0], both[-1] + 1) if len(both) else (0, 0)
    for grid in grids:
        grid[:, :first] = grid[:, stop:] = np.nan
