"""Channel labels as devices write them, and where the channels sit on the scalp."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

OLD_NAMES = {"t3": "T7", "t4": "T8", "t5": "P7", "t6": "P8"}
EYE = re.compile(r"(?i)eog|^(loc|roc)$")
NOT_SCALP = re.compile(
    r"(?i)^([ma][12]|[lr]m|exg\d*|bip\d*|aux\d*|status|marker|photic|gsr\d*|eda|temp|pulse|spo2)$"
    r"|ecg|ekg|emg|resp|trig|^sti|^acc|^gyr|^erg"
)
REFERENCES = re.compile(r"(?i)-(ref|le|avg?|car|[ma][12])$")
# A site's first two letters name its row of the 10-05 system, or the row in front for sites between two.
REGIONS = {
    "occipital": re.compile(r"PO|O|I"),
    "temporal": re.compile(r"F?FT|T"),
    "parietal": re.compile(r"CP|P"),
    "central": re.compile(r"FC|C"),
    "frontal": re.compile(r"AF|F|N"),
}


@cache
def site_positions() -> dict[str, np.ndarray]:
    """The 10-05 sites on the unit sphere: x to the right ear, y to the nose, z to the vertex."""
    import mne

    sites = mne.channels.make_standard_montage("spherical_1005").get_positions()["ch_pos"]
    return {name: position / np.linalg.norm(position) for name, position in sites.items()}


def tidy_labels(labels: Sequence[str]) -> list[str]:
    """Turn labels such as `EEG T3`, `Fc5.`, `FP1-REF` and `EEGFp1CPz` into 10-05 names where they are."""
    spellings = {name.lower(): name for name in site_positions()} | OLD_NAMES
    names = [
        REFERENCES.sub("", re.sub(r"(?i)^EEG[ _:-]*", "", label.strip(" ."))) or label for label in labels
    ]
    # Some exporters append the one reference to every label. A bipolar montage has no common ending.
    for reference in sorted(spellings, key=len, reverse=True):
        stems = [re.sub(rf"(?i)(?<=[^-])-?{reference}$", "", name) for name in names]
        renamed = sum(
            stem != name and stem.lower() in spellings for stem, name in zip(stems, names, strict=True)
        )
        if renamed > len(names) / 2:
            names = stems
            break
    return [spellings.get(name.lower(), name) for name in names]


def region_of(site: str) -> str:
    """
    >>> [region_of(site) for site in ("Fp1", "FCC3h", "FTT9h", "CP1", "POO3h")]
    ['frontal', 'central', 'temporal', 'parietal', 'occipital']
    """
    return next((region for region, rows in REGIONS.items() if rows.match(site)), "temporal")


def flatten_scalp(positions: np.ndarray) -> np.ndarray:
    """Project unit positions for a map with the nose up: the vertex at 0, the nasion and ears at radius 1."""
    radius = np.arccos(np.clip(positions[:, 2], -1, 1)) / (np.pi / 2)
    azimuth = np.arctan2(positions[:, 1], positions[:, 0])
    return np.column_stack([radius * np.cos(azimuth), radius * np.sin(azimuth)])
