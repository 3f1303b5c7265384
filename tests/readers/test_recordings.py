"""Robot logs in other layouts give the columns of the standard one."""

import contextlib
import datetime as dt
import io
import re
import tarfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy.spatial.transform import Rotation

from opihouse.errors import BadFileError
from tests.readers.helpers import (
    HAND_COLUMNS,
    as_csv,
    assert_columns,
    motion,
    recording,
    tables,
    without_rows,
)

CLEAN = motion()
TIME = CLEAN["time_s"]
TEXT = as_csv(CLEAN, float_precision=3)
HEADER = TEXT.split("\n")[0]
START = dt.datetime(2020, 1, 31, 23, 59, 55)
BY_POSITION = "length_unit: mm, tracks: {left: {position: [2, 3, 4]}, right: {position: [5, 6, 7]}}"


def documented(heading):
    page = (Path(__file__).parents[2] / "docs" / "robot-logs.md").read_text(encoding="utf-8")
    return re.search(rf"## {heading}\n.*?```yaml\n(.*?)```", page, re.DOTALL)[1]


def timed(name, time):
    return {name: time} | {name: CLEAN[name] for name in HAND_COLUMNS}


def stamps(form):
    return [(START + dt.timedelta(seconds=at)).strftime(form) for at in TIME]


def scaled(suffix, per_mm):
    return {"time_s": TIME} | {name.replace("_mm", suffix): CLEAN[name] * per_mm for name in HAND_COLUMNS}


def parquet(columns):
    pl.DataFrame(columns).write_parquet(content := io.BytesIO())
    return {"c1.parquet": content.getvalue()}


FORMS = {
    "clean": (TEXT, ""),
    "Parquet": (parquet(CLEAN), ""),
    "Parquet timestamps": (
        parquet(timed("at", [START + dt.timedelta(seconds=at) for at in TIME])),
        "time: {column: at}",
    ),
    "Parquet durations and lists": (
        parquet(CLEAN | {"time_s": [dt.timedelta(seconds=at) for at in TIME], "joints": [[1, 2]] * 500}),
        "",
    ),
    "semicolons": (as_csv(CLEAN, separator=";", decimal_comma=True, float_precision=3), ""),
    "tabs in UTF-16": (TEXT.replace(",", "\t").encode("utf-16"), ""),
    "aligned columns": (re.sub(r"([^,\n]+),?", lambda cell: cell[1].rjust(12), TEXT), ""),
    "BOM and CRLF": (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), ""),
    "CR": (TEXT.replace("\n", "\r"), ""),
    "titles": ("# robot 4\n# rate,50\n\n" + TEXT, ""),
    "blank lines": (TEXT.replace("\n2.000", "\n\n2.000") + "\n\n", ""),
    "trailing delimiters": (TEXT.replace("\n", ",\n"), ""),
    "no last line end": (TEXT.rstrip(), ""),
    "header words": (TEXT.replace("left_x_mm", "Left X (mm)").replace("time_s", "Time [s]"), ""),
    "other columns": (CLEAN | {"note": ["ok"] * len(TIME), "left_velocity": TIME}, ""),
    "an empty track": (CLEAN | {f"camera_{axis}_mm": TIME * np.nan for axis in "xyz"}, ""),
    "metres": (scaled("_m", 1e-3), ""),
    "centimetres": (scaled("_cm", 0.1), ""),
    "microns": (scaled("", 1e3), "length_unit: um"),
    "milliseconds": (timed("time_ms", np.arange(500) * 20), ""),
    "microseconds": (timed("t", np.arange(500) * 20_000), "time: {column: t, unit: us}"),
    "Unix time": (timed("t", TIME + 1546230496.5), "time: {column: t}"),
    "Unix nanoseconds": (
        timed("t", np.arange(500) * 20_000_000 + 1546230496 * 10**9),
        "time: {column: t, unit: ns}",
    ),
    "ISO timestamps": (timed("t", stamps("%Y-%m-%dT%H:%M:%S.%f+01:00")), "time: {column: t}"),
    "UTC timestamps": (timed("t", stamps("%Y-%m-%dT%H:%M:%S.%fZ")), "time: {column: t}"),
    "own timestamps": (
        timed("t", stamps("%d%m%Y %H%M%S.%f")),
        'time: {column: t, format: "%d%m%Y %H%M%S%.f"}',
    ),
    "time of day past midnight": (timed("t", stamps("%H:%M:%S.%f")), "time: {column: t, zero: first_sample}"),
    "fixed rate": ({name: CLEAN[name] for name in HAND_COLUMNS}, "time: {rate_hz: 50}"),
    "headerless": (TEXT.split("\n", 1)[1], f"header: false, time: {{column: 1}}, {BY_POSITION}"),
    "by position": (TEXT.replace(HEADER, "t,a,b,c,d,e,f"), f"time: {{column: 1}}, {BY_POSITION}"),
    "standard beside a mapping": (scaled("_m", 1e-3), f"header: false, time: {{column: 1}}, {BY_POSITION}"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_layout_equals_the_clean_log(tmp_path, form):
    content, settings = FORMS[form]
    read = recording(tmp_path, content, f"kinematics: {{{settings}}}")
    assert_columns(read.columns, CLEAN, atol=0 if form in ("clean", "Parquet") else 1e-9)
    assert read.issues == []


def test_time_s_is_kept_as_logged(tmp_path):
    unix = timed("time_s", TIME + 1546230496.5)
    assert_columns(recording(tmp_path, unix).columns, unix)


def test_a_lost_row_keeps_its_place_at_a_fixed_rate(tmp_path):
    columns = {name: np.where(TIME == 2, np.nan, CLEAN[name]) for name in HAND_COLUMNS}
    read = recording(tmp_path, columns, "kinematics: {time: {rate_hz: 50}}")
    assert_columns(read.columns, {"time_s": TIME} | columns)


def arm(columns, hand):
    return {"time_s": columns["time_s"]} | {f"{axis}_mm": columns[f"{hand}_{axis}_mm"] for axis in "xyz"}


def test_long_layouts(tmp_path):
    def long(left, right):
        arms = [
            pl.DataFrame(arm(CLEAN, hand)).with_columns(arm=pl.lit(label))
            for hand, label in (("left", left), ("right", right))
        ]
        return pl.concat(arms).sort("time_s", maintain_order=True).write_csv()

    assert_columns(
        recording(tmp_path, long("Left", "Right"), "kinematics: {track_column: arm}").columns, CLEAN
    )
    assert_columns(recording(tmp_path, long(1, 2), documented("Long layout")).columns, CLEAN)


PER_ARM = """
kinematics:
  length_unit: mm
  tracks:
    left: {file: "{case_id}_L.csv", position: [x_mm, y_mm, z_mm]}
    right: {file: "{case_id}_R.csv", position: [x_mm, y_mm, z_mm]}
"""


def test_arms_of_unequal_length_keep_their_samples(tmp_path):
    files = {
        "c1_L.csv": as_csv(arm(without_rows(CLEAN, range(450, 500)), "left")),
        "c1_R.csv": as_csv(arm(without_rows(CLEAN, [0, 1, 99]), "right")),
    }
    expected = {name: each.copy() for name, each in CLEAN.items()}
    for name in HAND_COLUMNS:
        expected[name][range(450, 500) if name.startswith("left") else [0, 1, 99]] = np.nan
    assert_columns(recording(tmp_path, files, PER_ARM).columns, expected)


def test_an_arm_on_its_own_clock_is_interpolated_but_not_over_a_gap(tmp_path):
    def circle(time):
        return {"time_s": time, "x_mm": 50 * np.cos(time), "y_mm": 50 * np.sin(time), "z_mm": time}

    files = {
        "c1_L.csv": as_csv(circle(TIME)),
        "c1_R.csv": as_csv(without_rows(circle(TIME + 0.007), range(200, 300))),
    }
    read = recording(tmp_path, files, PER_ARM)
    expected = circle(TIME)["x_mm"]
    expected[[0, *range(200, 301)]] = np.nan
    np.testing.assert_allclose(read.columns["right_x_mm"], expected, atol=1e-6)
    assert [issue.severity for issue in read.issues] == ["info"]
    assert "c1_R.csv" in recording(tmp_path / "one", {"c1_L.csv": files["c1_L.csv"]}, PER_ARM).issues[0].cause


@pytest.mark.parametrize("form", ["quaternion", "matrix", "euler"])
def test_orientations_give_the_same_rotation(tmp_path, form):
    truth = Rotation.from_rotvec(np.outer(TIME, [0.1, 0.2, -0.3]))
    parts = {
        "quaternion": truth.as_quat(scalar_first=True),
        "matrix": truth.as_matrix().reshape(-1, 9),
        "euler": truth.as_euler("ZYX", degrees=True),
    }[form]
    names = [f"r{at}" for at in range(parts.shape[1])]
    if form != "euler":
        parts[7] = 0
    mapping = f"position: {HAND_COLUMNS[:3]}, {form}: {names}, euler_axes: ZYX, euler_unit: deg"
    columns = CLEAN | dict(zip(names, parts.T, strict=True))
    read = recording(
        tmp_path,
        columns,
        f"kinematics: {{length_unit: mm, tracks: {{tool_a: {{{mapping}}}}}}}",
    )
    found = np.column_stack([read.columns[f"tool_a_q{part}"] for part in "xyzw"])
    assert np.isnan(found[7]).all() == (form != "euler") == bool(read.issues)
    assert (Rotation.from_quat(found[8:]).inv() * truth[8:]).magnitude().max() < 1e-9


def test_pedals_become_events(tmp_path):
    down = ((TIME >= 1) & (TIME < 2)) | (TIME >= 5) | (TIME < 0.5)
    columns = CLEAN | {
        "camera_pedal": down,
        "clutch_pedal": np.ones(500),
        "coag_volts": np.where(TIME == 3, 4.9, 0.1),
    }
    read = recording(tmp_path, columns, documented("Pedals"))
    assert read.events == [(1, "camera_clutch"), (3, "energy_use"), (5, "camera_clutch")]
    assert read.logged_events == ["camera_clutch", "energy_use", "hand_clutch"]
    assert recording(tmp_path, CLEAN, documented("Pedals")).logged_events == []


def test_rosma_as_documented(tmp_path):
    columns = {"Date": [stamp[:-3] for stamp in stamps("%Y-%m-%d.%H:%M:%S.%f")]}
    for device, hand in {"MTML": "left", "MTMR": "right", "PSM1": "right", "PSM2": "left"}.items():
        columns |= {f"{device}_position_{axis}": CLEAN[f"{hand}_{axis}_mm"] / 1000 for axis in "xyz"}
        columns |= {
            f"{device}_orientation_{part}": np.full(500, value)
            for part, value in zip("xyzw", (0, 0, 0.6, 0.8), strict=True)
        }
    lines = as_csv(columns).splitlines(keepends=True)
    read = recording(tmp_path, "".join([*lines[:200], lines[0], *lines[200:]]), documented("ROSMA"))
    assert_columns({name: read.columns[name] for name in CLEAN}, CLEAN, atol=1e-9)
    assert (read.columns["tool_psm1_qw"] == 0.8).all()
    assert [(issue.severity, issue.line) for issue in read.issues] == [("info", 201)]


def test_desk_as_documented(tmp_path, real_data):
    with tarfile.open(real_data / "desk.tar.xz") as archive:
        files = {
            Path(member.name).name.replace("S5_T2", "c1"): archive.extractfile(member).read()
            for member in archive
            if member.name.endswith("_kinematics.txt")
        }
    read = recording(tmp_path, files, documented("DESK"))
    logged = np.loadtxt(io.BytesIO(files["c1_right_kinematics.txt"]))
    assert read.issues == []
    np.testing.assert_allclose(read.columns["time_s"], logged[:, 0] - logged[0, 0], atol=1e-6)
    np.testing.assert_allclose(read.columns["right_y_mm"], logged[:, 11] / 1000)
    turned = Rotation.from_quat(np.column_stack([read.columns[f"tool_right_q{part}"] for part in "xyzw"]))
    np.testing.assert_allclose(turned.as_matrix().reshape(-1, 9), logged[:, 1:10] / 1e6, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_damage_never_ends_in_a_traceback_or_a_bad_clock(tmp_path, seed):
    rng = np.random.default_rng(seed)
    log = as_csv(motion(30)).encode()
    cases = b"case_id,surgeon_id,performed_on,loss\na,s1,2024-03-14,1.5\nb,s2,2024-03-15,2\n"
    damage = [b'"', b"\n", b",", b"\r", b"\0", b"\xff", b"e99", b"-", b" ", b";", b":", b"nan", b""]

    def damaged(data):
        for at in rng.integers(len(data), size=rng.integers(1, 5)):
            data = (
                data[:at]
                + damage[rng.integers(len(damage))]
                + data[at + rng.choice([0, 1, 9, 9999], p=[0.4, 0.4, 0.15, 0.05]) :]
            )
        return data

    for _ in range(30):
        with contextlib.suppress(BadFileError):
            columns = recording(tmp_path, damaged(log)).columns
            assert (np.diff(columns["time_s"]) > 0).all()
            assert all(
                len(each) == len(columns["time_s"]) and not np.isinf(each).any() for each in columns.values()
            )
        with contextlib.suppress(BadFileError):
            ids = tables(tmp_path, {"cases.csv": damaged(cases)}).cases["case_id"].to_pylist()
            assert len(set(ids) - {None}) == len(ids)
