"""What a raw EEG says about itself: its scale, its broken channels and its mains frequency."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage, signal

PLAUSIBLE_UV = (0.3, 1000.0)  # RMS from 2 to 40 Hz of a recording's median channel
AMPLIFIER_RANGE_UV = 2e6
FLAT_TIMES_MEDIAN = 0.01
FLAT_SHARE = 0.2
RAILED_SHARE = 0.01
NOISY_TIMES_MEDIAN = 10.0
NOISY_UV = 100.0
MAINS_PROMINENCE = 2.0
SPECTRUM_SECONDS = 120


@dataclass(frozen=True)
class Spectrum:
    """Each channel's median power density in bins of 1 Hz, which brief artefacts do not move."""

    frequencies_hz: np.ndarray
    density: np.ndarray

    @classmethod
    def of(cls, samples: np.ndarray, rate_hz: float) -> "Spectrum":
        length = round(rate_hz)
        starts = (
            np.unique(np.linspace(0, samples.shape[1] // length - 1, SPECTRUM_SECONDS).astype(int)) * length
        )
        seconds = samples[:, starts[:, None] + np.arange(length)].astype(float)
        frequencies_hz, density = signal.periodogram(seconds, rate_hz, "hann")
        # The median of a noise periodogram is ln 2 times its mean.
        return cls(frequencies_hz, np.median(density, axis=1) / np.log(2))

    def between(self, low_hz: float, high_hz: float) -> np.ndarray:
        return self.density[:, (self.frequencies_hz >= low_hz) & (self.frequencies_hz <= high_hz)]

    @property
    def amplitude(self) -> np.ndarray:
        return np.sqrt(self.between(2, 40).sum(axis=1))


def plausible_scale(amplitude_uv: np.ndarray, peak_uv: np.ndarray) -> float:
    """The power of 1000 that gives the median live channel the size of scalp EEG; 1 if it has that already.

    The peak, offset included, overrules the amplitude: a poor recording can be of any size, but no amplifier
    records volts.

    >>> [plausible_scale(*np.array(sizes)[:, None]) for sizes in ((12, 90), (12e3, 9e4), (110, 15e6))]
    [1.0, 0.001, 0.001]
    """
    is_live = amplitude_uv > 0
    if not is_live.any():
        return 1.0
    amplitude, peak = np.median(amplitude_uv[is_live]), np.median(peak_uv[is_live])
    power = 0 if PLAUSIBLE_UV[0] <= amplitude < PLAUSIBLE_UV[1] else -np.floor(np.log10(amplitude) / 3)
    return float(1000.0 ** int(min(power, max(np.floor(np.log10(AMPLIFIER_RANGE_UV / peak) / 3), -3))))


def channel_faults(samples: Sequence[np.ndarray], rate_hz: float, amplitude_uv: np.ndarray) -> list[str]:
    """Name each channel `good`, `flat`, `railed` or `noisy`."""
    length = round(rate_hz)
    median_uv = np.median(amplitude_uv)
    flat_uv, noisy_uv = FLAT_TIMES_MEDIAN * median_uv, max(NOISY_UV, NOISY_TIMES_MEDIAN * median_uv)
    faults: list[str] = []
    for channel, amplitude in zip(samples, amplitude_uv, strict=True):
        low, high = channel.min(), channel.max()
        held = (channel[2:] == channel[1:-1]) & (channel[2:] == channel[:-2])
        at_rail = held & ((channel[2:] == low) | (channel[2:] == high))
        seconds = channel[: len(channel) // length * length].reshape(-1, length)
        if low < high and at_rail.mean() >= RAILED_SHARE:
            faults.append("railed")
        elif amplitude <= flat_uv or (np.ptp(seconds, axis=1) == 0).mean() >= FLAT_SHARE:
            faults.append("flat")
        else:
            faults.append("noisy" if amplitude > noisy_uv else "good")
    return faults


def find_mains(spectrum: Spectrum) -> int | None:
    """50 or 60, whichever stands higher above the spectrum beside it; None if neither stands out."""
    prominence = {}
    for mains_hz in (50, 60):
        peak, beside = (
            spectrum.between(mains_hz - 0.5, mains_hz + 0.5),
            spectrum.between(mains_hz - 6, mains_hz + 6),
        )
        if peak.size:
            floor = np.maximum(np.median(beside, axis=1), np.finfo(float).tiny)
            prominence[mains_hz] = np.quantile(peak.max(axis=1) / floor, 0.75)
    best = max(prominence, key=prominence.__getitem__, default=None)
    return best if best and prominence[best] >= MAINS_PROMINENCE else None


def mains_to_signal(spectrum: Spectrum, mains_hz: int) -> float:
    """The median channel's power at the mains frequency over its power from 2 to 40 Hz."""
    line = spectrum.between(mains_hz - 1, mains_hz + 1).sum(axis=1)
    return float(np.median(line) / np.median(spectrum.amplitude**2))


def find_dropouts(channels: Sequence[np.ndarray], rate_hz: float) -> np.ndarray:
    """Mark the samples where no channel is a number or none changes: lost packets and an EDF's padding."""
    still, absent = np.ones((2, len(channels[0])), bool)
    for channel in channels:
        missing = ~np.isfinite(channel)
        still[1:] &= (channel[1:] == channel[:-1]) | missing[1:]
        absent &= missing
    held = ndimage.binary_opening(still, np.ones(max(4, round(rate_hz / 25)), bool))
    # The first sample of a held stretch differs from the one before it, but is no more real.
    held[:-1] |= held[1:] & ~absent[1:]
    return held | absent
