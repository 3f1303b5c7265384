"""A remedy works when it is followed, and a setting that one log needs leaves the others as they are."""

import re

import numpy as np
import polars as pl
import pytest

from opihouse.building.loading.kinematics_rows import load_kinematics
from opihouse.building.loading.loader import Loader
from opihouse.errors import BadFileError
from opihouse.readers.settings_file import read_settings
from tests.readers.helpers import (
    HAND_COLUMNS,
    as_csv,
    assert_columns,
    motion,
    read_log,
    recording,
    without_rows,
    write,
)
from tests.readers.test_recordings import CLEAN, TEXT, TIME, arm, documented, scaled, stamps, timed

OTHER = motion(800, rate_hz=100, seed=1)
UNTIMED = {name: CLEAN[name] for name in HAND_COLUMNS}
LONG = (
    pl.concat([pl.DataFrame(arm(CLEAN, hand)).with_columns(arm=pl.lit(hand)) for hand in ("left", "right")])
    .sort("time_s", maintain_order=True)
    .write_csv()
)


def read_all(root, logs, settings):
    files = {
        f"kinematics/{name}.csv": as_csv(log) if isinstance(log, dict) else log for name, log in logs.items()
    }
    study = write(root, files | {"study.yml": settings})
    return {name: read_log(study, name, list(logs)) for name in logs}


def followed(issue, **blanks):
    """The study.yml that a remedy asks for, with its words in capitals filled in."""
    entry = re.search(r"add `(.*?)` under kinematics.files", issue.remedy)[1]
    for blank, value in blanks.items():
        entry = entry.replace(blank, str(value))
    return f"kinematics:\n  files:\n    {entry}\n"


# A log, what its remedy leaves to the user, and the setting for the whole study that also mends it.
REFUSED = {
    "whole seconds": (CLEAN | {"time_s": np.floor(TIME)}, {}, "time: {rate_hz: 50}"),
    "milliseconds as time_s": (CLEAN | {"time_s": TIME * 1000}, {"UNIT": "ms"}, "time: {unit: ms}"),
    "frames": (timed("time_s", np.arange(500) * 20), {"true_time_unit: UNIT": "true_rate_hz: 50"}, None),
    "another time column": (timed("t", TIME), {"NAME": "t"}, "time: {column: t}"),
    "no time": (UNTIMED, {"column: NAME": "rate_hz: 50"}, "time: {rate_hz: 50}"),
    "own timestamps": (
        timed("time_s", stamps("%d%m%Y %H%M%S.%f")),
        {"FORMAT": "%d%m%Y %H%M%S%.f"},
        'time: {format: "%d%m%Y %H%M%S%.f"}',
    ),
    "no unit": (scaled("", 0.1), {"UNIT": "cm"}, "length_unit: cm"),
    "metres called mm": (scaled("_mm", 1e-3), {}, "length_unit: m"),
    "mm called metres": (scaled("_m", 1), {"UNIT": "mm"}, "length_unit: mm"),
    "long layout": (LONG, {"NAME": "arm"}, "track_column: arm"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_following_a_remedy_mends_its_log_and_spares_the_others(tmp_path, name):
    log, blanks, for_the_study = REFUSED[name]
    logs = {"c1": log, "c2": OTHER}
    with pytest.raises(BadFileError) as refusal:
        read_all(tmp_path, logs, "")
    for_the_file = followed(refusal.value.issue, **blanks)
    for settings in [for_the_file] + [f"kinematics: {{{for_the_study}}}"] * bool(for_the_study):
        read = read_all(tmp_path, logs, settings)
        assert_columns(read["c1"].columns, CLEAN, atol=1e-9)
        assert_columns(read["c2"].columns, OTHER)
        if "files" in settings:
            assert read["c1"].issues == read["c2"].issues == []


@pytest.mark.parametrize(
    ("log", "setting"),
    [
        (scaled("_mm", 0.1), "true_length_unit: cm"),
        (CLEAN | {"time_s": TIME / 60}, "true_time_unit: min"),
        (CLEAN | {"time_s": np.arange(500) + 1}, "true_rate_hz: 50"),
        (CLEAN | {"time_s": TIME / 3}, "true_rate_hz: 50"),
    ],
    ids=["centimetres", "minutes", "frame counter", "hurried clock"],
)
def test_the_remedies_of_holds_overrule_one_log(tmp_path, log, setting):
    read = read_all(tmp_path, {"c1": log, "c2": OTHER}, f"kinematics: {{files: {{C1: {{{setting}}}}}}}")
    assert_columns(read["c1"].columns, CLEAN, atol=1e-9)
    assert_columns(read["c2"].columns, OTHER)


def test_times_that_no_mapping_names_are_not_overruled_in_silence(tmp_path):
    log = timed("Timestamp", TIME)
    assert recording(tmp_path, log, "kinematics: {time: {rate_hz: 50}}").issues == []
    [issue] = recording(tmp_path, log, "kinematics: {time: {rate_hz: 30}}").issues
    assert_columns(recording(tmp_path, log, followed(issue) + "  time: {rate_hz: 30}").columns, CLEAN)


def test_a_frame_counter_shows_the_rows_that_were_lost(tmp_path):
    log = without_rows(timed("Frame", np.arange(500) + 7), range(100, 200))
    read = recording(tmp_path, log, "kinematics: {time: {column: frame, rate_hz: 50}}")
    assert_columns(read.columns, without_rows(CLEAN, range(100, 200)))


@pytest.mark.parametrize(
    "time",
    [np.floor(TIME * 2), np.floor(TIME) + 5 * (TIME >= 4), np.r_[TIME[:300], TIME[:200]]],
    ids=["another rate", "a gap", "a restart"],
)
def test_the_studys_rate_never_stands_in_for_times_that_contradict_it(tmp_path, time):
    with pytest.raises(BadFileError):
        recording(tmp_path, CLEAN | {"time_s": time}, "kinematics: {time: {rate_hz: 50}}")


def test_a_doubt_of_the_unit_of_time_is_settled_as_its_warning_says(tmp_path):
    fast = motion(2000, rate_hz=1000)
    log = fast | {"time_s": np.arange(2000)}
    [issue] = recording(tmp_path, log, "kinematics: {time: {unit: ms}}").issues
    read = recording(tmp_path, log, followed(issue, **{"unit: s": "unit: ms"}))
    assert (issue.severity, read.issues) == ("warning", [])
    assert_columns(read.columns, fast)


@pytest.mark.parametrize("fault", ["jump", "freeze"])
def test_raising_a_limit_as_advised_keeps_the_movement(tmp_path, fault):
    rows = np.where((TIME > 2) & (TIME < 4), 100, np.arange(500))
    log = CLEAN | {
        name: CLEAN[name] + 100 * (TIME > 5) if fault == "jump" else CLEAN[name][rows]
        for name in HAND_COLUMNS[:3]
    }
    [issue] = recording(tmp_path, log).issues
    assert_columns(recording(tmp_path, log, followed(issue, SPEED=1e6, SECONDS=5)).columns, log)


def test_two_robots_as_documented(tmp_path):
    dvrk = {"stamp": TIME * 1000} | {
        f"{name}_{axis}": CLEAN[f"{hand}_{axis}_mm"] / 1000
        for name, hand in (("mtml", "left"), ("mtmr", "right"))
        for axis in "xyz"
    }
    trainer = as_csv({name: each / 10 for name, each in UNTIMED.items()}, include_header=False)
    logs = {
        "dvrk_01": dvrk,
        "dvrk_07": {name: each * (1 if name == "stamp" else 1000) for name, each in dvrk.items()},
        "trainer_1": trainer,
        "imported": TEXT,
    }
    for read in read_all(tmp_path, logs, documented("Different mappings for different files")).values():
        assert_columns(read.columns, CLEAN, atol=1e-9)
        assert read.issues == []


def test_a_second_robot_inherits_nothing_of_the_firsts_layout(tmp_path):
    tracks = "tracks: {left: {position: [2, 3, 4]}, right: {position: [5, 6, 7]}}"
    second = f"{{length_unit: mm, time: {{column: t}}, {tracks}}}"
    settings = f"""kinematics: {{header: false, length_unit: m, time: {{column: 1, unit: ms}}, {tracks},
        files: {{"b[1]*": {second}}}}}"""
    logs = {
        "a": as_csv(scaled("", 1e-3) | {"time_s": TIME * 1000}, include_header=False),
        "b[1]": "t,a,b,c,d,e,f\n" + TEXT.split("\n", 1)[1],
    }
    for read in read_all(tmp_path, logs, settings).values():
        assert_columns(read.columns, CLEAN, atol=1e-9)


def test_settings_for_no_file_are_reported(tmp_path):
    study = write(
        tmp_path, {"kinematics/c1.csv": TEXT, "study.yml": "kinematics: {files: {c2: {header: true}}}"}
    )
    loader = Loader(study, read_settings(study), {"c1"}, is_check=True)
    load_kinematics(loader)
    [issue] = loader.issues
    assert (issue.file, "'c2'" in issue.cause) == ("study.yml", True)
    assert read_settings(study).kinematics.model_dump()["files"] == {"c2": {"header": True}}


def test_a_mapped_pedal_with_a_standard_name_is_read_as_mapped(tmp_path):
    log = CLEAN | {"camera_pedal_press": (np.arange(len(TIME)) == 100).astype(int)}
    read = recording(tmp_path, log, "kinematics: {pedals: {camera_clutch: {column: camera_pedal_press}}}")
    assert read.events == [(TIME[100], "camera_clutch")]
    log = CLEAN | {"hand_clutch_pedal_press": (np.arange(len(TIME)) != 100).astype(int)}
    settings = "kinematics: {pedals: {hand_clutch: {column: hand_clutch_pedal_press, pressed: low}}}"
    assert recording(tmp_path, log, settings).events == [(TIME[100], "hand_clutch")]


def test_a_frame_counter_may_overflow(tmp_path):
    log = {"frame": (np.arange(len(TIME)) + 65_400) % 2**16} | UNTIMED
    read = recording(tmp_path, log, "kinematics: {time: {column: frame, rate_hz: 50}}")
    assert_columns(read.columns, CLEAN, atol=1e-9)
