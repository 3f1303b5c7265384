"""Zero-phase filters and resampling along time."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from scipy import signal

# Run forwards and backwards, order 2 falls by the paper's 24 dB an octave.
BUTTERWORTH_ORDER = 2
NOTCH_WIDTH_HZ = 2.0
PADDING_S = 5


def design_filter(rate_hz: float, mains_hz: int | None, band_hz: tuple[float, float] | None) -> np.ndarray:
    """Second-order sections of the band-pass and of a notch at the mains and each harmonic.

    An upper edge within 2% of the Nyquist frequency, or past it, is left to the amplifier's own filter.
    """
    ceiling_hz = 0.98 * rate_hz / 2
    sections = [np.array([[1.0, 0, 0, 1, 0, 0]])]
    for edge_hz, kind in zip(band_hz or (), ("highpass", "lowpass"), strict=False):
        if edge_hz < ceiling_hz:
            sections.append(signal.butter(BUTTERWORTH_ORDER, edge_hz, kind, fs=rate_hz, output="sos"))
    for line_hz in np.arange(mains_hz, min(ceiling_hz, 500), mains_hz) if mains_hz else ():
        sections.append(np.concatenate(signal.iirnotch(line_hz, line_hz / NOTCH_WIDTH_HZ, rate_hz))[None])
    return np.vstack(sections)


def filter_and_resample(
    samples: Sequence[np.ndarray],
    rate_hz: float,
    sections: np.ndarray,
    new_rate_hz: float,
    dropouts: np.ndarray,
) -> np.ndarray:
    """Filter one channel at a time, so that a long recording is never held in float64.

    Dropouts are crossed by a straight line first, or their edges would ring into the samples beside them.
    """
    ratio = Fraction(new_rate_hz / rate_hz).limit_denominator(10_000)
    count = len(dropouts)
    result = np.zeros((len(samples), -(-count * ratio.numerator // ratio.denominator)), np.float32)
    for row, channel in zip(result, samples, strict=True):
        values = channel.astype(float)
        lost = dropouts | ~np.isfinite(values)
        if lost.all():
            continue
        if lost.any():
            values[lost] = np.interp(np.flatnonzero(lost), np.flatnonzero(~lost), values[~lost])
        padding = min(count - 1, round(PADDING_S * rate_hz))
        values = signal.sosfiltfilt(sections, values, padtype="even", padlen=padding)
        row[:] = signal.resample_poly(values, ratio.numerator, ratio.denominator, padtype="line")
    return result
