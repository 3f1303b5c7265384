"""Faults are put right or kept out, and legitimate movement is never touched."""

import io
import tarfile

import numpy as np
import pytest

from opihouse.errors import BadFileError
from opihouse.kinematics.track_columns import LoggedTrack
from opihouse.kinematics.tracking import trusted_tracks
from opihouse.settings.input_files import RecordingChecks
from tests.readers.helpers import HAND_COLUMNS, as_csv, assert_columns, motion, recording, without_rows

CLEAN = motion(1500)
TIME = CLEAN["time_s"]
LEFT = HAND_COLUMNS[:3]
LINES = as_csv(CLEAN, float_precision=3).splitlines(keepends=True)


def changed(names, rows, change, columns=CLEAN):
    columns = {name: each.copy() for name, each in columns.items()}
    for name in names:
        columns[name][rows] = change(columns[name][rows])
    return columns


def reordered(rows):
    return {name: each[rows] for name, each in CLEAN.items()}


def walk(rate_hz, step_mm, seed=0):
    steps = np.random.default_rng(seed).normal(0, step_mm, (6, 1500))
    return {"time_s": np.arange(1500) / rate_hz} | dict(
        zip(HAND_COLUMNS, steps.cumsum(axis=1) - steps[:, :1], strict=True)
    )


def paused(columns, first, last):
    """The hand waits exactly still, then goes on from where it stopped."""
    rows = np.r_[np.arange(first), np.full(last - first, first), np.arange(first, 1500 - last + first)]
    return columns | {name: columns[name][rows] for name in LEFT}


LEGITIMATE = {
    "motionless hand": changed(LEFT, slice(None), lambda _: 12.5),
    "both motionless at the origin": changed(HAND_COLUMNS, slice(None), lambda _: 0),
    "pause": paused(CLEAN, 500, 1200),
    "pause at 1 Hz": paused(walk(1, 8), 500, 1200),
    "waits at the origin": paused(walk(50, 1), 0, 300),
    "line that stops": CLEAN | {name: np.minimum(TIME, 10) * 20 for name in LEFT},
    "slow line": CLEAN | dict.fromkeys(HAND_COLUMNS, 100 + TIME / 100),
    "slow tracker in a fast log": {
        name: each if name == "time_s" else each[np.arange(1500) // 8 * 8]
        for name, each in walk(250, 2).items()
    },
    "far away": changed(HAND_COLUMNS, slice(None), lambda each: each + 1e7),
    "gap": without_rows(CLEAN, range(400, 900)),
    "dropout": changed(LEFT, slice(400, 900), lambda _: np.nan),
    "two rows": reordered([0, 1]),
    **{
        f"walk at {rate} Hz": walk(rate, step, seed=rate)
        for rate, step in [(1, 20), (30, 3), (50, 0.05), (250, 1)]
    },
}


@pytest.mark.parametrize("name", LEGITIMATE)
def test_legitimate_movement_is_untouched(tmp_path, name):
    read = recording(tmp_path, LEGITIMATE[name])
    assert read.issues == []
    assert_columns(read.columns, LEGITIMATE[name])


@pytest.mark.parametrize("task", ["Knot_Tying", "Suturing"])
def test_no_check_fires_on_jigsaws(real_data, task):
    trials = 0
    with tarfile.open(real_data / "jigsaws" / f"{task}.tar.xz") as archive:
        for member in archive:
            if "AllGestures/" in member.name and member.size:
                columns = [first + axis for first in (0, 19, 38, 57) for axis in range(3)]
                mm = np.loadtxt(io.BytesIO(archive.extractfile(member).read()), usecols=columns).T * 1000
                names = ("left", "right", "tool_right", "tool_left")
                tracks = {
                    name: LoggedTrack(list(axes), [], None)
                    for name, axes in zip(names, np.split(mm, 4), strict=True)
                }
                rows = np.arange(mm.shape[1])
                assert trusted_tracks(member.name, rows, rows / 30, tracks, RecordingChecks())[1] == []
                trials += 1
    assert trials > 30


CLOCK_FAULTS = {
    "shuffled": (reordered(np.random.default_rng(0).permutation(1500)), [], "sorted"),
    "reversed": (reordered(np.arange(1500)[::-1]), [], "sorted"),
    "swapped rows": (reordered([*range(9), 10, 9, *range(11, 1500)]), [], "sorted"),
    "moved row": (reordered([*range(1, 700), 0, *range(700, 1500)]), [], "sorted"),
    "swapped halves": (reordered([*range(700, 1500), *range(700)]), [], "sorted"),
    "written twice": ("".join(LINES + LINES), [], "repeat"),
    "shared time": (changed(["time_s"], 10, lambda _: TIME[9]), [9, 10], "share their time"),
    "stale first time": (changed(["time_s"], 0, lambda _: -5000), [0], "stale"),
    "first time from another run": (changed(["time_s"], 0, lambda _: 17.005), [0], "does not fit"),
    "wild time": (changed(["time_s"], 700, lambda _: 1e12), [700], "wild"),
    "wild last time": (changed(["time_s"], -1, lambda _: 1e300), [1499], "wild"),
    "unset time": (changed(["time_s"], 700, lambda _: 0), [700], "does not fit"),
    "no time": (changed(["time_s"], 700, lambda _: np.nan), [700], "no readable time"),
    "cut between cells": ("".join(LINES)[:-20], [1499], "cut short"),
    "cut in the last cell": ("".join(LINES)[:-3], [1499], "cut short"),
    "two lines run together": (
        "".join([*LINES[:701], LINES[701][:30], *LINES[702:]]),
        [700, 701],
        "more cells",
    ),
}


@pytest.mark.parametrize("name", CLOCK_FAULTS)
def test_faulty_rows_are_put_right_or_left_out(tmp_path, name):
    content, lost, cause = CLOCK_FAULTS[name]
    read = recording(tmp_path, content)
    assert_columns(read.columns, without_rows(CLEAN, lost))
    assert any(cause in issue.cause and issue.line for issue in read.issues)


SLOW = motion(1500, rate_hz=1)
TRACK_FAULTS = {
    "spike": (CLEAN, slice(700, 701), lambda each: each + 15, slice(700, 701)),
    "spike at 1 Hz": (SLOW, slice(700, 701), lambda each: each + 500, slice(700, 701)),
    "huge value": (CLEAN, slice(700, 701), lambda _: 1e300, slice(700, 701)),
    "excursion": (CLEAN, slice(700, 730), lambda each: each + 100, slice(700, 730)),
    "zeros": (CLEAN, slice(700, 1000), lambda _: 0, slice(700, 1000)),
    "zeros to the end": (SLOW, slice(700, None), lambda _: 0, slice(700, None)),
    "sentinel": (CLEAN, slice(700, 1000), lambda _: -9999, slice(700, 1000)),
    "sentinel to the end": (CLEAN, slice(1300, None), lambda _: -9999, slice(1300, None)),
    "stale first position": (CLEAN, slice(0, 1), lambda each: each - 80, slice(0, 1)),
    "lasting shift": (CLEAN, slice(700, None), lambda each: each + 100, slice(690, 710)),
    "freeze": (CLEAN, slice(700, 900), lambda each: each[0], slice(701, 900)),
    "dead hand": (CLEAN, slice(700, None), lambda each: each[0], slice(701, None)),
}


@pytest.mark.parametrize("name", TRACK_FAULTS)
def test_tracking_faults_become_missing_values(tmp_path, name):
    clean, rows, change, distrusted = TRACK_FAULTS[name]
    faulty = changed(LEFT, rows, change, clean)
    read = recording(tmp_path, faulty)
    assert_columns(read.columns, changed(LEFT, distrusted, lambda _: np.nan, faulty))
    assert [(issue.severity, issue.line) for issue in read.issues] == [("warning", distrusted.start + 2)]
    assert read.shifts == ([(pytest.approx(13.99), "left")] if name == "lasting shift" else [])


def test_an_unreadable_cell_costs_one_sample_of_one_track(tmp_path):
    cells = LINES[701].split(",")
    read = recording(tmp_path, "".join([*LINES[:701], ",".join([cells[0], "ERR", *cells[2:]]), *LINES[702:]]))
    assert_columns(read.columns, changed(LEFT, 700, lambda _: np.nan))
    assert [issue.line for issue in read.issues] == [702]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (changed(HAND_COLUMNS, slice(None), lambda each: each / 1000), "look like metres"),
        (changed(HAND_COLUMNS, slice(None), lambda each: each * 1000), "a unit is wrong"),
        (CLEAN | {"time_s": TIME * 1000}, "milliseconds"),
        (CLEAN | {"time_s": TIME / 1000}, "true_time_unit"),
        (CLEAN | {"time_s": TIME.round()}, "share their time|covers the same times"),
        (CLEAN | {"time_s": np.r_[TIME[:800], TIME[:700]]}, "line 802: The clock goes back"),
        (CLEAN | {"time_s": np.r_[TIME[:800], TIME[:700] + 0.007]}, "line 802: The clock goes back"),
        (changed(["time_s"], slice(700, None), lambda each: each + 1.6e9), "line 702: It spans"),
        (CLEAN | {"time_s": ["2020-31-31 10:00:00"] * 1500}, "line 2: .*format: "),
        (LINES[0], "fewer than two samples"),
        ("".join(LINES[:2]), "fewer than two samples"),
        ("".join(LINES[1:]), "no row of column names"),
        ("".join(LINES).replace("time_s", "t"), "no column time_s"),
        ("".join(LINES).replace("left_z_mm", "depth"), "no column left_z_mm"),
        ("".join(LINES).replace("_mm", ""), "length_unit: UNIT"),
        ("".join(LINES).replace("left", "a").replace("right", "b"), "no positions of a hand"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_an_unusable_recording_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(BadFileError, match=message):
        recording(tmp_path, content)


def test_limits_can_be_raised_for_unusual_movement(tmp_path):
    tiny = changed(HAND_COLUMNS, slice(None), lambda each: each / 1000)
    assert_columns(recording(tmp_path, tiny, "kinematics: {checks: {min_extent_mm: 0}}").columns, tiny)
    shifted = changed(LEFT, slice(700, None), lambda each: each + 100)
    assert_columns(
        recording(tmp_path, shifted, "kinematics: {checks: {max_speed_mm_s: 50000}}").columns, shifted
    )


DOWN = (TIME % 10 >= 4) & (TIME % 10 < 5)


@pytest.mark.parametrize(
    ("state", "presses"),
    [
        (DOWN * 1, [4, 14, 24]),
        (np.where(DOWN, 1, np.nan), [4, 14, 24]),
        (DOWN * 0, []),
        (DOWN * 0.3, None),
        (DOWN + 1, None),
        (TIME // 10, None),
    ],
    ids=["plain", "empty when released", "never pressed", "under the threshold", "over it", "a count"],
)
def test_a_pedal_is_counted_rightly_or_not_at_all(tmp_path, state, presses):
    read = recording(tmp_path, CLEAN | {"p": state}, "kinematics: {pedals: {Camera Clutch: {column: p}}}")
    assert read.events == [(at, "camera_clutch") for at in presses or []]
    assert (read.logged_events, len(read.issues)) == (([], 1) if presses is None else (["camera_clutch"], 0))


@pytest.mark.parametrize(
    ("size", "unit", "is_used"), [(40, "deg", True), (40, "rad", False), (3, "rad", True), (3, "deg", False)]
)
def test_angles_in_the_wrong_unit_are_kept_out(tmp_path, size, unit, is_used):
    track = f"{{position: {LEFT}, euler: [a, b, c], euler_axes: xyz, euler_unit: {unit}}}"
    settings = f"kinematics: {{length_unit: mm, tracks: {{tool_a: {track}}}}}"
    read = recording(tmp_path, CLEAN | dict.fromkeys("abc", size * np.sin(TIME)), settings)
    assert ("tool_a_qw" in read.columns, not read.issues) == (is_used, is_used)


def test_a_unit_in_a_mapped_name_is_not_overlooked(tmp_path):
    text = "".join(LINES).replace("_mm", "_cm")
    read = recording(
        tmp_path, text, "kinematics: {length_unit: mm, tracks: {left: {position: [left_x_cm, 3, 4]}}}"
    )
    assert "read in cm, as their names say" in read.issues[0].cause
    np.testing.assert_allclose(read.columns["left_y_mm"], CLEAN["left_y_mm"] * 10)
    with pytest.raises(BadFileError, match="counts frames"):
        recording(tmp_path, text.replace("time_s", "Frame"), "kinematics: {time: {column: 1}}")


def test_a_track_with_an_empty_axis_is_reported(tmp_path):
    read = recording(tmp_path, changed(["left_z_mm"], slice(None), lambda _: np.nan))
    assert "left_x_mm" not in read.columns
    assert "x, y and z of left" in read.issues[0].cause


@pytest.mark.parametrize("how", ["wobbles", "wobbles a little", "drops out", "is logged as zeros"])
def test_a_freeze_is_found_however_the_tracker_returns(tmp_path, how):
    clean = motion(600, rate_hz=10, seed=3)
    wobble = np.array([150, 135, 142])
    change = {
        "wobbles": lambda each: each + wobble,
        "wobbles a little": lambda each: each + wobble / 10 * [1, -1, 1],
        "drops out": lambda _: np.nan,
        "is logged as zeros": lambda _: 0,
    }[how]
    faulty = changed(
        LEFT, slice(400, 403), change, changed(LEFT, slice(200, 400), lambda each: each[0], clean)
    )
    left = recording(tmp_path, faulty).columns["left_x_mm"]
    assert np.isnan(left[201:400]).all()
    np.testing.assert_array_equal(left[np.r_[:200, 410:600]], clean["left_x_mm"][np.r_[:200, 410:600]])


@pytest.mark.parametrize("words", [("True", "False"), ("OPEN", "closed"), ("yes", "no")])
def test_a_grip_may_be_written_in_words(tmp_path, words):
    read = recording(tmp_path, CLEAN | {"left_grip": np.where(DOWN, *words)})
    assert (read.columns["left_grip"].tolist(), read.issues) == ((DOWN * 1).tolist(), [])


def test_an_unreadable_grip_costs_only_the_grip(tmp_path):
    read = recording(tmp_path, CLEAN | {"left_grip": np.where(DOWN, "firm", "loose")})
    assert_columns(read.columns, CLEAN)
    assert "The grip of left is not used" in read.issues[0].cause


@pytest.mark.parametrize("rows", [slice(700, 701), slice(0, 900), slice(1, None, 2)])
@pytest.mark.parametrize("value", [1.797e308, -3.4028235e38])
def test_the_largest_float_is_a_lost_sample(tmp_path, rows, value):
    read = recording(tmp_path, changed(LEFT, rows, lambda _: value))
    assert_columns(read.columns, changed(LEFT, rows, lambda _: np.nan))
    assert [issue.line for issue in read.issues] == [rows.start + 2]


FAST = motion(4000, rate_hz=500)
ROWS = np.arange(4000)


@pytest.mark.parametrize(
    "arrival",
    [
        ROWS // 8 * 0.016 + ROWS % 8 * 5e-5,
        ROWS // 2 * 0.004 + ROWS % 2 * 1e-5,
        ROWS // 50 * 0.1,
        np.floor(ROWS / 500 * 64) / 64,
        ROWS // 8 * 0.016 + ROWS % 8 * 5e-5 + np.random.default_rng(0).uniform(0, 0.004, 500).repeat(8),
    ],
    ids=["eights", "pairs", "one time for a buffer", "a Windows clock", "with jitter"],
)
@pytest.mark.parametrize("lost", [[], range(2000, 2800)], ids=["whole", "with a gap"])
def test_times_of_arrival_are_evened_out(tmp_path, arrival, lost):
    read = recording(tmp_path, without_rows(FAST | {"time_s": arrival}, lost))
    expected = without_rows(FAST, lost)
    assert_columns(read.columns | {"time_s": expected["time_s"]}, expected)
    np.testing.assert_allclose(read.columns["time_s"], expected["time_s"], atol=0.016)
    assert np.percentile(np.diff(read.columns["time_s"]), [1, 99]) == pytest.approx(0.002, rel=0.05)
    assert [issue.severity for issue in read.issues] == ["info"]


def test_samples_that_were_taken_unevenly_keep_their_times(tmp_path):
    uneven = {name: each[ROWS % 60 < 4] for name, each in FAST.items()}
    assert_columns(recording(tmp_path, uneven).columns, uneven)


def test_gaps_are_rest_where_the_mapping_says_so_and_the_track_stays_put(tmp_path):
    rows = np.r_[:500, [499] * 100, 500:1400]
    parked = CLEAN | {name: CLEAN[name][rows] for name in LEFT}
    log = without_rows(parked, range(500, 600))
    assert_columns(recording(tmp_path, log).columns, log)
    read = recording(tmp_path, log, "kinematics: {gaps_are_rest: true}")
    assert_columns(
        read.columns, changed(HAND_COLUMNS[3:], slice(500, 600), lambda _: np.nan, parked), atol=1e-9
    )
