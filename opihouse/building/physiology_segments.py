"""Measures each case's EEG and gaze over its segments, and keeps the result in the store."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq

from opihouse.building.issues import ISSUE
from opihouse.building.store import Store
from opihouse.building.versions import code_version
from opihouse.files import written_whole
from opihouse.settings import Settings
from opihouse.study import Study

TEXT, NUMBER = pa.string(), pa.float64()
WINDOW = pa.struct(
    dict.fromkeys(("window_s", "window_start_s", "window_stop_s"), NUMBER)
    | {"window_number": pa.int64(), "has_eeg": pa.bool_(), "has_gaze": pa.bool_()}
)
SEGMENTS = pa.schema(
    {"case_id": TEXT, "step": TEXT, "store_name": TEXT, "start_s": NUMBER, "stop_s": NUMBER}
    | dict.fromkeys(("eeg_observed_fraction", "gaze_covered_fraction", "gaze_observed_fraction"), NUMBER)
    | {"band_power": pa.list_(pa.struct({"channel": TEXT, "band": TEXT, "power_uv2": NUMBER}))}
    | {"gaze": pa.map_(TEXT, NUMBER), "windows": pa.list_(WINDOW), "issues": pa.list_(ISSUE)}
)


def segments_table(study: Study, settings: Settings, recordings: pa.Table, segments: pa.Table) -> pa.Table:
    """`recordings` are the usable ones. A case is measured again only if its files or segments changed."""
    parts = [SEGMENTS.empty_table()]
    by_case: dict[str, tuple[list, list]] = defaultdict(lambda: ([], []))
    for row in recordings.sort_by("signal").drop_columns("issues").to_pylist():
        by_case[row["case_id"]][0].append(row)
    for row in segments.sort_by([(name, "ascending") for name in ("start_s", "stop_s", "step")]).to_pylist():
        if row["case_id"] in by_case:
            by_case[row["case_id"]][1].append(row)
    lengths_s = sorted(set(settings.window_lengths_s))
    version = code_version(__name__, "opihouse.physiology", "opihouse_udfs", libraries=("numpy", "scipy"))
    store = Store(study)
    for case_id, inputs in by_case.items():
        path = store.path("physiology_segments", case_id, version, inputs, lengths_s).with_suffix(".parquet")
        if not path.exists():
            # Signal processing takes a second to import, which a build with nothing new is spared.
            from opihouse.physiology.segment_measures import measure_segments

            rows = [
                row | {"store_name": store.name(path)} for row in measure_segments(study, *inputs, lengths_s)
            ]
            path.parent.mkdir(exist_ok=True)
            with written_whole(path) as draft:
                pq.write_table(pa.Table.from_pylist(rows, SEGMENTS), draft)
        parts.append(pq.ParquetFile(path).read().cast(SEGMENTS))
    return pa.concat_tables(parts)
