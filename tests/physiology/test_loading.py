"""A study's folders of EEG and gaze, as a build and `check` read them, without dbt."""

import edfio
import polars as pl
import pytest

from opihouse.building.loading import load_case_folders
from opihouse.errors import DataIssue
from opihouse.physiology.segment_measures import Eyes
from opihouse.readers.study_tables import read_study_tables
from opihouse.settings import Settings
from opihouse.study import Study
from tests.physiology.test_eeg_formats import signals, write_cnt
from tests.physiology.test_gaze_devices import ATTENTION, FIXATION, device_lines, looking, write_gz


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    cases = ["crash", "paused", "whole", "attention", "fixation", "g.3", "bare"]
    pl.DataFrame({"case_id": cases, "surgeon_id": "S1"}).write_csv(root / "cases.csv")
    for folder in ("eeg", "gaze", "gaze/empty"):
        (root / folder).mkdir()
    # antio ends its process on a file without the chunk `info`.
    write_cnt(root / "eeg" / "crash.cnt", has_info=False)
    write_cnt(root / "eeg" / "paused.cnt", [(512, "__")])
    edfio.Edf(signals()).write(root / "eeg" / "whole.edf")
    # The Attention filter passes over slow saccades.
    blind = looking().with_columns(pl.lit("Fixation").alias("Eye movement type"))
    for case, rows, name in (("attention", blind, ATTENTION), ("fixation", looking(), FIXATION)):
        named = rows.with_columns(pl.lit(name).alias("Recording Fixation filter name"))
        named.write_csv(root / "gaze" / f"{case}.csv")
    for file in ("g.3/gazedata.gz", "bare.gz"):
        write_gz(root / "gaze" / file, device_lines(looking(100)))
    inputs = Study(root), Settings(), read_study_tables(Study(root), Settings())
    checked = load_case_folders(*inputs, is_check=True)
    return Study(root), load_case_folders(*inputs).tables["physiology"].to_pylist(), checked


def test_a_crash_in_a_native_reader_costs_one_case(loaded):
    eeg = {row["case_id"]: row for row in loaded[1] if row["signal"] == "eeg"}
    assert {case: row["stop_s"] for case, row in eeg.items()} == {
        "crash": None,
        "paused": 4,
        "whole": 10,
    }
    assert "crashed the reader" in eeg["crash"]["issues"][0]["cause"]


def test_exports_of_two_filters_and_the_devices_files_are_classified_alike(loaded):
    study, rows, _ = loaded
    gaze = {row["case_id"]: row for row in rows if row["signal"] == "gaze"}
    assert {case: row["rate_hz"] for case, row in gaze.items()} == {
        "attention": 50,
        "fixation": 50,
        "g.3": 100,
        "bare": 100,
    }
    for row in gaze.values():
        found = Eyes(study, row).measures((0, 20))["gaze"]
        assert (found["fixation_count"], found["pupil_diameter_mean_mm"]) == (50, 4)
        assert row["fixation_filter"] == "opihouse I-VT (30 deg/s)"


def test_check_finds_what_needs_no_preprocessing(loaded):
    _, rows, (_, lines, issues) = loaded
    built = {DataIssue(**issue) for row in rows for issue in row["issues"]}
    assert set(issues) <= built
    assert {issue.file for issue in issues} == {
        "eeg/crash.cnt",
        "eeg/paused.cnt",
        "gaze",
        "gaze/empty",
        "gaze/attention.csv",
        "gaze/fixation.csv",
    }
    assert "eeg/whole.edf: 10.0 s at 128 Hz, 8 channels, 0 triggers" in lines


def test_a_second_build_stores_nothing_again(loaded):
    study, rows, _ = loaded
    stored = {path: path.stat().st_mtime_ns for path in study.store.glob("*/*")}
    again = load_case_folders(study, Settings(), read_study_tables(study, Settings())).tables["physiology"]
    assert again["store_name"].to_pylist() == [row["store_name"] for row in rows]
    assert {path: path.stat().st_mtime_ns for path in study.store.glob("*/*")} == stored
