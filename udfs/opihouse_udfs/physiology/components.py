"""Finds ocular and muscle sources by independent component analysis, with fixed rules in place of an eye."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import signal

SHORTEST_S = 10
FEWEST_CHANNELS = 8
MOST_COMPONENTS = 20
EXCERPT_SAMPLES = 60_000
EXCERPT_PIECE_S = 4
FIT_SAMPLES = 8_000

OCULAR_SLOW_SHARE = 0.6  # of the power from 1 to 40 Hz that lies below 6 Hz
OCULAR_PEAK_UV = 40.0
OCULAR_FRONT_SHARE = 0.7  # of the scalp map's energy that lies in the front of the head
EOG_CORRELATION = 0.7
MUSCLE_BAND_RATIO = 0.8  # density from 25 to 75 Hz over density from 7 to 20 Hz; brain sources are far below
MUSCLE_FOCAL_SHARE = 0.6  # of the scalp map's energy in its strongest tenth of channels


@dataclass(frozen=True)
class Components:
    maps: np.ndarray  # (channels, components)
    unmixing: np.ndarray  # (components, channels)
    is_ocular: np.ndarray
    is_muscle: np.ndarray

    def removal(self, chosen: np.ndarray) -> np.ndarray:
        """The matrix that subtracts the chosen components and keeps everything else."""
        return np.eye(len(self.maps)) - self.maps[:, chosen] @ self.unmixing[chosen]


def excerpt(samples: np.ndarray, rate_hz: float, dropouts: np.ndarray) -> np.ndarray:
    """Observed pieces from all over (channels, time), without drift below 1 Hz, which misleads the fit."""
    observed = np.flatnonzero(~dropouts)
    length = round(EXCERPT_PIECE_S * rate_hz)
    if len(observed) > EXCERPT_SAMPLES:
        starts = np.linspace(0, len(observed) - length, EXCERPT_SAMPLES // length).astype(int)
        pieces = samples[:, observed[starts[:, None] + np.arange(length)]]
    else:
        pieces = samples.take(observed[None], axis=1)
    high_pass = signal.butter(2, 1.0, "highpass", fs=rate_hz, output="sos")
    return np.asarray(signal.sosfiltfilt(high_pass, pieces, padtype="even")).reshape(len(samples), -1)


def find_components(
    eeg_uv: np.ndarray, eog_uv: np.ndarray, rate_hz: float, positions: np.ndarray | None
) -> Components:
    """Decompose an `excerpt` by FastICA, and label each component by its spectrum and scalp map.

    A component that mixes brain and artefact is labelled whole, so removing it takes some brain signal too.
    With neither positions nor EOG channels, no component is called ocular.
    """
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    fitted = eeg_uv[:, :: -(-eeg_uv.shape[1] // FIT_SAMPLES)].T
    variances = np.linalg.eigvalsh(np.cov(fitted.T))
    rank = int((variances > 1e-8 * variances[-1]).sum())
    ica = FastICA(min(rank, MOST_COMPONENTS), max_iter=100, tol=1e-3, random_state=0)
    with warnings.catch_warnings():
        # Near-Gaussian brain sources keep rotating among themselves long after the artefacts have settled.
        warnings.simplefilter("ignore", ConvergenceWarning)
        ica.fit(fitted)
    sources = ica.components_ @ eeg_uv
    # Against the median channel, a map reads the same under any reference.
    energy = np.square(ica.mixing_ - np.median(ica.mixing_, axis=0))
    peak_uv = np.quantile(np.abs(sources), 0.998, axis=1) * np.sqrt(energy.max(axis=0))
    energy /= energy.sum(axis=0)
    frequencies_hz, density = signal.welch(sources, rate_hz, nperseg=round(rate_hz))

    def band(low_hz: float, high_hz: float) -> np.ndarray:
        return np.asarray(density[:, (frequencies_hz >= low_hz) & (frequencies_hz < high_hz)])

    from_eyes = np.zeros(len(sources), bool)
    if positions is not None:
        # Fp, AF, F7 and F8 lie around the eyes; Fz and F3, where frontal theta peaks, do not.
        by_eyes = (positions[:, 1] > 0.5) & (positions[:, 2] < 0.6)
        in_front = energy[positions[:, 1] > 0.25].sum(axis=0) >= OCULAR_FRONT_SHARE
        from_eyes = by_eyes[energy.argmax(axis=0)] & in_front
    if len(eog_uv):
        correlations = np.corrcoef(sources, eog_uv)[: len(sources), len(sources) :]
        from_eyes |= np.abs(correlations).max(axis=1) >= EOG_CORRELATION
    is_slow = band(1, 6).sum(axis=1) >= OCULAR_SLOW_SHARE * band(1, 40).sum(axis=1)
    is_ocular = from_eyes & is_slow & (peak_uv >= OCULAR_PEAK_UV)

    is_muscle = np.zeros(len(sources), bool)
    fast = band(25, min(75, 0.4 * rate_hz))
    if fast.shape[1] >= 10:
        level = np.median(fast, axis=1)
        is_broadband = fast.mean(axis=1) < 2 * level
        is_focal = np.sort(energy, axis=0)[-max(2, len(energy) // 10) :].sum(axis=0) >= MUSCLE_FOCAL_SHARE
        is_muscle = (level >= MUSCLE_BAND_RATIO * band(7, 20).mean(axis=1)) & is_broadband & is_focal
    return Components(ica.mixing_, ica.components_, is_ocular, is_muscle & ~is_ocular)
