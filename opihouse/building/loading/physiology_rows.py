"""The source table of the recordings in eeg/ and gaze/, each placed on its case's clock."""

import csv
from collections import defaultdict

import pyarrow as pa

from opihouse.building.issues import ISSUE
from opihouse.building.loading.loader import Loader
from opihouse.building.project import PROJECT
from opihouse.case_folders import EEG, GAZE
from opihouse.errors import DataIssue
from opihouse.physiology.fixation_filters import choose_sources, own_source
from opihouse.readers.prepared import Row

TEXT, NUMBER = pa.string(), pa.float64()
CHANNEL = pa.struct(
    dict.fromkeys(("channel", "label", "status", "region"), TEXT)
    | dict.fromkeys(("amplitude_uv", "scalp_x", "scalp_y"), NUMBER)
)
COLUMNS = pa.schema(
    dict.fromkeys(
        ("case_id", "signal", "source_file", "store_name", "content_key", "alignment", "model_unit"), TEXT
    )
    | dict.fromkeys(("start_s", "stop_s", "offset_s", "observed_share", "rate_hz", "scale"), NUMBER)
    | dict.fromkeys(("model_rate_hz", "model_start_s"), NUMBER)
    | dict.fromkeys(("mains_hz", "ocular_components", "muscle_components"), pa.int64())
    | {"fixation_filter": TEXT}
    | {"channels": pa.list_(TEXT), "channel_details": pa.list_(CHANNEL), "issues": pa.list_(ISSUE)}
)
# All that aligning gaze needs of the EEG, so that no other change to that has the gaze read again.
EEG_CLOCK = ("start_s", "stop_s", "duration_s", "model_rate_hz", "triggers_s", "started_at")


def load_physiology(loader: Loader) -> list[Row]:
    for signal, settings in (("eeg", loader.settings.eeg), ("gaze", loader.settings.gaze)):
        if unknown := sorted(settings.offsets_s.keys() - loader.case_ids):
            cause = f"{signal}.offsets_s names cases that do not exist: {', '.join(unknown)}."
            loader.issues.append(DataIssue("warning", "study.yml", cause, "Correct the ids, in quotes."))
    eeg = _load_eeg(loader)
    signals = {"eeg": eeg, "gaze": _load_gaze(loader, eeg)}
    return [row | {"signal": signal} for signal, rows in signals.items() for row in rows.values()]


def read_montages() -> dict[str, list[str]]:
    channels = defaultdict(list)
    with (PROJECT / "seeds" / "eeg_montages.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            channels[row["montage"]].append(row["channel"])
    return dict(channels)


def _load_eeg(loader: Loader) -> dict[str, Row]:
    """An offset is applied afterwards, so that stating one has no EEG preprocessed again."""
    offsets_s = loader.settings.eeg.offsets_s
    options = loader.settings.eeg.model_copy(update={"offsets_s": {}}), read_montages()
    rows = loader.load(EEG, loader.find(EEG), lambda _: options)
    for case_id, row in rows.items():
        if "store_name" in row:
            start_s = offsets_s.get(case_id, 0.0)
            row |= {"start_s": start_s, "stop_s": start_s + row["duration_s"], "model_start_s": start_s}
            row |= {"offset_s": start_s, "alignment": "stated_offset" if case_id in offsets_s else "assumed"}
    return rows


def _load_gaze(loader: Loader, eeg: dict[str, Row]) -> dict[str, Row]:
    """A file's fixation filter is known only once it is read, so those that must change are read twice."""
    settings, found = loader.settings.gaze, loader.find(GAZE)

    def options_of(case_id: str) -> tuple[object, ...]:
        offset_s = settings.offsets_s.get(case_id, settings.offset_s)
        own = settings.model_copy(update={"offset_s": offset_s, "offsets_s": {}})
        row = eeg.get(case_id)
        clock = row and {name: row[name] for name in EEG_CLOCK if name in row}
        return own, clock, loader.settings.eeg.model_rate_hz

    rows = loader.load(GAZE, found, options_of)
    usable = [row for row in rows.values() if "store_name" in row]
    sources, issue = choose_sources(usable, settings)
    if issue:
        loader.issues.append(issue)
    changed = {
        row["case_id"]: source
        for row, source in zip(usable, sources, strict=True)
        if source != own_source(row, settings) and not loader.is_check
    }
    return rows | loader.load(GAZE, {case_id: found[case_id] for case_id in changed}, options_of, changed)
