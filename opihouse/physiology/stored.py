"""One preprocessed recording's files in the store."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from opihouse.errors import DataIssue
from opihouse.files import write_whole
from opihouse.study import Study
from opihouse_udfs.physiology.gaze import Gaze

Row = dict[str, Any]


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
        return self.stem.with_suffix(".signal.npy")

    @property
    def summary_file(self) -> Path:
        """Written last, so the other files are whole where this one exists."""
        return self.stem.with_suffix(".json")

    def summary(self) -> Row:
        return dict(json.loads(self.summary_file.read_text(encoding="utf-8")))

    def band_power(self) -> np.ndarray:
        """(frames, channels, bands) in square microvolts, from before the Laplacian."""
        return np.asarray(np.load(self.stem.with_suffix(".power.npy"), mmap_mode="r"))

    def gaze(self) -> tuple[Gaze, float]:
        """The samples as the tracker timed them, smoothed but for directions, and an entropy bin's pixels."""
        with np.load(self.stem.with_suffix(".gaze.npz")) as saved:
            return Gaze(*(saved[field.name] for field in fields(Gaze))), float(saved["entropy_bin_px"])

    def save_band_power(self, frames: np.ndarray) -> None:
        np.save(self.stem.with_suffix(".power.npy"), frames)

    def save_gaze(self, gaze: Gaze, entropy_bin_px: float) -> None:
        np.savez(self.stem.with_suffix(".gaze.npz"), entropy_bin_px=entropy_bin_px, **asdict(gaze))

    def finish(self, signal: np.ndarray, summary: Row, issues: list[DataIssue]) -> None:
        np.save(self.signal_file, signal)
        content = hashlib.sha256(signal.data)
        if "channel_details" in summary:
            content.update(self.band_power().tobytes())
        else:
            gaze, entropy_bin_px = self.gaze()
            for part in (*asdict(gaze).values(), np.array(entropy_bin_px)):
                content.update(part.tobytes())
        whole = summary | {
            "content_key": content.hexdigest()[:20],
            "issues": [asdict(issue) for issue in issues],
        }
        write_whole(self.summary_file, json.dumps(whole))
