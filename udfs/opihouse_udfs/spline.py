"""Cubic spline interpolation, with a short cut for the usual even clock."""

import numpy as np

EVEN_TOLERANCE_S = 1e-10
# What happens at a spline's end shrinks by a factor of 3.7 with each sample, so it is gone after these.
END_SAMPLES = 40


def cubic_spline(time_s: np.ndarray, values: np.ndarray, at_s: np.ndarray) -> np.ndarray:
    """`scipy.interpolate.CubicSpline(time_s, values, axis=1)(at_s)`, for sorted `at_s`.

    On an even clock the spline's slopes are a filter of the central differences. That takes a third of the
    time of SciPy's general solver, and leaves the GIL to other threads.
    """
    from scipy.interpolate import CubicSpline
    from scipy.ndimage import spline_filter1d

    even_s, interval_s = np.linspace(time_s[0], time_s[-1], len(time_s), retstep=True)
    if len(time_s) < 4 * END_SAMPLES or np.abs(time_s - even_s).max() > EVEN_TOLERANCE_S:
        return np.asarray(CubicSpline(time_s, values, axis=1)(at_s))

    place = (at_s - time_s[0]) / interval_s
    before = place.astype(np.intp).clip(0, len(time_s) - 2)
    after, u = before + 1, place - before
    rise_weight, before_weight, after_weight = u * u * (3 - 2 * u), u * (1 - u) ** 2, u * u * (u - 1)
    result = np.empty((len(values), len(at_s)))
    for row, out in zip(values, result, strict=True):
        slope, start = spline_filter1d(np.gradient(row)), row[before]
        out[:] = start + (
            (row[after] - start) * rise_weight + slope[before] * before_weight + slope[after] * after_weight
        )

    head, tail = np.searchsorted(at_s, time_s[[END_SAMPLES, -END_SAMPLES]])
    for samples, points in (np.s_[: 2 * END_SAMPLES, :head], np.s_[-2 * END_SAMPLES :, tail:]):
        result[:, points] = CubicSpline(time_s[samples], values[:, samples], axis=1)(at_s[points])
    return result
