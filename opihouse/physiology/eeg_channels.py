"""Decides what each channel of an EEG file is."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from opihouse.readers.prepared import Row
from opihouse.settings.physiology import EegSettings
from opihouse_udfs.physiology import channels as sites

FAULTS = ("flat", "railed", "noisy")
FEWEST_TO_INTERPOLATE = 8

Montages = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Channels:
    labels: list[str]
    names: list[str]
    # good, eog, excluded or not_eeg, until inspection replaces `good` with a fault.
    statuses: np.ndarray
    has_positions: bool

    @property
    def montage(self) -> np.ndarray:
        """The channels that a model sees: a faulty one keeps its place, so that recordings stay alike."""
        return np.flatnonzero(np.isin(self.statuses, ("good", *FAULTS)))

    @property
    def is_good(self) -> np.ndarray:
        """Along the montage."""
        return np.asarray(self.statuses[self.montage] == "good")

    @property
    def can_interpolate(self) -> bool:
        return self.has_positions and bool(self.is_good.sum() >= FEWEST_TO_INTERPOLATE)

    @property
    def positions(self) -> np.ndarray:
        return np.array([sites.site_positions()[self.names[index]] for index in self.montage])

    def named(self, *statuses: str) -> list[str]:
        return [name for name, status in zip(self.names, self.statuses, strict=True) if status in statuses]

    def rows(self, amplitude_uv: np.ndarray) -> list[Row]:
        rows = []
        for name, label, status, amplitude in zip(
            self.names, self.labels, self.statuses, amplitude_uv, strict=True
        ):
            row = {"channel": name, "label": label, "status": str(status), "amplitude_uv": float(amplitude)}
            if self.has_positions and name in sites.site_positions():
                ((x, y),) = sites.flatten_scalp(sites.site_positions()[name][None]).round(4).tolist()
                row |= {"region": sites.region_of(name), "scalp_x": x, "scalp_y": y}
            rows.append(row)
        return rows


def identify_channels(labels: list[str], settings: EegSettings, montages: Montages) -> Channels:
    renamed = settings.channel_names
    tidied = zip(labels, sites.tidy_labels(labels), strict=True)
    names = sites.tidy_labels([renamed.get(label, renamed.get(name, name)) for label, name in tidied])
    counts = Counter(names)
    names = [
        f"{label} ({n})" if counts[name] > 1 else name
        for n, (label, name) in enumerate(zip(labels, names, strict=True), 1)
    ]
    is_eye = np.array([bool(sites.EYE.search(name)) for name in names])
    is_other = np.array([bool(sites.NOT_SCALP.search(name)) for name in names])
    is_site = np.array([name in sites.site_positions() for name in names])
    # On a cap with its own numbering, a C3 or P4 among the names need not be the standard site.
    has_positions = bool(is_site.sum() > (~is_eye & ~is_other).sum() / 2)
    if not has_positions:
        is_other &= ~np.isin(names, ("A1", "A2"))  # BioSemi's first two, not the earlobes

    excluded = settings.exclude_channels
    if excluded == "paper":
        excluded = list(montages["paper_excluded"]) if set(montages["paper116"]) <= set(names) else []
    unwanted = {name.lower() for name in (*excluded, *sites.tidy_labels(excluded))}
    is_excluded = [
        bool(unwanted & {name.lower(), label.lower()}) for name, label in zip(names, labels, strict=True)
    ]
    statuses = np.select(
        [is_excluded, is_eye, is_other | (~is_site & has_positions)], ["excluded", "eog", "not_eeg"], "good"
    )
    return Channels(labels, names, statuses.astype(object), has_positions)
