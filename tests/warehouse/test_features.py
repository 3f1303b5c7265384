"""Kinematic features through a whole build, on movements whose answers are known."""

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import signal

import opihouse
from benchmarks import baseline
from tests.studies import hands, query, recording, steps, wander, write_study

# DuckDB adds a segment's samples in an order that depends on what else is in the batch.
SUM_ORDER = 1e-13
TIME_S = np.arange(240 * 50 + 1) / 50
RATES_HZ = (30, 50, 100, 250)
SEEDS = range(4)
TOTALS = ["path_length_mm", "path_efficiency", "dimensionless_jerk", "workspace_volume_mm3", "ldlj", "sparc"]


def without(columns, lost, only=""):
    """Empty the cells of the tracks that start with `only`."""
    return {
        name: np.where(lost, np.nan, values) if name != "time_s" and name.startswith(only) else values
        for name, values in columns.items()
    }


def along_x(distance_mm):
    return np.outer(distance_mm, [1, 0, 0])


def closed_forms():
    turn = 2 * np.pi * TIME_S / 20
    u = np.arange(1201) / 1200
    reach = along_x(100 * (10 * u**3 - 15 * u**4 + 6 * u**5))
    stepped = along_x(np.cumsum([0, *[1, 1, 9, 1, 9, 1, 1, 1, 1, 1, 1, 8, 8, 8, 1, 1, 1, 1, 1, 1] * 6]))
    return {
        "line_and_circle": recording(
            TIME_S,
            left=np.outer(TIME_S, [3, 4, 12]),
            right=20 * np.column_stack([np.cos(turn), np.sin(turn), 0 * turn]),
        ),
        "reach": recording(40 * u, left=reach, right=reach + np.array([0, 50, 0])),
        "motionless": recording(TIME_S, left=np.full((len(TIME_S), 3), 12.5), right=wander(TIME_S, 100)),
        "ties": recording(np.arange(len(stepped)), left=stepped, right=stepped[::-1]),
    }


def seeded_variants():
    cases = {"rounded": {name: values.round(2) for name, values in hands(TIME_S, 9).items()}}
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        plain = cases[f"plain{seed}"] = hands(TIME_S, seed)
        shift = dict(zip("xyz", rng.uniform(-900, 900, 3), strict=True))
        cases[f"moved{seed}"] = {n: v if n == "time_s" else v + shift[n[-4]] for n, v in plain.items()}
        unit, scale = [("m", 1000), ("cm", 10)][seed % 2]
        cases[f"units{seed}"] = {
            n.replace("_mm", f"_{unit}"): v if n == "time_s" else v / scale for n, v in plain.items()
        }
        cases[f"noisy{seed}"] = {
            n: v + 1000 if n == "time_s" else v + rng.normal(0, 0.05, len(v)) for n, v in plain.items()
        }
        for rate in RATES_HZ:
            time_s = np.arange(60 * rate + 1) / rate
            from_rest = wander(time_s, seed) * np.sin(np.pi * time_s / 60)[:, None] ** 2
            cases[f"rate{rate}_{seed}"] = recording(time_s, left=from_rest, right=wander(time_s, seed))
    return cases


def gappy():
    plain, gap = hands(TIME_S), (TIME_S > 100) & (TIME_S < 130)
    shifted = {n: v + 30 * (TIME_S >= 130) * (n != "time_s") for n, v in plain.items()}
    slow = hands(np.arange(300.0))
    dropped = np.isin(np.arange(300), [0, 50, 51, 52, 200])
    return {
        "gap_cells": without(shifted, gap),
        "gap_rows": {n: v[~gap] for n, v in shifted.items()},
        "gap_left": without(plain, gap, "left"),
        "gap_between_grid_points": without(plain, (TIME_S > 100.2) & (TIME_S < 100.8)),
        "dropout": without(plain, (TIME_S > 100) & (TIME_S < 100.1)),
        "slow_dropouts": without(slow, dropped),
        "slow_filled": {
            n: v
            if n == "time_s"
            else v[[{0: 1, 50: 49, 51: 49, 52: 49, 200: 199}.get(i, i) for i in range(300)]]
            for n, v in slow.items()
        },
        "left_ends_early": without(plain, TIME_S > 200, "left"),
        "both_end_early": {n: v[TIME_S <= 200] for n, v in plain.items()},
        "jittered": hands(TIME_S + np.random.default_rng(0).uniform(-0.003, 0.003, len(TIME_S))),
        "jumped": plain | {"left_x_mm": plain["left_x_mm"] + 500 * (TIME_S >= 150)},
        "one_hand": recording(TIME_S, left=wander(TIME_S, 0)),
    }


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rows = [(f"noisy{seed}", "step", 1010.3 + seed, 1170.7) for seed in SEEDS]
    rows += [(f"rate{rate}_{seed}", "step", 1, 59) for rate in RATES_HZ for seed in SEEDS]
    rows += [("gap_rows", "before", 5, 95), ("plain0", "before", 5, 95), ("gap_rows", "inside", 105, 125)]
    rows += [("plain0", "brief", 10, 10.5), ("plain0", "overhang", 200, 300), ("plain0", "outside", 500, 700)]
    root = write_study(
        tmp_path_factory.mktemp("features"),
        closed_forms() | seeded_variants() | gappy(),
        {"profiles": {"ten": {"rate_hz": 10, "lowpass_hz": 3, "min_samples": 20}}},
        annotations=steps(*rows),
    )
    opihouse.build(root, quiet=True)
    return root


@pytest.fixture(scope="module")
def features(study):
    rows = query(study, "from fct_kinematic_features").set_index(["case_id", "profile", "step"])
    return lambda case_id, profile="fine", step="whole_recording": rows.loc[case_id, profile, step]


def test_a_line_at_constant_speed(features):
    row = features("line_and_circle", "paper")
    assert row.left_path_length_mm == pytest.approx(13 * 240)
    assert row.left_range_of_motion_mm == pytest.approx(13 * 240)
    assert row.left_workspace_volume_mm3 == pytest.approx(3 * 4 * 12 * 240**3)
    assert (row.left_speed_mean_mm_s, row.left_path_efficiency) == pytest.approx((13, 1))
    assert (row.left_speed_cv, row.left_jerk_mean_mm_s3, row.left_dwell_fraction) == pytest.approx(
        (0, 0, 0), abs=1e-9
    )
    assert row.left_peak_density_per_s == row.right_peak_density_per_s == 0
    assert np.isnan(row.speed_correlation)


def test_a_circle(features):
    row, turn_rate = features("line_and_circle"), 2 * np.pi / 20
    assert row.right_path_length_mm == pytest.approx(12 * 2 * np.pi * 20, rel=1e-4)
    assert row.right_sharpness_per_s == pytest.approx(turn_rate, rel=1e-2)
    assert row.right_range_of_motion_mm == pytest.approx(40 * np.sqrt(2), rel=1e-4)
    assert row.right_path_efficiency == pytest.approx(0, abs=1e-5)
    assert features("line_and_circle", "paper").right_jerk_mean_mm_s3 == pytest.approx(
        20 * (2 * np.sin(turn_rate / 2)) ** 3
    )


def test_a_minimum_jerk_reach(features):
    row = features("reach")
    assert (row.left_path_length_mm, row.bimanual_distance_mm) == pytest.approx((100, 50))
    assert (row.speed_correlation, row.motion_synchrony) == pytest.approx((1, 1))
    assert row.left_speed_cv == pytest.approx(np.sqrt(3 / 7), rel=1e-3)
    assert row.left_peak_density_per_s == pytest.approx(1 / 40)
    assert row.left_dimensionless_jerk == pytest.approx(np.sqrt(360 / 40), rel=1e-2)
    assert row.left_ldlj == pytest.approx(-np.log(720 / 1.875**2), rel=1e-2)


@pytest.mark.parametrize("profile", ["paper", "fine"])
def test_a_motionless_hand_has_no_ratios_correlations_or_smoothness(features, profile):
    row = features("motionless", profile)
    undefined = ["path_efficiency", "speed_cv", "sharpness_per_s", "dimensionless_jerk", "ldlj", "sparc"]
    assert (
        row[[f"left_{name}" for name in undefined] + ["speed_correlation", "motion_synchrony"]].isna().all()
    )
    assert (row.left_dwell_fraction, row.left_peak_density_per_s) == (1, 0)
    assert row.left_path_length_mm == pytest.approx(0, abs=1e-6)
    assert row.right_speed_cv == pytest.approx(features("plain0", profile).right_speed_cv, rel=SUM_ORDER)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("variant", ["moved", "units"])
@pytest.mark.parametrize("profile", ["paper", "fine"])
def test_translation_and_units_change_nothing(features, seed, variant, profile):
    np.testing.assert_allclose(
        features(f"{variant}{seed}", profile), features(f"plain{seed}", profile), rtol=1e-6
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("feature", ["path_length_mm", "speed_mean_mm_s", "jerk_mean_mm_s3"])
# The right hand is moving when its log starts, so its segment leaves the filter time to settle.
@pytest.mark.parametrize(("hand", "step"), [("left", "whole_recording"), ("right", "step")])
def test_the_logging_rate_changes_fine_features_by_under_one_percent(features, seed, feature, hand, step):
    values = np.array([features(f"rate{rate}_{seed}", step=step)[f"{hand}_{feature}"] for rate in RATES_HZ])
    assert values.max() / values.min() < 1.01


def test_timing_jitter_is_not_taken_for_jerk(features):
    assert features("jittered").left_jerk_mean_mm_s3 == pytest.approx(
        features("plain0").left_jerk_mean_mm_s3, rel=0.03
    )


def peak_times(study, case_id, step, profile, hand):
    sql = "select time_s from fct_speed_peaks where (case_id, step, profile, hand) = (?, ?, ?, ?) order by 1"
    return query(study, sql, case_id, step, profile, hand).time_s.to_numpy()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("profile", "rate_hz", "distance"), [("paper", 1, 5), ("fine", 30, 6), ("ten", 10, 5)]
)
@pytest.mark.parametrize("step", ["whole_recording", "step"])
def test_peaks_equal_scipy(study, features, seed, profile, rate_hz, distance, step):
    row = features(f"noisy{seed}", profile, step)
    speeds = query(study, f"from speeds('noisy{seed}', '{profile}')")
    speeds = speeds[
        speeds.time_s.between(row.start_s + 0.5 / rate_hz - 1e-6, row.stop_s - 0.5 / rate_hz + 1e-6)
    ]
    for hand in ("left", "right"):
        speed = speeds[f"{hand}_speed_mm_s"].to_numpy()
        margin = 0.5 * speed.std()
        peaks, _ = signal.find_peaks(
            speed, height=speed.mean() + margin, distance=distance, prominence=margin
        )
        assert len(peaks) > 5
        assert peak_times(study, f"noisy{seed}", step, profile, hand) == pytest.approx(
            speeds.time_s.iloc[peaks]
        )
        assert row[f"{hand}_peak_density_per_s"] == pytest.approx(len(peaks) / len(speed) * rate_hz)


def test_the_later_of_equal_peaks_wins_and_a_flat_top_is_one_peak(study):
    assert list(peak_times(study, "ties", "whole_recording", "paper", "left")[:4]) == [4.5, 12.5, 24.5, 32.5]


@pytest.mark.parametrize("profile", ["paper", "fine"])
def test_a_long_gap_nulls_totals_and_is_neither_dwell_nor_travel(features, profile):
    row, plain = features("gap_rows", profile), features("plain0", profile)
    np.testing.assert_allclose(row, features("gap_cells", profile), rtol=1e-6)
    assert row.observed_fraction == pytest.approx(210 / 240, abs=0.005)
    assert row[[f"left_{name}" for name in TOTALS]].isna().all()
    assert row.duration_s == 240
    assert row.left_speed_mean_mm_s == pytest.approx(plain.left_speed_mean_mm_s, rel=0.03)
    assert row.left_dwell_fraction == pytest.approx(plain.left_dwell_fraction, abs=0.01)


def test_a_gap_spares_other_segments_and_the_other_hand(features):
    np.testing.assert_allclose(
        features("gap_rows", step="before"), features("plain0", step="before"), rtol=1e-6
    )
    assert np.isnan(features("gap_left").left_path_length_mm)
    assert features("gap_left").right_path_length_mm == pytest.approx(
        features("plain0").right_path_length_mm, rel=SUM_ORDER
    )


def test_no_speed_spans_a_gap_that_falls_between_grid_points(study):
    speeds = (
        query(study, "from speeds('gap_between_grid_points', 'paper')").set_index("time_s").left_speed_mm_s
    )
    assert np.isnan(speeds[100.5])
    assert speeds[:100].notna().all()


def test_a_lasting_tracking_jump_is_not_taken_for_reach(features):
    row = features("jumped")
    assert row[["left_workspace_volume_mm3", "left_range_of_motion_mm", "bimanual_distance_mm"]].isna().all()
    assert row.right_range_of_motion_mm == features("plain0").right_range_of_motion_mm
    assert row.left_path_length_mm == pytest.approx(features("plain0").left_path_length_mm, rel=0.01)


def test_short_dropouts_are_bridged(features):
    assert features("dropout").observed_fraction == 1
    assert features("dropout").left_path_length_mm == pytest.approx(
        features("plain0").left_path_length_mm, rel=1e-4
    )
    np.testing.assert_allclose(
        features("slow_dropouts", "paper"), features("slow_filled", "paper"), rtol=1e-9
    )


def test_both_hands_are_cut_to_equal_length(features):
    cut, short = features("left_ends_early", "paper"), features("both_end_early", "paper")
    assert cut.right_speed_cv == pytest.approx(short.right_speed_cv)


def test_a_segment_that_runs_off_the_recording_has_no_totals(features):
    row = features("plain0", step="overhang")
    assert row.observed_fraction == pytest.approx(0.4, abs=0.001)
    assert row[["duration_s", "left_path_length_mm", "left_speed_mean_mm_s"]].isna().all()


@pytest.mark.parametrize(
    ("case_id", "step", "profile", "reason"),
    [
        ("slow_filled", "whole_recording", "fine", "more slowly than the profile"),
        ("reach", "whole_recording", "paper", "fewer than 100 samples"),
        ("plain0", "brief", "fine", "fewer than 30 samples"),
        ("plain0", "outside", "fine", "outside the recording"),
        ("gap_rows", "inside", "fine", "observed in fewer than 30"),
        ("one_hand", "whole_recording", "fine", "both hands"),
    ],
)
def test_a_segment_left_out_has_its_reason(study, case_id, step, profile, reason):
    sql = "select reason from fct_feature_exclusions where (case_id, step, profile) = (?, ?, ?)"
    assert reason in query(study, sql, case_id, step, profile).reason.item()


def test_rounded_logs_give_what_an_independent_script_gives(study, features):
    trace = pd.read_csv(study / "kinematics" / "rounded.csv")
    for expected in baseline.features(trace, [{"start_s": 0, "stop_s": 240}]):
        row = features("rounded", expected.pop("profile"))
        assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-6)
    # One file of decimals would round every grid that is read with it.
    grids = study.glob(".opihouse/store/grids/*.parquet")
    assert {str(kind) for grid in grids for kind in pq.read_schema(grid).types} == {"double"}


def test_samples_come_back_exactly_as_logged(study):
    found = query(study, "from samples('gap_cells')")
    for name, values in gappy()["gap_cells"].items():
        np.testing.assert_array_equal(found[name], values)


@pytest.mark.parametrize("case_id", ["rounded", "gap_cells", "one_hand"])
def test_all_cases_samples_keep_each_cases_digits_and_columns(study, case_id):
    found = query(study, "from fct_samples where case_id = ?", case_id).dropna(axis=1, how="all")
    logged = query(study, "from samples(?)", case_id)
    pd.testing.assert_frame_equal(found.drop(columns=["case_id", "duration_s"]), logged, check_exact=True)


def test_sample_durations_add_up_to_the_time_without_gaps(study):
    sql = "select case_id, sum(duration_s) as s from fct_samples where left_x_mm is not null group by 1"
    seen_s = query(study, sql).set_index("case_id").s
    assert seen_s[["plain0", "gap_rows", "gap_cells"]].tolist() == pytest.approx([240, 210, 210], abs=0.021)


def test_a_filter_on_the_case_reads_only_its_file(study):
    plan = query(study, "explain analyze from fct_samples where case_id = 'rounded'").explain_value.item()
    assert "Total Files Read: 1" in map(str.strip, plan.split("│"))
