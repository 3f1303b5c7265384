"""Power in the classic EEG bands, in short frames that any segment or window can average."""

import numpy as np
from scipy import fft, signal

from opihouse_udfs.conventions import TIME_TOLERANCE_S

BANDS_HZ = {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 45)}
FRAME_S = 1.0
HOP_S = 0.25


def frame_band_power(samples_uv: np.ndarray, rate_hz: float, dropouts: np.ndarray) -> np.ndarray:
    """(frames, channels, bands) in square microvolts, from (channels, time).

    It is each Hann-tapered frame's periodogram, summed over the band. Frames of one second blur power by
    about 1 Hz, so some leaks between neighbouring bands, and drift leaks into delta.

    A frame that touches a dropout is NaN, and so is a band that reaches past the Nyquist frequency.
    """
    length = round(FRAME_S * rate_hz)
    starts = np.round(np.arange(0, samples_uv.shape[1] / rate_hz, HOP_S) * rate_hz).astype(int)
    frames = starts[starts + length <= samples_uv.shape[1], None] + np.arange(length)
    taper = signal.get_window("hann", length).astype(np.float32)
    frequencies_hz = fft.rfftfreq(length, 1 / rate_hz).round(6)
    weights = np.stack(
        [(frequencies_hz >= low) & (frequencies_hz < high) for low, high in BANDS_HZ.values()], 1
    )
    weights = weights * np.float32(2 / (length * np.square(taper).sum()))
    power = np.empty((len(frames), len(samples_uv), len(BANDS_HZ)), np.float32)
    for index, channel in enumerate(samples_uv):
        pieces = channel[frames]
        power[:, index] = (
            np.abs(fft.rfft((pieces - pieces.mean(axis=1, keepdims=True)) * taper)) ** 2 @ weights
        )
    power[dropouts[frames].any(axis=1)] = np.nan
    power[:, :, [high > rate_hz / 2 for _, high in BANDS_HZ.values()]] = np.nan
    return power


def frames_within(start_s: float, stop_s: float) -> slice:
    """The frames that lie wholly between two times, counted from the recording's first sample.

    >>> frames_within(0.1, 2.0)
    slice(1, 5, None)
    """
    first = max(0, int(np.ceil((start_s - TIME_TOLERANCE_S) / HOP_S)))
    return slice(first, max(first, int(np.floor((stop_s + TIME_TOLERANCE_S - FRAME_S) / HOP_S)) + 1))


def mean_power(frames: np.ndarray) -> np.ndarray:
    """(channels, bands), over the frames that were observed; NaN where none was."""
    counts = np.isfinite(frames).sum(axis=0)
    return np.asarray(np.nansum(frames, axis=0, dtype=float) / np.where(counts, counts, np.nan))
