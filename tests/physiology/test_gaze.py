from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from opihouse.demo.physiology import simulate_gaze, write_pro_lab
from opihouse.errors import BadFileError
from opihouse.physiology.gaze_clock import find_clock
from opihouse.physiology.gaze_file import read_gaze
from opihouse.physiology.gaze_samples import GazeFile
from opihouse.physiology.segment_measures import Eyes
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.alignment import match_triggers
from opihouse_udfs.physiology.gaze import Gaze, number_events, resample
from opihouse_udfs.physiology.gaze_features import gaze_features
from tests.physiology.preparing import causes, prepared_gaze

ROWS = simulate_gaze(np.random.default_rng(0), 20, 0.5, np.array([4.0]))
EEG = {"start_s": 100.0, "stop_s": 115.0, "duration_s": 15.0, "model_rate_hz": 512.0}
EEG |= {"triggers_s": [1.0, 4.5, 12.0], "started_at": "2024-03-04T10:00:03"}


def export(folder, rows=ROWS, triggers_s=()):
    write_pro_lab(folder / "a.tsv", rows, np.array(triggers_s))
    return folder / "a.tsv"


def gaze_of(movement, **columns):
    time_s, movement = np.arange(len(movement)) / 50, np.array(movement)
    measured = np.full((len(movement), 19), np.nan)
    for column, values in columns.items():
        measured[:, int(column[1:])] = values
    return Gaze(time_s, measured, movement, number_events(time_s, movement, movement, 0.075))


def test_units_in_headers_milliseconds_and_decimal_commas_read_alike(tmp_path):
    plain = read_gaze(export(tmp_path), "a", GazeSettings()).gaze
    units = {"Recording timestamp": "ms", "Gaze point X": "MCS px", "Gaze point 3D X": "HUCS mm"}
    units |= {"Gaze direction left X": "HUCS norm", "Pupil diameter left": "mm"}
    other = ROWS.with_columns(pl.col("Recording timestamp") // 1000, **{"Gaze point X [MCS norm]": 0.5})
    other.rename({name: f"{name} [{unit}]" for name, unit in units.items()}).write_csv(
        tmp_path / "b.tsv", separator="\t", decimal_comma=True
    )
    read = read_gaze(tmp_path / "b.tsv", "b", GazeSettings()).gaze
    np.testing.assert_allclose(read.time_s, plain.time_s)
    np.testing.assert_array_equal(read.measured, plain.measured)
    np.testing.assert_array_equal(read.movement, plain.movement)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (ROWS.drop("Recording timestamp"), "no 'Recording timestamp'"),
        (ROWS.reverse(), "run backwards"),
        (
            ROWS.with_columns(pl.int_range(pl.len()).floordiv(500).alias("Recording name")),
            "several recordings",
        ),
        (ROWS.rename({"Recording timestamp": "Recording timestamp [ms]"}), "as no tracker's are"),
        (ROWS.with_columns(pl.col("^Pupil diameter.*$") * 1000), "outside 0.5 to 12 mm"),
        (ROWS.head(1), "fewer than two"),
        (ROWS.with_columns(Sensor=pl.lit("Mouse")), "No row has Eye Tracker"),
    ],
)
def test_bad_exports(tmp_path, rows, cause):
    rows.write_csv(tmp_path / "a.tsv", separator="\t")
    with pytest.raises(BadFileError, match=cause):
        read_gaze(tmp_path / "a.tsv", "a", GazeSettings())


def test_triggers_put_gaze_on_the_samples_of_the_eeg(tmp_path):
    summary = prepared_gaze(export(tmp_path, triggers_s=[3.25, 6.75, 14.25]), tmp_path, EEG).summary()
    assert (summary["alignment"], summary["model_rate_hz"]) == ("triggers", 512)
    assert summary["start_s"] == pytest.approx(100 - 2.25)
    assert (summary["model_start_s"] - 100) * 512 == pytest.approx(-1152)


@pytest.mark.parametrize(("date", "alignment"), [("04/03/2024", "timestamps"), ("05/03/2024", "none")])
def test_start_times_align_recordings_of_one_day_and_say_so(tmp_path, date, alignment):
    started = {"Recording date": pl.lit(date), "Recording start time": pl.lit("10:00:01.500")}
    stored = prepared_gaze(export(tmp_path, ROWS.with_columns(**started)), tmp_path, EEG)
    assert stored.summary()["alignment"] == alignment
    assert stored.summary()["offset_s"] == (98.5 if alignment == "timestamps" else None)
    assert "start times" in causes(stored)


def test_a_stated_offset_wins_and_nothing_is_paired_without_evidence(tmp_path):
    path = export(tmp_path, triggers_s=[3.0])
    assert prepared_gaze(path, tmp_path, EEG, offset_s=97).summary()["start_s"] == 97
    stored = prepared_gaze(path, tmp_path, EEG)
    assert (stored.summary()["alignment"], stored.summary()["model_rate_hz"]) == ("none", 50)
    assert "two triggers in each" in causes(stored)


def test_triggers_match_through_drift_jitter_and_losses_but_not_by_chance():
    rng = np.random.default_rng(0)
    true_s = np.sort(rng.uniform(0, 3600, 40))
    slope, offset_s = match_triggers(((true_s - 12) / 1.00008 + rng.normal(0, 0.005, 40))[3:], true_s[:-2])
    assert slope == pytest.approx(1.00008, abs=5e-6)
    assert offset_s == pytest.approx(12, abs=0.01)
    assert match_triggers(np.sort(rng.uniform(0, 3600, 40)), true_s) is None


def test_resampling_invents_no_movement_type_no_overshoot_and_nothing_in_a_blink():
    x = np.repeat([0, 100, np.nan, 100], 10)
    resampled = resample(gaze_of(np.repeat([1, 1, 3, 1], 10), c0=x), np.arange(0, 0.78, 1 / 512), 0.075)
    assert set(resampled[:, -1]) == {1, 3}
    assert (np.nanmin(resampled[:, 0]), np.nanmax(resampled[:, 0])) == (0, 100)
    assert np.isnan(resampled[round(0.39 * 512) : round(0.59 * 512), 0]).all()


def test_features_of_known_movements():
    movement = np.tile([1] * 9 + [2], 4)
    angle = np.radians(np.repeat([0, 10, 0, 10], 10))
    gaze = gaze_of(
        movement, c0=np.degrees(angle) * 20, c1=0, c5=np.sin(angle), c6=0, c7=np.cos(angle), c17=3, c18=4
    )
    gaze.measured[:20, 17] = np.nan
    expected = {"fixation_count": 4, "fixation_rate_per_s": 5, "fixation_duration_mean_s": 0.18}
    expected |= {"fixation_share": 0.9, "saccade_amplitude_mean_deg": 10, "saccade_duration_mean_s": 0.02}
    expected |= {"pupil_diameter_mean_mm": 3.5, "pupil_diameter_sd_mm": 0}
    expected |= {"stationary_entropy_bits": 1, "transition_entropy_bits": 0}
    found = gaze_features(gaze, 0.02, 60)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_without_movement_types_counts_are_undefined():
    assert np.isnan(gaze_features(gaze_of([3] * 20, c17=3), 0.02, 60)["fixation_count"])


def test_a_movement_type_that_pro_lab_does_not_write_is_reported(tmp_path):
    assert not read_gaze(export(tmp_path), "a", GazeSettings()).issues
    rows = ROWS.with_columns(pl.col("Eye movement type").replace("Saccade", "Sakkade"))
    assert "'Sakkade'" in read_gaze(export(tmp_path, rows), "a", GazeSettings()).issues[0].cause


def test_two_triggers_match_two_but_not_some_pair_among_many():
    rng = np.random.default_rng(0)
    assert match_triggers(np.array([5.0, 125]), np.array([2.0, 122])) == pytest.approx((1, -3))
    assert not any(match_triggers(rng.uniform(0, 300, 2), rng.uniform(0, 300, 40)) for _ in range(50))


def test_a_long_recording_is_not_aligned_an_hour_out_by_its_time_zone():
    gaze = SimpleNamespace(time_s=np.array([0, 3 * 3600.0]))
    file = GazeFile("a", gaze, True, [], started_at=[("04/03/2024", 9 * 3600), ("04/03/2024", 10 * 3600)])
    assert find_clock(file, GazeSettings(), EEG | {"duration_s": 3 * 3600}).alignment == "none"
    assert "-3503.000 s or 97.000 s" in file.issues[0].cause
    assert find_clock(file, GazeSettings(), EEG | {"duration_s": 600}).alignment == "none"
    gaze.time_s = np.array([0, 600.0])
    assert find_clock(file, GazeSettings(), EEG | {"duration_s": 600}).offset_s == 97


def test_lost_tracking_counts_against_a_total_but_a_blink_does_not(tmp_path):
    rows = ROWS.filter(~pl.col("Recording timestamp").is_between(10e6, 16e6, closed="left"))
    summary = prepared_gaze(export(tmp_path, rows), tmp_path).summary()
    eyes = Eyes(SimpleNamespace(store=tmp_path), summary | {"store_name": "gaze"})
    covered = [eyes.measures(span)["gaze_covered_fraction"] for span in ((0, 10), (8, 18), (9, 14))]
    assert covered == pytest.approx([1, 0.4, 0.2])


def test_a_few_impossible_pupils_count_as_lost(tmp_path):
    pupil = pl.col("Pupil diameter left")
    rows = ROWS.with_columns(pupil * pl.when(pl.int_range(pl.len()) == 3).then(1000).otherwise(1))
    file = read_gaze(export(tmp_path, rows), "a", GazeSettings())
    assert np.nanmax(file.gaze.measured[:, 17]) < 5
    assert "outside 0.5 to 12 mm" in file.issues[0].cause
