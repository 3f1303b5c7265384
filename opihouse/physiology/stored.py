"""One preprocessed recording's files in the store."""

import hashlib
import json
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from opihouse.files import written_whole
from opihouse.readers.prepared import Row
from opihouse.study import Study
from opihouse_udfs.physiology.gaze import Gaze


@dataclass(frozen=True)
class StoredRecording:
    stem: Path

    @classmethod
    def by_content_key(cls, study: Study) -> dict[str, "StoredRecording"]:
        """Everything in the store, under the key by which the warehouse knows it."""
        found = [
            cls(path.with_suffix(""))
            for signal in ("eeg", "gaze")
            for path in (study.store / signal).glob("*.json")
        ]
        return {stored.summary()["content_key"]: stored for stored in found}

    @property
    def signal_file(self) -> Path:
        """float32 of (time, channels) at the model rate: any window is one contiguous slice."""
        return Path(f"{self.stem}.signal.npy")

    def summary(self) -> Row:
        return dict(json.loads(Path(f"{self.stem}.json").read_bytes()))

    def band_power(self) -> np.ndarray:
        """(frames, channels, bands) in square microvolts, from before the Laplacian."""
        return np.asarray(np.load(f"{self.stem}.power.npy", mmap_mode="r"))

    def gaze(self) -> tuple[Gaze, float]:
        """The samples as the tracker timed them, smoothed but for directions, and an entropy bin's pixels."""
        with np.load(f"{self.stem}.gaze.npz") as saved:
            return Gaze(*(saved[field.name] for field in fields(Gaze))), float(saved["entropy_bin_px"])


def content_key(*arrays: np.ndarray) -> str:
    """By which a trained model knows a recording. Only other values change it, and no new code or name."""
    content = hashlib.sha256()
    for array in arrays:
        content.update(np.ascontiguousarray(array).data)
    return content.hexdigest()[:20]


def save_arrays(stem: Path, **arrays: np.ndarray | dict[str, np.ndarray]) -> None:
    """Write the files that `StoredRecording` reads: one for an array, or for several that have names."""
    for name, values in arrays.items():
        suffix = "npz" if isinstance(values, dict) else "npy"
        with written_whole(Path(f"{stem}.{name}.{suffix}")) as draft, draft.open("wb") as file:
            if isinstance(values, dict):
                np.savez(file, allow_pickle=False, **values)
            else:
                np.save(file, values)
