"""The sets of signals that the models are compared on, and their windows, features and covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import fft, signal

from opihouse.model_runs import Row
from opihouse.physiology.stored import StoredRecording
from opihouse_ml.multimodal.batches import StoredSignal, Window, WindowSource
from opihouse_ml.phrases import first_few
from opihouse_udfs.physiology.band_power import BANDS_HZ, frames_within, mean_power
from opihouse_udfs.physiology.gaze import SIGNALS
from opihouse_udfs.physiology.gaze_features import GAZE_FEATURES, gaze_features

LOW_DENSITY = 32
SHRINKAGE = 0.05
# Counts and tracked time would mostly tell how long the window is.
WINDOW_GAZE_FEATURES = [name for name in GAZE_FEATURES if not name.endswith(("_count", "tracked_s"))]


@dataclass(frozen=True)
class Inputs:
    """All that a saved model must know to read another recording in the same way."""

    name: str
    window_s: float
    rate_hz: float
    eeg_channels: tuple[str, ...] = ()
    eeg_unit: str | None = None
    gaze: bool = False
    kinematics: tuple[str, ...] = ()
    profile: str | None = None
    ignored: tuple[str, ...] = ()  # gaze signals and measures
    kinematics_rate_hz: float | None = None  # if a kinematic feature depends on it
    by_dominant_hand: bool = False  # whether a left-hander's kinematics change sides

    @property
    def channels(self) -> list[str]:
        return [*self.eeg_channels, *(SIGNALS if self.gaze else ())]

    def eeg_mismatch(self, row: Row) -> str | None:
        """Why this recording cannot give these inputs, if it cannot."""
        if absent := [channel for channel in self.eeg_channels if channel not in row["channels"]]:
            return f"Its EEG lacks the channels {first_few(absent)}."
        if row["model_unit"] != self.eeg_unit:
            return f"Its EEG is in {row['model_unit']}; the Laplacian makes the difference."
        # A slower recording lacks frequencies that the model has learnt from.
        if row["model_rate_hz"] < self.rate_hz:
            return f"Its EEG has a rate of only {row['model_rate_hz']:g} Hz."
        return None


@dataclass(frozen=True)
class Recordings:
    """Windows from the warehouse's index, and the rows of the recordings that they lie in."""

    stored: dict[str, StoredRecording]  # by content key
    windows: pd.DataFrame
    eeg: dict[str, Row]
    gaze: dict[str, Row]
    kinematics: pd.DataFrame  # row for row with `windows`

    def rows_with(self, inputs: Inputs) -> np.ndarray:
        usable = np.ones(len(self.windows), bool)
        if inputs.eeg_channels:
            fitting = [case_id for case_id, row in self.eeg.items() if not inputs.eeg_mismatch(row)]
            usable &= (self.windows["has_eeg"] & self.windows["case_id"].isin(fitting)).to_numpy()
        if inputs.gaze:
            usable &= self.windows["has_gaze"].to_numpy()
        if inputs.kinematics:
            usable &= self.kinematics.reindex(columns=inputs.kinematics).notna().any(axis=1).to_numpy()
        return np.flatnonzero(usable)


@dataclass(frozen=True)
class Features:
    values: np.ndarray  # (windows, features), NaN where undefined
    channels: Sequence[tuple[str, ...]]  # what each feature is credited to


class Dataset:
    """The windows that have all of one set of inputs."""

    def __init__(self, recordings: Recordings, inputs: Inputs) -> None:
        self.recordings, self.inputs = recordings, inputs
        self.rows = recordings.rows_with(inputs)
        self.windows = recordings.windows.iloc[self.rows].reset_index(drop=True)

    def stored(self, row: Row) -> StoredRecording:
        return self.recordings.stored[row["content_key"]]

    def _stream(self, row: Row, channels: tuple[str, ...]) -> StoredSignal:
        columns = np.array([row["channels"].index(channel) for channel in channels])
        path = self.stored(row).signal_file
        return StoredSignal(
            path, row["model_start_s"], row["model_rate_hz"], columns, row["signal"] == "gaze"
        )

    def _source(self, eeg_channels: tuple[str, ...], gaze: bool) -> WindowSource:
        wanted = [(self.recordings.eeg, eeg_channels), (self.recordings.gaze, SIGNALS if gaze else ())]
        streams = {
            case_id: tuple(self._stream(rows[case_id], channels) for rows, channels in wanted if channels)
            for case_id in self.windows["case_id"].unique()
        }
        spans = self.windows[["case_id", "window_start_s", "window_stop_s"]].itertuples(index=False)
        windows = [Window(streams[case_id], start_s, stop_s) for case_id, start_s, stop_s in spans]
        names = [name for _, channels in wanted for name in channels]
        ignored = [at for at, name in enumerate(names) if name in self.inputs.ignored]
        return WindowSource(windows, self.inputs.window_s, self.inputs.rate_hz, ignored)

    @cached_property
    def source(self) -> WindowSource:
        return self._source(self.inputs.eeg_channels, self.inputs.gaze)

    @cached_property
    def summaries(self) -> Features:
        """Log absolute and relative band power, the gaze measures and the segment's kinematic features."""
        inputs = self.inputs
        channels = [(channel,) for _ in range(2) for channel in inputs.eeg_channels for _ in BANDS_HZ]
        channels += [(name,) for name in (*(WINDOW_GAZE_FEATURES if inputs.gaze else ()), *inputs.kinematics)]
        values = np.empty((len(self.windows), len(channels) - len(inputs.kinematics)), np.float32)
        for case_id, windows in self.windows.groupby("case_id"):
            spans = windows[["window_start_s", "window_stop_s"]].to_numpy()
            parts = [self._band_power(case_id, spans)] if inputs.eeg_channels else []
            values[windows.index] = np.hstack(parts + ([self._gaze(case_id, spans)] if inputs.gaze else []))
        kinematics = self.recordings.kinematics.reindex(columns=inputs.kinematics).iloc[self.rows]
        # Like a logarithm for features that span decades, but defined for correlations and zeros too.
        return Features(np.hstack([values, np.arcsinh(kinematics.to_numpy(np.float32))]), channels)

    def _band_power(self, case_id: str, spans: np.ndarray) -> np.ndarray:
        row = self.recordings.eeg[case_id]
        frames, columns = self.stored(row).band_power(), self._stream(row, self.inputs.eeg_channels).columns
        power = np.array(
            [mean_power(frames[frames_within(*span)][:, columns]) for span in spans - row["start_s"]]
        )
        power[power <= 0] = np.nan
        relative = power / np.nansum(power, axis=2, keepdims=True)
        return np.asarray(np.log(np.hstack([power, relative])).reshape(len(spans), -1))

    def _gaze(self, case_id: str, spans: np.ndarray) -> np.ndarray:
        gaze, entropy_bin_px = self.stored(self.recordings.gaze[case_id]).gaze()
        found = [gaze_features(gaze.between(*span), gaze.interval_s, entropy_bin_px) for span in spans]
        values = np.array([[features[name] for name in WINDOW_GAZE_FEATURES] for features in found])
        return np.where([name in self.inputs.ignored for name in WINDOW_GAZE_FEATURES], np.nan, values)

    @cached_property
    def covariances(self) -> Features:
        """The matrix logarithm of each band's covariance between at most 32 channels, as a vector."""
        names = self.inputs.eeg_channels[:: -(-len(self.inputs.eeg_channels) // LOW_DENSITY)]
        source = self._source(names, gaze=False)
        bands = [band for band in BANDS_HZ.values() if band[1] <= source.rate_hz / 2]
        first, second = np.triu_indices(len(names))
        values = np.empty((len(self.windows), len(bands) * len(first)), np.float32)
        for row in range(len(values)):
            samples = np.nan_to_num(source.read(row)[0])
            taper = signal.get_window(("tukey", 0.25), len(samples))[:, None]
            spectrum = fft.rfft((samples - samples.mean(axis=0)) * taper, axis=0) / len(samples)
            frequencies_hz = fft.rfftfreq(len(samples), 1 / source.rate_hz)
            in_bands = [spectrum[(frequencies_hz >= low) & (frequencies_hz < high)] for low, high in bands]
            variances, axes = np.linalg.eigh([(part.conj().T @ part).real for part in in_bands])
            # Re-referencing and short windows leave zero eigenvalues, which have no logarithm.
            logs = np.log(variances + SHRINKAGE * variances.mean(axis=1, keepdims=True) + 1e-30)
            values[row] = ((axes * logs[:, None]) @ axes.mT)[:, first, second].ravel()
        return Features(
            values, [(names[i], names[j]) for _ in bands for i, j in zip(first, second, strict=True)]
        )
