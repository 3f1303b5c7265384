"""Jerk and smoothness of one hand's movement. Positions are evenly sampled, with shape (3, samples)."""

from typing import TypedDict

import numpy as np

from opihouse_udfs.geometry import length, travel_mm
from opihouse_udfs.spectrum import padded_spectrum

SPARC_CUTOFF_HZ = 10.0
SPARC_THRESHOLD = 0.05


class Smoothness(TypedDict):
    acceleration_mean_mm_s2: float | None
    jerk_mean_mm_s3: float | None
    dimensionless_jerk: float | None
    ldlj: float | None
    sparc: float | None


def speed_mm_s(position_mm: np.ndarray, rate_hz: float) -> np.ndarray:
    return travel_mm(position_mm) * rate_hz


def smoothness(position_mm: np.ndarray, rate_hz: float) -> Smoothness:
    """Measures of the observed part: no difference is taken across a NaN position.

    `dimensionless_jerk` is sqrt(mean(jerk^2) T^5 / (2 L^2)) as Ueki et al. print it, with a mean where
    the usual form has an integral. LDLJ and SPARC need an unbroken movement and a grid that reaches
    SPARC's cut-off.

    Acceleration and jerk are finite differences, which amplify noise. They depend on the grid's rate and
    filter, so only values of one profile can be compared.
    """
    move = np.diff(position_mm)
    turn = np.diff(move)
    speed, acceleration, jerk = (
        _observed(length(*difference)) * rate_hz**order
        for order, difference in enumerate((move, turn, np.diff(turn)), start=1)
    )
    result = Smoothness(
        acceleration_mean_mm_s2=None, jerk_mean_mm_s3=None, dimensionless_jerk=None, ldlj=None, sparc=None
    )
    if not len(jerk) or not speed.any():
        return result
    duration_s, path_mm = len(speed) / rate_hz, speed.sum() / rate_hz
    result["acceleration_mean_mm_s2"] = acceleration.mean()
    result["jerk_mean_mm_s3"] = jerk.mean()
    result["dimensionless_jerk"] = np.sqrt(0.5 * np.square(jerk).mean() * duration_s**5) / path_mm
    if len(speed) == move.shape[1] and rate_hz >= 2 * SPARC_CUTOFF_HZ:
        result["ldlj"] = ldlj(speed, rate_hz)
        result["sparc"] = sparc(speed, rate_hz)
    return result


def _observed(values: np.ndarray) -> np.ndarray:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else values


def ldlj(speed: np.ndarray, rate_hz: float) -> float | None:
    """Log dimensionless jerk of a speed profile, scaled by peak speed. Higher is smoother.

    It falls with sensor noise and with the length of the stretch, so a slower surgeon also looks less smooth.

    >>> round(ldlj(np.exp(-5 * np.arange(-1, 1, 0.01) ** 2), 100), 5)
    -5.81636
    """
    squared_jerk = np.square(np.diff(speed, 2) * rate_hz**2).sum() / rate_hz
    if squared_jerk == 0:
        return None
    return float(-np.log((len(speed) / rate_hz) ** 3 / speed.max() ** 2 * squared_jerk))


def sparc(speed: np.ndarray, rate_hz: float) -> float:
    """Spectral arc length of a speed profile (Balasubramanian et al. 2015). Higher is smoother.

    It is the length of the normalised spectrum's curve, up to the last frequency under 10 Hz that reaches 5%
    of the peak. Noise hardly moves it, but it falls with the number of separate movements in the stretch.

    >>> round(sparc(np.exp(-5 * np.arange(-1, 1, 0.01) ** 2), 100), 5)
    -1.41403
    """
    # Speed is never negative, so the spectrum peaks at 0 Hz and the band starts there.
    magnitude = padded_spectrum(speed / speed.sum(), SPARC_CUTOFF_HZ / rate_hz, SPARC_THRESHOLD)
    band = magnitude[: np.flatnonzero(magnitude >= SPARC_THRESHOLD)[-1] + 1]
    return float(-np.sqrt(np.square(np.diff(band)) + (len(band) - 1) ** -2.0).sum())
