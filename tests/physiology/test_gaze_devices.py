"""Tobii's recordings and exports, with movements whose counts and sizes are known."""

import gzip
import json

import numpy as np
import polars as pl
import pytest

from opihouse.errors import BadFileError
from opihouse.physiology.fixation_filters import choose_sources
from opihouse.physiology.gaze_file import read_gaze
from opihouse.settings.physiology import GazeSettings
from opihouse_udfs.physiology.alignment import match_triggers
from opihouse_udfs.physiology.gaze_features import gaze_features
from tests.physiology.preparing import causes, prepared_gaze

FIXATION, ATTENTION = "Tobii I-VT (Fixation)", "Tobii I-VT (Attention)"


def looking(rate_hz=50, amplitude_deg=5.0, noise_deg=0.0, seconds=20):
    """A Pro Lab export of 2.5 fixations a second, each followed by a saccade of 40 ms."""
    time_s = np.arange(seconds * rate_hz) / rate_hz
    number, phase_s = np.divmod(time_s + 1e-9, 0.4)
    done = np.clip((phase_s - 0.36 + 0.5 / rate_hz) / 0.04, 0, 1)
    columns = {"Recording timestamp": np.round(time_s * 1e6).astype(int), "Sensor": "Eye Tracker"}
    columns["Eye movement type"] = np.where(phase_s < 0.36, "Fixation", "Saccade")
    rng = np.random.default_rng(0)
    for eye, vergence_deg in (("left", -3), ("right", 3)):
        angle_deg = amplitude_deg * np.where(number % 2, 1 - done, done) + vergence_deg
        angle = np.radians(angle_deg + rng.normal(0, noise_deg, len(time_s)))
        parts = {"X": np.sin(angle), "Y": 0.0, "Z": np.cos(angle)}
        columns |= {f"Gaze direction {eye} {axis}": part for axis, part in parts.items()}
        columns[f"Pupil diameter {eye}"] = 4.0
    return pl.DataFrame(columns)


def measured(path, **settings):
    stored = prepared_gaze(path, path.parent, **settings)
    gaze, bin_px = stored.gaze()
    return gaze_features(gaze, gaze.interval_s, bin_px) | stored.summary()


def exported(folder, rows):
    rows.write_csv(folder / "a.tsv", separator="\t")
    return folder / "a.tsv"


def device_lines(rows):
    for row in rows.iter_rows(named=True):
        data = {"gaze2d": [0.25, 0.5], "gaze3d": [1, 2, 600]}
        for eye, side in (("left", 1), ("right", -1)):
            found = {"gazeorigin": [30 * side, -9, -30], "pupildiameter": row[f"Pupil diameter {eye}"]}
            found["gazedirection"] = [row[f"Gaze direction {eye} {axis}"] for axis in "XYZ"]
            data[f"eye{eye}"] = found if found["pupildiameter"] else {}
        data = data if data["eyeleft"] or data["eyeright"] else {}
        yield json.dumps({"type": "gaze", "timestamp": row["Recording timestamp"] / 1e6, "data": data})


def write_gz(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(gzip.compress("".join(f"{line}\n" for line in lines).encode()))
    return path


def without(rows, eyes, start_s, stop_s):
    is_lost = pl.col("Recording timestamp").is_between(start_s * 1e6, stop_s * 1e6, closed="left")
    return rows.with_columns(pl.when(~is_lost).then(pl.col(f"^.*({eyes}).*$")).name.keep())


@pytest.mark.parametrize("amplitude_deg", [2, 5, 10])
def test_smoothing_shortens_no_saccade(tmp_path, amplitude_deg):
    found = measured(exported(tmp_path, looking(50, amplitude_deg)))
    assert found["saccade_amplitude_mean_deg"] == pytest.approx(amplitude_deg)


@pytest.mark.parametrize("rate_hz", [60, 120, 300, 600, 800, 1200])
def test_times_in_whole_milliseconds_change_no_rate(tmp_path, rate_hz):
    rows = looking(rate_hz).with_columns(pl.col("Recording timestamp") // 1000)
    found = measured(exported(tmp_path, rows))
    assert (found["fixation_rate_per_s"], found["observed_share"]) == pytest.approx((2.5, 1), rel=1e-3)
    assert found["rate_hz"] == pytest.approx(min(rate_hz, 1000), rel=1e-3)


@pytest.mark.parametrize("columns", [[], ["Gyro X [°/s]"]])
@pytest.mark.parametrize("tick_us", [1, 1000])
def test_motion_sensor_rows_are_not_gaze_without_the_sensor_column(tmp_path, columns, tick_us):
    gaze = without(looking(), "left|right", 0, 2).drop("Sensor")
    gaze = gaze.with_columns(pl.when(pl.col("Pupil diameter left") > 0).then("Eye movement type"))
    motion = pl.DataFrame(
        {"Recording timestamp": np.arange(0, 19_980_000, 8171)} | dict.fromkeys(columns, 1.5)
    )
    motion = motion.join_asof(
        gaze.select("Recording timestamp", "Eye movement type"), on="Recording timestamp"
    )
    rows = pl.concat([motion, gaze], how="diagonal").with_columns(pl.col("Recording timestamp") // tick_us)
    found = measured(exported(tmp_path, rows.sort("Recording timestamp", maintain_order=True)))
    names = (
        "rate_hz",
        "observed_share",
        "fixation_count",
        "fixation_duration_mean_s",
        "saccade_amplitude_mean_deg",
    )
    assert [found[name] for name in names] == pytest.approx([50, 0.9, 45, 0.36, 5])


def test_motion_sensor_rows_without_a_movement_type_split_no_fixation(tmp_path):
    motion = pl.DataFrame({"Recording timestamp": np.arange(5000, 19_980_000, 10_000)})
    rows = pl.concat([looking(100).drop("Sensor"), motion], how="diagonal").sort("Recording timestamp")
    found = measured(exported(tmp_path, rows))
    assert (found["rate_hz"], found["fixation_count"], found["saccade_count"]) == (100, 50, 50)


def test_sensor_rows_that_nothing_tells_apart_are_refused(tmp_path):
    motion = pl.DataFrame({"Recording timestamp": np.arange(0, 19_980_000, 8171)})
    rows = pl.concat([looking().drop("Sensor"), motion], how="diagonal").sort("Recording timestamp")
    with pytest.raises(BadFileError, match="with the column Sensor"):
        measured(exported(tmp_path, rows.fill_null(strategy="forward")))


@pytest.mark.parametrize("rate_hz", [50, 100, 300, 1200])
def test_ivt_finds_the_fixations_of_an_export_that_has_none(tmp_path, rate_hz):
    rows = looking(rate_hz, noise_deg=0.1).drop("Eye movement type")
    # One eye is lost across fixations, and both for a moment within one.
    rows = without(without(rows, "left", 3.0, 5.0), "left|right", 8.1, 8.14)
    found = measured(exported(tmp_path, rows))
    assert (found["fixation_count"], found["fixation_filter"]) == (50, "opihouse I-VT (30 deg/s)")
    assert found["saccade_count"] in (49, 50)
    assert found["fixation_duration_mean_s"] == pytest.approx(0.35, abs=0.015)
    assert found["saccade_amplitude_mean_deg"] == pytest.approx(5, abs=0.05)


def test_ivt_obeys_its_threshold_splits_at_a_blink_and_drops_short_fixations(tmp_path):
    rows = looking(100, 2).with_columns(pl.lit("Raw").alias("Recording Fixation filter name"))
    assert measured(exported(tmp_path, rows))["fixation_filter"] == "opihouse I-VT (30 deg/s)"
    assert measured(exported(tmp_path, rows), saccade_deg_s=100)["fixation_count"] == 1
    assert measured(exported(tmp_path, without(rows, "left|right", 4.1, 4.25)))["fixation_count"] == 51
    assert measured(exported(tmp_path, without(rows, "left|right", 4.05, 4.25)))["fixation_count"] == 50


@pytest.mark.parametrize(
    ("filters", "directions", "setting", "sources", "is_reported"),
    [
        ([FIXATION, FIXATION, "unnamed"], [1, 1, 1], "auto", "exported exported exported", False),
        ([FIXATION, FIXATION, ATTENTION], [1, 1, 1], "auto", "ivt ivt ivt", True),
        (["unnamed", None], [1, 1], "auto", "ivt ivt", True),
        ([None, None], [1, 0], "auto", "ivt none", False),
        ([ATTENTION, FIXATION, FIXATION], [1, 0, 0], "auto", "none exported exported", True),
        ([FIXATION, FIXATION, ATTENTION], [1, 1, 1], "exported", "exported exported none", True),
        ([FIXATION, ATTENTION], [1, 1], "ivt", "ivt ivt", False),
    ],
)
def test_a_study_has_one_fixation_filter(filters, directions, setting, sources, is_reported):
    files = [
        {"exported_filter": name, "has_directions": has, "source_file": "a"}
        for name, has in zip(filters, directions, strict=True)
    ]
    found, issue = choose_sources(files, GazeSettings(fixations=setting))
    assert (found, issue is not None) == (sources.split(), is_reported)


def test_another_filters_fixations_are_null_and_the_pupils_stay(tmp_path):
    found = measured(exported(tmp_path, looking()), source="none")
    assert (np.isnan(found["fixation_count"]), found["pupil_diameter_mean_mm"]) == (True, 4)


@pytest.mark.parametrize("minutes", [1, 2, 30, 180])
@pytest.mark.parametrize(("opening_s", "beat_s"), [([0, 1, 2], 10), ([0, 0.25, 0.5], 2)])
def test_an_even_pulse_aligns_by_its_opening_and_never_without_it(minutes, opening_s, beat_s):
    rng = np.random.default_rng(minutes)
    sent_s = np.r_[opening_s, np.arange(beat_s, minutes * 60, beat_s)]
    received_s = np.delete(sent_s * 1.00009 + 7 + rng.normal(0, 0.002, len(sent_s)), -3)
    slope, offset_s = match_triggers(sent_s, received_s)
    np.testing.assert_allclose(slope * sent_s + offset_s, sent_s * 1.00009 + 7, atol=0.005)
    if minutes in (2, 30):
        assert match_triggers(sent_s, received_s[4:]) is None
        assert match_triggers(sent_s[3:], received_s[3:]) is None


def test_even_pulses_with_losses_and_stray_marks_are_never_aligned_wrongly():
    rng = np.random.default_rng(0)
    for _ in range(150):
        seen = [np.arange(rng.integers(5), rng.integers(20, 30)) * 10.0 for _ in range(2)]
        seen = [np.r_[each[rng.random(len(each)) > 0.05], rng.uniform(0, 200, 2)] for each in seen]
        found = match_triggers(*seen)
        assert found is None or abs(found[1]) < 0.1


def test_a_glasses_3_folder_gives_pro_labs_signals_its_sync_pulses_and_its_start(tmp_path):
    rows = without(without(looking(100), "left", 3, 5), "left|right", 10, 12)
    folder = write_gz(tmp_path / "a" / "gazedata.gz", device_lines(rows)).parent
    events = [
        {
            "type": "syncport",
            "timestamp": at_s + 0.5 - 0.5 * value,
            "data": {"direction": "out", "value": value},
        }
        for at_s in (0, 1, 2, 12)
        for value in (1, 0)
    ]
    events.append({"type": "event", "timestamp": 5, "data": {"tag": "knot", "object": {"n": 1}}})
    write_gz(folder / "eventdata.gz", map(json.dumps, events))
    described = {"created": "2024-03-04T09:00:01.500000Z", "timezone": "Europe/Stockholm"}
    (folder / "recording.g3").write_text(json.dumps(described))

    file = read_gaze(folder, "a", GazeSettings())
    assert file.gaze.measured[0, [0, 1, 2, 3, 4, 11, 14]].tolist() == [480, 540, 1, 2, 600, 30, -30]
    np.testing.assert_allclose(file.gaze.measured[:, 5:11], rows.select("^Gaze direction.*$").to_numpy())
    eeg = {"start_s": 0.0, "stop_s": 25.0, "duration_s": 25.0, "model_rate_hz": 128.0}
    eeg |= {"triggers_s": [3.0, 4, 5, 15], "started_at": "2024-03-04T10:00:00"}
    found = measured(folder, eeg=eeg)
    names = ("rate_hz", "pupil_diameter_mean_mm", "observed_share", "fixation_count", "offset_s")
    assert [found[name] for name in names] == pytest.approx([100, 4, 0.9, 45, 3])
    assert (found["alignment"], found["issues"]) == ("triggers", [])
    assert measured(folder, eeg=eeg | {"triggers_s": []})["offset_s"] == 1.5

    (folder / "eventdata.gz").write_text("damaged")
    found = measured(folder)
    assert (found["fixation_count"], found["issues"][0]["file"]) == (45, "a/eventdata.gz")


def test_a_glasses_3_file_that_breaks_off_is_read_so_far(tmp_path):
    path = write_gz(tmp_path / "a.gz", device_lines(looking(100, noise_deg=0.1)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    stored = prepared_gaze(path, tmp_path)
    assert stored.summary()["stop_s"] == pytest.approx(10, abs=0.5)
    assert "breaks off" in causes(stored)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"type":"gaze","timest', "line 7: This line is not"),
        ('{"ts":1,"s":0,"pd":4.0,"eye":"left"}', "line 7: This line is not"),
        ('{"type":"gaze","timestamp":0.01,"data":{}}', "line 7: Its timestamps run backwards"),
        ('{"type":"gaze","timestamp":80000,"data":{}}', "line 7: Its timestamps leap"),
    ],
)
def test_bad_lines_of_glasses_3(tmp_path, line, message):
    with pytest.raises(BadFileError, match=message):
        measured(write_gz(tmp_path / "a.gz", [*device_lines(looking().head(6)), line]))


def test_other_files_are_not_taken_for_glasses_3(tmp_path):
    with pytest.raises(BadFileError, match="fewer than two gaze samples"):
        measured(
            write_gz(tmp_path / "a.gz", ['{"type":"imu","timestamp":0,"data":{"gyroscope":[1,2,3]}}'] * 3)
        )
    (tmp_path / "a.gz").write_text("text")
    with pytest.raises(BadFileError, match="cannot be unpacked"):
        measured(tmp_path / "a.gz")


def test_a_value_near_the_largest_float_counts_as_lost(tmp_path):
    rows = looking().with_columns(
        pl.when(pl.int_range(pl.len()).is_in([8, 9])).then(1.797e308).otherwise(5).alias("Gaze point X")
    )
    stored = prepared_gaze(exported(tmp_path, rows), tmp_path)
    assert np.nanmax(np.load(stored.signal_file)[:, 0]) == 5
    assert "impossibly large" in causes(stored)
