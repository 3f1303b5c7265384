"""The distance and prominence rule for speed peaks."""

import numpy as np
import scipy


def select_peaks(speed: np.ndarray, maxima: np.ndarray, distance: int, prominence: float) -> np.ndarray:
    """The local maxima that `scipy.signal.find_peaks` keeps. Of equally high ones, the later wins.

    >>> select_peaks(np.array([0, 3, 0, 3, 0, 0, 0, 1, 0.0]), np.array([1, 3, 7]), 3, 2).tolist()
    [3]
    """
    maxima = np.sort(maxima)
    # SciPy breaks ties arbitrarily, so it is shown ranks, which have none.
    ranks = np.zeros(len(speed))
    ranks[maxima[np.argsort(speed[maxima], kind="stable")]] = np.arange(1, len(maxima) + 1)
    spaced, _ = scipy.signal.find_peaks(ranks, distance=distance)
    # The search for a peak's base stops at NaN, so it never looks across a gap.
    return spaced[scipy.signal.peak_prominences(speed, spaced)[0] >= prominence]
