"""The source table of the robot logs in kinematics/."""

import pyarrow as pa

from opihouse.building.issues import ISSUE
from opihouse.building.loading.loader import Loader
from opihouse.case_folders import KINEMATICS
from opihouse.errors import DataIssue
from opihouse.kinematics.file_mappings import mapping_of, matches
from opihouse.readers.names import quoted
from opihouse.readers.prepared import Row
from opihouse.settings.features import Gaps

TRACK = pa.struct(
    {
        "track": pa.string(),
        "kind": pa.string(),
        "dead_axes": pa.int64(),
        "extent_mm": pa.float64(),
        "reach_mm": pa.float64(),
    }
)
STALL = pa.struct(
    {"track": pa.string(), "start_s": pa.float64(), "stop_s": pa.float64(), "could_be_rest": pa.bool_()}
)
SIGNAL = pa.struct({"signal": pa.string(), "is_stuck": pa.bool_(), "metrics": pa.list_(pa.string())})
COLUMNS = pa.schema(
    {
        "case_id": pa.string(),
        "source_file": pa.string(),
        "store_name": pa.string(),
        "first_s": pa.float64(),
        "last_s": pa.float64(),
        "interval_s": pa.float64(),
        "sample_count": pa.int64(),
        "column_names": pa.list_(pa.string()),
        "events": pa.list_(pa.struct({"time_s": pa.float64(), "event": pa.string()})),
        "logged_events": pa.list_(pa.string()),
        "shifts": pa.list_(pa.struct({"time_s": pa.float64(), "track": pa.string()})),
        "issues": pa.list_(ISSUE),
        "is_broken_off": pa.bool_(),
        "active_start_s": pa.float64(),
        "active_stop_s": pa.float64(),
        "unseen_ends_s": pa.float64(),
        "live_start_s": pa.float64(),
        "live_stop_s": pa.float64(),
        "tracks": pa.list_(TRACK),
        "stalls": pa.list_(STALL),
        "brisk_speed_mm_s": pa.float64(),
        "skips": pa.bool_(),
        "signals": pa.list_(SIGNAL),
        "twins": pa.list_(pa.list_(pa.string())),
        "landmarks": pa.list_(pa.string()),
    }
)


def load_kinematics(loader: Loader) -> list[Row]:
    settings, found = loader.settings, loader.find(KINEMATICS)
    listed = KINEMATICS.contents(loader.study)
    for key in settings.kinematics.files:
        if not any(matches(key, path) for path in listed):
            cause = f"kinematics.files has settings for {quoted(key)}, which names no file in kinematics/."
            loader.issues.append(DataIssue("warning", "study.yml", cause, "Correct the name, or remove it."))
    # Only the settings that apply to a log, so that no other has it read again.
    bridging = Gaps(bridge_samples=settings.gaps.bridge_samples, bridge_s=settings.gaps.bridge_s)
    movements = settings.opis.movements.model_dump()

    def options_of(case_id: str) -> tuple[object, ...]:
        return [mapping_of(path, settings.kinematics) for path in found[case_id]], movements, bridging

    return list(loader.load(KINEMATICS, found, options_of).values())
