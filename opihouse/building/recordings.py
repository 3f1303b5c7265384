"""Reads each new or changed recording once, into the store."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from opihouse.building.issues import ISSUE
from opihouse.building.store import Store, signature, write_whole
from opihouse.errors import BadFileError
from opihouse.progress import with_progress
from opihouse.readers.file_mappings import mapping_of
from opihouse.readers.recordings import find_recordings, read_recording
from opihouse.readers.study_tables import StudyTables
from opihouse.settings import Settings
from opihouse.settings.files import RecordingSettings
from opihouse.study import Study
from opihouse_udfs.gaps import usual_interval_s
from opihouse_udfs.jobs import run_jobs
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.screening import screen
from opihouse_udfs.traces import write_columns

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
SCHEMA = pa.schema(
    {
        "case_id": pa.string(),
        "source_file": pa.string(),
        "file": pa.string(),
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


class Load(NamedTuple):
    study: Study
    settings: RecordingSettings
    movements: MovementRules
    case_id: str
    files: tuple[Path, ...]
    signature: object
    stem: Path


class RecordingLoad:
    """Begins to read at once, so that the reading can go on while dbt starts."""

    def __init__(self, study: Study, settings: Settings, tables: StudyTables, store: Store) -> None:
        found, folder_issues = find_recordings(study, settings, set(tables.cases["case_id"].to_pylist()))
        movements = MovementRules(**settings.opis.movements.model_dump())
        self._rows: list[dict[str, Any]] = [{"issues": [asdict(issue) for issue in folder_issues]}]
        pending = []
        for case_id, files in sorted(found.items()):
            try:
                stamp = signature(study, files)
            except OSError:
                stamp = None  # reading it will say what is wrong
            # So that a setting for one log has only that log read again.
            mappings = [mapping_of(path, settings.kinematics) for path in files]
            stem = store.claim("samples", case_id, stamp, mappings, movements)
            if store.had(stem.with_suffix(".json")) and store.had(stem.with_suffix(".parquet")):
                self._rows.append(json.loads(stem.with_suffix(".json").read_bytes()))
            else:
                pending.append(Load(study, settings.kinematics, movements, case_id, files, stamp, stem))
        self._count, self._loaded = len(pending), run_jobs(_load, pending)

    def finish(self) -> pa.Table:
        """One row per case with a recording, and one with no case for issues of the folder itself."""
        self._rows += with_progress(self._loaded, self._count, "Reading recordings", "file")
        return pa.Table.from_pylist(self._rows, SCHEMA)


def _load(job: Load) -> dict[str, Any]:
    name = job.study.relative(job.files[0])
    row: dict[str, Any] = {"case_id": job.case_id, "source_file": name}
    try:
        recording = read_recording(job.study, job.files, job.settings)
        if signature(job.study, job.files) != job.signature:
            raise BadFileError(
                name, "It changed while it was being read.", "Build again once it is complete."
            )
    except BadFileError as error:
        return row | {"issues": [asdict(replace(error.issue, case_id=job.case_id))]}
    except OSError as error:
        unreadable = BadFileError(
            name, f"It cannot be opened: {error.strerror}.", "Check the file and its access."
        )
        return row | {"issues": [asdict(replace(unreadable.issue, case_id=job.case_id))]}
    time_s = recording.columns["time_s"]
    interval_s = usual_interval_s(time_s)
    stored = job.stem.with_suffix(".parquet")
    row |= screen(recording.columns, interval_s, job.movements)
    row |= {
        "file": stored.relative_to(job.study.store).as_posix(),
        "first_s": time_s[0],
        "last_s": time_s[-1],
        "interval_s": interval_s,
        "is_broken_off": recording.is_broken_off,
        "sample_count": len(time_s),
        "column_names": list(recording.columns),
        "events": [{"time_s": at_s, "event": event} for at_s, event in recording.events],
        "logged_events": recording.logged_events,
        "shifts": [{"time_s": at_s, "track": track} for at_s, track in recording.shifts],
        "issues": [asdict(replace(issue, case_id=job.case_id)) for issue in recording.issues],
    }
    if not job.study.scratch:  # a check needs only the row
        write_columns(stored, recording.columns, as_decimals=True)
        write_whole(job.stem.with_suffix(".json"), json.dumps(row))
    return row
