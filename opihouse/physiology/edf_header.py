"""What MNE does not tell of an EDF or BDF: each channel's own rate, and when an EDF+D's records began."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from opihouse.physiology.eeg_pauses import EegMark
from opihouse_udfs.physiology import channels as sites

ANNOTATIONS = ("EDF Annotations", "BDF Annotations")
TRIGGERS = ("status", "trigger")  # as MNE knows them; it repeats their values, and filters nothing
# A time-stamped annotations list of EDF+: onset, optional duration, texts.
TAL = re.compile(r"([+-]\d+\.?\d*)(?:\x15(\d+\.?\d*))?\x14([^\0]*)")


@dataclass(frozen=True)
class EdfHeader:
    path: Path
    labels: list[str]
    counts: np.ndarray  # each channel's samples in one record
    record_s: float
    sample_bytes: int
    is_discontinuous: bool

    @classmethod
    def of(cls, path: Path) -> "EdfHeader":
        with path.open("rb") as file:
            fixed = file.read(256).decode("latin1").replace("\0", " ")
            count = max(0, int(fixed[252:]))
            fields = file.read(256 * count).decode("latin1")
        labels = [fields[16 * at :][:16].strip(" \t\r\n") for at in range(count)]
        counts = np.array([int(fields[216 * count + 8 * at :][:8].partition("\0")[0]) for at in range(count)])
        sample_bytes = 3 if fixed.startswith("\xff") else 2
        return cls(path, labels, counts, float(fixed[244:252]) or 1.0, sample_bytes, fixed[195:197] == "+D")

    @property
    def record_count(self) -> int:
        """By the file's size, as MNE counts them."""
        data_bytes = self.path.stat().st_size - 256 * (len(self.labels) + 1)
        return data_bytes // (int(self.counts.sum()) * self.sample_bytes)

    @property
    def signals(self) -> dict[str, int]:
        return {
            label: int(count)
            for label, count in zip(self.labels, self.counts, strict=True)
            if label not in ANNOTATIONS and label.lower() not in TRIGGERS
        }

    @property
    def scalp_labels(self) -> list[str]:
        """Those of standard sites, or else all that are not known to be something else."""
        names = dict(zip(self.signals, sites.tidy_labels(list(self.signals)), strict=True))
        others = [
            label for label, name in names.items() if sites.EYE.search(name) or sites.NOT_SCALP.search(name)
        ]
        possible = [label for label in names if label not in others] or others
        return [label for label in possible if names[label] in sites.site_positions()] or possible

    @property
    def eeg_count(self) -> int:
        """The samples in one record of most scalp channels."""
        counts = sorted(map(self.signals.__getitem__, self.scalp_labels), reverse=True)
        return max(counts, key=counts.count)

    def record_times(self) -> tuple[np.ndarray, list[EegMark]]:
        """When each record began and each annotation fell, in seconds from the first record."""
        edges = np.concatenate([[0], np.cumsum(self.counts)]) * self.sample_bytes
        channels = [at for at, label in enumerate(self.labels) if label in ANNOTATIONS]
        starts_s, marks = [], []
        with self.path.open("rb") as file:
            for record in range(self.record_count):
                lists = []
                for at in channels:
                    file.seek(256 * (len(self.labels) + 1) + record * edges[-1] + edges[at])
                    lists += TAL.findall(file.read(edges[at + 1] - edges[at]).decode("latin1"))
                if not lists:
                    raise ValueError(
                        f"it is discontinuous, and record {record + 1} does not say when it began"
                    )
                starts_s.append(float(lists[0][0]))
                marks += [
                    EegMark(float(onset) - starts_s[0], float(length or 0), text)
                    for onset, length, texts in lists
                    for text in filter(None, texts.split("\x14"))
                ]
        return np.array(starts_s) - starts_s[0], marks
