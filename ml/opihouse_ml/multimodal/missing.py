"""What recordings lack of a model's inputs. Imputing whole signals would make up a score."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from opihouse_ml.multimodal.inputs import WINDOW_GAZE_FEATURES, Dataset
from opihouse_ml.multimodal.labelled_windows import SEGMENT_KEY
from opihouse_ml.phrases import first_few
from opihouse_udfs.physiology.gaze import MOVEMENT, SIGNALS, UNKNOWN
from opihouse_udfs.physiology.gaze_features import GAZE_FEATURES, signals_behind

# Of a segment's samples, and of its kinematic features.
OBSERVED_SHARE = 0.5


class Shortfall(NamedTuple):
    refusal: str | None
    caution: str = ""


def find_shortfalls(dataset: Dataset, used: list[str]) -> Iterator[Shortfall]:
    """For each segment of the dataset's recordings. `used` are the model's channels or features."""
    needs = [need for name in used if name not in dataset.inputs.kinematics for need in _needs(name)]
    for _, windows in dataset.recordings.windows.groupby(SEGMENT_KEY, sort=False):
        rows = np.flatnonzero(np.isin(dataset.rows, windows.index))
        if not len(rows):
            yield Shortfall(_why_no_windows(dataset, windows))
            continue
        stretches = (np.hstack(dataset.source.read(row)) for row in rows.tolist())
        observed = _observed_channels(dataset.inputs.channels, stretches, OBSERVED_SHARE)
        if lost := list(dict.fromkeys(name for need in needs if observed.isdisjoint(need) for name in need)):
            yield Shortfall(f"The model uses {first_few(lost)}, missing in all or most of the segment.")
            continue
        features = [name for name in used if name in dataset.inputs.kinematics]
        values = dataset.recordings.kinematics.loc[windows.index[0]].reindex(features)
        absent = values.index[values.isna()].tolist()
        if absent and len(absent) >= OBSERVED_SHARE * len(features):
            yield Shortfall(f"It lacks half or more of the model's kinematic features: {first_few(absent)}.")
            continue
        stand_ins = {
            "Faulty, and interpolated": _faulty_channels(dataset, windows["case_id"].iloc[0], used),
            "Missing, and taken as average": absent,
        }
        yield Shortfall(
            None, " ".join(f"{what}: {first_few(names)}." for what, names in stand_ins.items() if names)
        )


def unshared_gaze(dataset: Dataset) -> tuple[str, ...]:
    """The gaze signals and measures that some of the dataset's recordings have and others lack throughout."""
    recordings = [dataset.recordings.gaze[case_id] for case_id in dataset.windows["case_id"].unique()]
    by_case = [
        _observed_channels(
            row["channels"], [np.load(dataset.stored(row).signal_file, mmap_mode="r")], share=0
        )
        for row in recordings
    ]

    def is_had(name: str) -> set[bool]:
        return {all(not observed.isdisjoint(need) for need in _needs(name)) for observed in by_case}

    return tuple(name for name in (*SIGNALS, *WINDOW_GAZE_FEATURES) if len(is_had(name)) > 1)


def _needs(name: str) -> list[tuple[str, ...]]:
    """Each need is met by any one of its signals."""
    return signals_behind(name) if name in GAZE_FEATURES else [(name,)]


def _why_no_windows(dataset: Dataset, windows: pd.DataFrame) -> str:
    inputs = dataset.inputs
    if inputs.eeg_channels:
        if not windows["has_eeg"].any():
            return "It has no usable EEG."
        if mismatch := inputs.eeg_mismatch(dataset.recordings.eeg[windows["case_id"].iloc[0]]):
            return mismatch
    if inputs.gaze and not (windows["has_gaze"] & (windows["has_eeg"] | (not inputs.eeg_channels))).any():
        return "It has no tracked gaze, or none that could be aligned."
    return f"It has no kinematic features of the profile {inputs.profile}."


def _observed_channels(channels: list[str], stretches: Iterable[np.ndarray], share: float) -> set[str]:
    finite, samples, is_classified = np.zeros(len(channels)), 0, False
    for values in stretches:
        finite += np.isfinite(values).sum(axis=0)
        samples += len(values)
        is_classified |= MOVEMENT in channels and bool((values[:, channels.index(MOVEMENT)] != UNKNOWN).any())
    observed = {
        name for name, count in zip(channels, finite, strict=True) if count >= max(share * samples, 1)
    }
    # An export without movement types is stored as unclassified throughout.
    return observed if is_classified else observed - {MOVEMENT}


def _faulty_channels(dataset: Dataset, case_id: str, used: list[str]) -> list[str]:
    if not dataset.inputs.eeg_channels:
        return []
    details = dataset.stored(dataset.recordings.eeg[case_id]).summary()["channel_details"]
    return [row["channel"] for row in details if row["status"] != "good" and row["channel"] in used]
