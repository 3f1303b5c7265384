"""The low end of a finely padded spectrum, without the cost of the whole padded FFT.

Padding only interpolates a spectrum. So a twofold padded FFT finds the band that matters, and a windowed
sinc fills in that band alone. The result equals the sixteenfold padded FFT to about 1e-13 of its peak.
The whole FFT would add about a sixth to the work of a first build.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

COARSE_PADDING, FINE_PADDING = 2, 16
REACH_BINS = 18
KAISER_BETA = 28.0

_FINE_PER_COARSE = FINE_PADDING // COARSE_PADDING
_DISTANCE = np.arange(-REACH_BINS, REACH_BINS + 1)[:, None] - np.arange(_FINE_PER_COARSE) / _FINE_PER_COARSE
_WINDOW = np.i0(KAISER_BETA * np.sqrt(1 - (_DISTANCE / (REACH_BINS + 1)) ** 2)) / np.i0(KAISER_BETA)
_WEIGHTS = np.sinc(_DISTANCE) * _WINDOW
# No interpolated value exceeds the largest of its neighbours by more than this factor.
_LARGEST_GAIN = np.abs(_WEIGHTS).sum(axis=0).max()


def padded_spectrum(values: np.ndarray, highest_cycles_per_sample: float, floor: float) -> np.ndarray:
    """`abs(rfft(values, 16 * next_power_of_two))` up to that frequency, less a tail that is below `floor`."""
    size, half = COARSE_PADDING << (len(values) - 1).bit_length(), len(values) // 2
    # Centring the signal on sample 0 leaves the magnitudes alone and makes the spectrum smooth.
    centred = np.zeros(size)
    centred[: len(values) - half], centred[size - half :] = values[half:], values[:half]
    coarse = np.fft.rfft(centred)

    highest = int(highest_cycles_per_sample * size) + 1
    candidates = coarse[: highest + REACH_BINS]
    last_high = np.flatnonzero(candidates.real**2 + candidates.imag**2 >= (floor / _LARGEST_GAIN) ** 2)[-1]
    bins = np.arange(-REACH_BINS, min(last_high + REACH_BINS + 1, highest) + REACH_BINS) % size
    # A real signal's spectrum is mirrored about 0 and about half the sampling rate.
    mirrored = bins > size // 2
    band = coarse[np.where(mirrored, size - bins, bins)]
    real, imaginary = (
        np.ascontiguousarray(sliding_window_view(part, len(_WEIGHTS))) @ _WEIGHTS
        for part in (band.real, np.where(mirrored, -band.imag, band.imag))
    )
    fine = np.sqrt(real**2 + imaginary**2).ravel()
    return fine[: int(highest_cycles_per_sample * size * _FINE_PER_COARSE) + 1]
