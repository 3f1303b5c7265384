"""The windows and measures of a case's segments, without dbt."""

import numpy as np
import pyarrow as pa
import pytest

from opihouse.building.loading import load_case_folders
from opihouse.building.physiology_segments import segments_table
from opihouse.demo.physiology import add_recordings
from opihouse.readers.study_tables import read_study_tables
from opihouse.settings import Settings
from tests.readers.helpers import write

SEGMENTS = [("whole_recording", 0.0, 30.0), ("entry", 1.0, 12.0), ("entry", 14.0, 16.5), ("late", 28.0, 40.0)]


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    """`apart` has no triggers in its EEG, so its gaze cannot be aligned."""
    study = write(tmp_path_factory.mktemp("study"), {"cases.csv": "case_id,surgeon_id\npaired,s\napart,s\n"})
    for seed, case_id in enumerate(["paired", "apart"]):
        add_recordings(study.root, case_id, 30, 0.5, np.random.default_rng(seed))
    (study.root / "eeg" / "apart.vmrk").unlink()
    settings = Settings()
    recordings = load_case_folders(study, settings, read_study_tables(study, settings)).tables["physiology"]
    segments = [
        {"case_id": case_id, "step": step, "start_s": start_s, "stop_s": stop_s}
        for case_id in ("paired", "apart")
        for step, start_s, stop_s in SEGMENTS
    ]
    return segments_table(study, settings, recordings, pa.Table.from_pylist(segments)).to_pylist()


def windows(measured, case_id, step):
    segments = [row for row in measured if (row["case_id"], row["step"]) == (case_id, step)]
    return [window for row in segments for window in row["windows"] if window["window_s"] == 5]


def test_windows_overlap_by_half_and_a_short_step_gets_one(measured):
    found = windows(measured, "paired", "entry")
    spans = [(window["window_start_s"], window["window_stop_s"]) for window in found]
    assert spans == [(1, 6), (3.5, 8.5), (6, 11), (14, 16.5)]
    assert all(window["has_eeg"] and window["has_gaze"] for window in found)
    assert len(windows(measured, "paired", "whole_recording")) == 11


def test_gaze_that_cannot_be_aligned_is_never_paired_nor_cut_into_steps(measured):
    apart = [row for row in measured if row["case_id"] == "apart"]
    with_gaze = {
        (row["step"], each["has_eeg"]) for row in apart for each in row["windows"] if each["has_gaze"]
    }
    assert with_gaze == {("whole_recording", False)}
    assert [row["step"] for row in apart if row["gaze"]] == ["whole_recording"]


def test_a_step_mostly_outside_a_recording_is_reported(measured):
    issues = {(row["step"], issue["file"]) for row in measured for issue in row["issues"]}
    assert issues == {("late", file) for file in ("eeg/paired.vhdr", "gaze/paired.tsv", "eeg/apart.vhdr")}
