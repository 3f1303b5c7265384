"""Reads each new or changed recording once, into the store."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import pyarrow as pa

from opihouse.building.issues import ISSUE
from opihouse.building.store import Store, signature
from opihouse.errors import BadFileError
from opihouse.files import write_whole
from opihouse.jobs import run_jobs
from opihouse.kinematics.dropouts import gap_issues
from opihouse.kinematics.file_mappings import mapping_of
from opihouse.kinematics.log_sizes import MORE_MEMORY
from opihouse.kinematics.robot_log import find_recordings, read_robot_log
from opihouse.progress import with_progress
from opihouse.readers.names import quoted
from opihouse.readers.study_tables import StudyTables
from opihouse.settings import Settings
from opihouse.settings.features import Gaps
from opihouse.settings.files import RecordingSettings
from opihouse.study import Study
from opihouse_udfs.gaps import Clock, usual_interval_s
from opihouse_udfs.opis.movements import MovementRules
from opihouse_udfs.screening import screen
from opihouse_udfs.traces import Columns, write_columns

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
    gaps: Gaps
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
        bridging = settings.gaps.bridge_samples, settings.gaps.bridge_s
        pending = []
        for case_id, files in sorted(found.items()):
            try:
                stamp = signature(study, files)
            except OSError:
                stamp = None  # reading it will say what is wrong
            # So that a setting for one log has only that log read again.
            mappings = [mapping_of(path, settings.kinematics) for path in files]
            stem = store.claim("samples", case_id, stamp, mappings, movements, bridging)
            if store.had(stem.with_suffix(".json")) and store.had(stem.with_suffix(".parquet")):
                self._rows.append(json.loads(stem.with_suffix(".json").read_bytes()))
            else:
                pending.append(
                    Load(study, settings.kinematics, movements, settings.gaps, case_id, files, stamp, stem)
                )
        self._count, self._loaded = len(pending), run_jobs(_load, pending, if_lost=_lost)

    def finish(self) -> pa.Table:
        """One row per case with a recording, and one with no case for issues of the folder itself."""
        self._rows += with_progress(self._loaded, self._count, "Reading recordings", "file")
        return pa.Table.from_pylist(self._rows, SCHEMA)


def _load(job: Load) -> dict[str, Any]:
    """Whatever a file holds, it costs only its case. A store that cannot be written stops the build."""
    name = job.study.relative(job.files[0])
    try:
        row, columns = _read(job, name)
    except BadFileError as error:
        return _refused(job, error)
    except MemoryError:
        return _lost(job)
    except OSError as error:
        cause = f"It cannot be opened: {error.strerror}."
        return _refused(job, BadFileError(name, cause, "Check the file and its access."))
    except (Exception, pl.exceptions.PanicException) as error:
        cause = f"Reading it failed unexpectedly ({quoted(f'{type(error).__name__}: {error}')})."
        return _refused(job, BadFileError(name, cause, "Export it again, and report this if it persists."))
    if not job.study.scratch:  # a check needs only the row
        try:
            write_columns(job.stem.with_suffix(".parquet"), columns)
        except MemoryError:
            return _lost(job)
        write_whole(job.stem.with_suffix(".json"), json.dumps(row))
    return row


def _lost(job: Load) -> dict[str, Any]:
    cause = "Reading it was stopped, most likely for lack of memory."
    return _refused(job, BadFileError(job.study.relative(job.files[0]), cause, MORE_MEMORY))


def _refused(job: Load, error: BadFileError) -> dict[str, Any]:
    return {
        "case_id": job.case_id,
        "source_file": job.study.relative(job.files[0]),
        "issues": [asdict(replace(error.issue, case_id=job.case_id))],
    }


def _read(job: Load, name: str) -> tuple[dict[str, Any], Columns]:
    recording = read_robot_log(job.study, job.files, job.settings)
    if signature(job.study, job.files) != job.signature:
        raise BadFileError(name, "It changed while it was being read.", "Build again once it is complete.")
    time_s = recording.columns["time_s"]
    interval_s = usual_interval_s(time_s)
    issues = recording.issues + gap_issues(name, recording.columns, interval_s, job.gaps)
    row = screen(recording.columns, interval_s, job.movements) | {
        "case_id": job.case_id,
        "source_file": name,
        "file": job.stem.with_suffix(".parquet").relative_to(job.study.store).as_posix(),
        "first_s": time_s[0],
        "last_s": time_s[-1],
        "interval_s": interval_s,
        "is_broken_off": recording.is_broken_off,
        "sample_count": len(time_s),
        "column_names": list(recording.columns),
        "events": [{"time_s": at_s, "event": event} for at_s, event in recording.events],
        "logged_events": recording.logged_events,
        "shifts": [{"time_s": at_s, "track": track} for at_s, track in recording.shifts],
        "issues": [asdict(replace(issue, case_id=job.case_id)) for issue in issues],
    }
    clock = Clock.of(time_s, interval_s, job.gaps.bridge_samples, job.gaps.bridge_s)
    return row, recording.columns | {"duration_s": clock.sample_durations_s()}
