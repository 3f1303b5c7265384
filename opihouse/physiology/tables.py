"""What dbt and `check` call. A study without EEG or gaze gets empty tables and imports nothing more."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.building.context import Build
from opihouse.building.issues import ISSUE
from opihouse.errors import DataIssue

TEXT, NUMBER = pa.string(), pa.float64()
CHANNEL = pa.struct(
    dict.fromkeys(("channel", "label", "status", "region"), TEXT)
    | dict.fromkeys(("amplitude_uv", "scalp_x", "scalp_y"), NUMBER)
)
RECORDINGS = pa.schema(
    dict.fromkeys(
        ("case_id", "signal", "source_file", "store_name", "content_key", "alignment", "model_unit"), TEXT
    )
    | dict.fromkeys(("start_s", "stop_s", "offset_s", "observed_share", "rate_hz", "scale"), NUMBER)
    | dict.fromkeys(("model_rate_hz", "model_start_s"), NUMBER)
    | dict.fromkeys(("mains_hz", "ocular_components", "muscle_components"), pa.int64())
    | {"fixation_filter": TEXT}
    | {"channels": pa.list_(TEXT), "channel_details": pa.list_(CHANNEL), "issues": pa.list_(ISSUE)}
)
WINDOW = pa.struct(
    dict.fromkeys(("window_s", "window_start_s", "window_stop_s"), NUMBER)
    | {"window_number": pa.int64(), "has_eeg": pa.bool_(), "has_gaze": pa.bool_()}
)
SEGMENTS = pa.schema(
    {"case_id": TEXT, "step": TEXT, "start_s": NUMBER, "stop_s": NUMBER}
    | dict.fromkeys(("eeg_observed_fraction", "gaze_covered_fraction", "gaze_observed_fraction"), NUMBER)
    | {"band_power": pa.list_(pa.struct({"channel": TEXT, "band": TEXT, "power_uv2": NUMBER}))}
    | {"gaze": pa.map_(TEXT, NUMBER), "windows": pa.list_(WINDOW), "issues": pa.list_(ISSUE)}
)


def _has_files(build: Build) -> bool:
    return any(any((build.study.root / signal).glob("[!.]*")) for signal in ("eeg", "gaze"))


def checked_recordings(build: Build) -> tuple[list[str], list[DataIssue]]:
    """For `opihouse check`: a line about each readable file, and the issues that need no preprocessing."""
    if not _has_files(build):
        return [], []
    from opihouse.physiology.checking import check_recordings

    return check_recordings(build)


def recordings_table(build: Build, montage_rows: pa.Table) -> pa.Table:
    if not _has_files(build):
        return RECORDINGS.empty_table()
    from opihouse.physiology.recordings import load_recordings

    montages = defaultdict(list)
    for row in montage_rows.sort_by([("montage", "ascending"), ("channel", "ascending")]).to_pylist():
        montages[row["montage"]].append(row["channel"])
    return pa.Table.from_pylist(load_recordings(build, dict(montages)), RECORDINGS)


def segments_table(build: Build, recordings: pa.Table, segments: pa.Table) -> pa.Table:
    """`recordings` are the usable ones. A case is measured again only if its files or segments changed."""
    parts = [SEGMENTS.empty_table()]
    by_case: dict[str, tuple[list, list]] = defaultdict(lambda: ([], []))
    for row in recordings.sort_by("signal").drop_columns("issues").to_pylist():
        by_case[row["case_id"]][0].append(row)
    for row in segments.sort_by([(name, "ascending") for name in ("start_s", "stop_s", "step")]).to_pylist():
        if row["case_id"] in by_case:
            by_case[row["case_id"]][1].append(row)
    lengths_s = sorted(set(build.settings.window_lengths_s))
    for case_id, inputs in by_case.items():
        path = build.store.claim("physiology_segments", case_id, inputs, lengths_s).with_suffix(".parquet")
        if not path.exists():
            from opihouse.physiology.segments import measure_segments

            rows = measure_segments(build.study, *inputs, lengths_s)
            pq.write_table(pa.Table.from_pylist(rows, SEGMENTS), path.with_suffix(".draft"))
            path.with_suffix(".draft").replace(path)
        parts.append(pq.ParquetFile(path).read().cast(SEGMENTS))
    return pa.concat_tables(parts)
