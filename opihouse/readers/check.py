"""Read everything as a build would, and say what was understood and what is wrong."""

from dataclasses import replace

import numpy as np
import polars as pl
from tqdm import tqdm

from opihouse.errors import BadFileError, DataIssue
from opihouse.readers.clock import median_interval
from opihouse.readers.recordings import Recording, find_recordings, read_recording
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import read_study_tables
from opihouse.readers.table_files import TABLES
from opihouse.study import Study


def check_study(study: Study) -> tuple[list[str], list[DataIssue]]:
    """Lines that describe each table and recording, and the issues. What would stop a build raises."""
    settings = read_settings(study)
    tables = read_study_tables(study, settings)
    summary = [f"{name}: {getattr(tables, name).num_rows:,} rows" for name in TABLES]
    cases, annotations = pl.DataFrame(tables.cases), pl.DataFrame(tables.annotations)
    recordings, file_issues = find_recordings(study, settings, cases["case_id"].to_list())
    issues = tables.issues + file_issues
    for case_id, files in tqdm(recordings.items(), "Reading", unit="case", leave=False, disable=None):
        try:
            recording = read_recording(study, files, settings.kinematics)
        except BadFileError as error:
            issues.append(replace(error.issue, case_id=case_id))
            continue
        summary.append(f"{case_id}: {_described(recording)}")
        issues += [replace(issue, case_id=case_id) for issue in recording.issues]
        issues += _outside(annotations.filter(case_id=case_id), recording.columns["time_s"])
    if absent := [case_id for case_id in cases["case_id"] if case_id not in recordings]:
        summary.append(
            f"{len(absent):,} case(s) without a robot log: "
            f"{', '.join(absent[:10])}{', ...' * (len(absent) > 10)}"
        )
    return summary, issues


def _described(recording: Recording) -> str:
    """Enough to see at a glance whether a mapping's units are right."""
    time = recording.columns["time_s"]
    parts = [f"{time[0]:.1f} to {time[-1]:.1f} s at {1 / median_interval(time):.4g} Hz"]
    for track in (name.removesuffix("_x_mm") for name in recording.columns if name.endswith("_x_mm")):
        axes = [recording.columns[f"{track}_{axis}_mm"] for axis in "xyz"]
        parts.append(
            f"{track} spans {max(np.fmax.reduce(axis) - np.fmin.reduce(axis) for axis in axes):.0f} mm"
        )
    parts += [
        f"{sum(name == event for _, name in recording.events)} {event}" for event in recording.logged_events
    ]
    return ", ".join(parts)


def _outside(annotations: pl.DataFrame, time: np.ndarray) -> list[DataIssue]:
    slack_s = median_interval(time)
    outside = annotations.filter(
        (pl.col("start_s") < time[0] - slack_s) | (pl.col("stop_s") > time[-1] + slack_s)
    )
    return [
        DataIssue(
            "error" if row["start_s"] >= time[-1] or row["stop_s"] <= time[0] else "warning",
            row["source_file"],
            f"The step runs from {row['start_s']:g} to {row['stop_s']:g} s, "
            f"and the recording from {time[0]:g} to {time[-1]:g} s.",
            "Correct the times, or set clock_offsets in study.yml.",
            row["source_line"],
            row["case_id"],
        )
        for row in outside.iter_rows(named=True)
    ]
