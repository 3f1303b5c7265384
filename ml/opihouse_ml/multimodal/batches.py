"""Streams window tensors from the recordings' files on disk, so that memory holds two batches at most."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from opihouse_ml.linear import Scaling
from opihouse_udfs.physiology.windows import SLICES, samples_per_slice

Batch = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class StoredSignal:
    """Some channels of one preprocessed recording, stored as (time, channels)."""

    path: Path
    start_s: float
    rate_hz: float
    columns: np.ndarray
    is_smooth: bool  # gaze, whose last column is a category and may only be picked, never filtered

    def read(self, start_s: float, count: int, rate_hz: float) -> np.ndarray:
        samples = _open(self.path)
        first = round((start_s - self.start_s) * self.rate_hz)
        if rate_hz == self.rate_hz and 0 <= first <= len(samples) - count:
            return samples[first : first + count].take(self.columns, axis=1)
        if self.is_smooth or rate_hz == self.rate_hz:
            rows = first + np.round(np.arange(count) * self.rate_hz / rate_hz).astype(int)
            return samples[np.clip(rows, 0, len(samples) - 1)].take(self.columns, axis=1)
        piece = self.read(start_s, round(count * self.rate_hz / rate_hz), self.rate_hz)
        return np.asarray(signal.resample(piece, count), np.float32)


@lru_cache(maxsize=128)
def _open(path: Path) -> np.ndarray:
    return np.asarray(np.load(path, mmap_mode="r"))


class Window(NamedTuple):
    streams: tuple[StoredSignal, ...]
    start_s: float
    stop_s: float


class WindowSource:
    def __init__(
        self, windows: Sequence[Window], window_s: float, rate_hz: float, ignored_channels: Sequence[int] = ()
    ) -> None:
        self.windows, self.rate_hz, self._ignored = windows, rate_hz, list(ignored_channels)
        channels = sum(len(stream.columns) for stream in windows[0].streams)
        self.shape = (SLICES, samples_per_slice(window_s, rate_hz), channels)

    def read(self, row: int) -> list[np.ndarray]:
        """One window's (samples, channels) from each of its streams, without padding."""
        streams, start_s, stop_s = self.windows[row]
        count = min(self.shape[0] * self.shape[1], int((stop_s - start_s) * self.rate_hz + 1e-6))
        return [stream.read(start_s, count, self.rate_hz) for stream in streams]

    @cached_property
    def _moments(self) -> np.ndarray:
        """Each window's count, sum and sum of squares by channel: any split's scaling follows from them."""
        moments = np.empty((len(self.windows), 3, self.shape[2]))
        for row in range(len(self.windows)):
            values = np.hstack(self.read(row), dtype=float)
            missing = np.isnan(values)
            values[missing] = 0
            moments[row] = (~missing).sum(axis=0), values.sum(axis=0), np.einsum("ij,ij->j", values, values)
        return moments

    def scaling(self, rows: np.ndarray) -> Scaling:
        """Each channel's mean and SD over these windows. A channel that never varies in them is silenced."""
        count, total, squares = self._moments[rows].sum(axis=0)
        mean = total / np.maximum(count, 1)
        variance = squares / np.maximum(count, 1) - mean**2
        sd = np.sqrt(np.where(variance > 1e-12 * mean**2, variance, np.inf))
        sd[self._ignored] = np.inf
        return Scaling(mean.astype(np.float32), sd.astype(np.float32))

    def batch(self, rows: np.ndarray, scaling: Scaling) -> Batch:
        """z-scores, zero where missing (the training mean) and in the padding, and the unpadded lengths."""
        slices, samples, channels = self.shape
        tensor = np.empty((len(rows), slices * samples, channels), np.float32)
        lengths = np.empty(len(rows), np.int32)
        gain = 1 / scaling.sd
        for index, (window, row) in enumerate(zip(tensor, rows, strict=True)):
            parts = self.read(row)
            lengths[index] = length = len(parts[0])
            values = np.concatenate(parts, axis=1, out=window[:length])
            values -= scaling.mean
            values *= gain
            np.copyto(values, 0, where=np.isnan(values))
            window[length:] = 0
        return tensor.reshape(-1, *self.shape), lengths

    def batches(self, rows: np.ndarray, scaling: Scaling, size: int) -> Iterator[tuple[np.ndarray, Batch]]:
        """Yield each batch with its rows, reading the next one meanwhile."""
        groups = np.split(rows, range(size, len(rows), size))
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self.batch, groups[0], scaling)
            for index, group in enumerate(groups, 1):
                batch = coming.result()
                if index < len(groups):
                    coming = reader.submit(self.batch, groups[index], scaling)
                yield group, batch
