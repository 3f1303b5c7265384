import numpy as np
import pytest

from tests.opis.cases import opis, simulate

EVENTS = {"energy_use": [25, 45, 61], "hand_clutch": [30]}


def without(columns, from_s, to_s, track=None):
    """Blank one track's cells, or else drop the rows."""
    lost = (columns["time_s"] > from_s) & (columns["time_s"] < to_s)
    if track:
        return {
            name: np.where(lost & name.startswith(track), np.nan, values) for name, values in columns.items()
        }
    return {name: values[~lost] for name, values in columns.items()}


@pytest.fixture(scope="module")
def columns():
    return simulate()


def test_a_short_dropout_is_bridged(columns):
    found, clean = opis(without(columns, 40, 40.1), (20, 80)), opis(columns, (20, 80))
    assert found["hand_path_length_mm"] == pytest.approx(clean["hand_path_length_mm"], rel=1e-3)


def test_a_gap_costs_only_the_totals_of_its_track(columns):
    found, clean = opis(without(columns, 40, 46, "tool_a"), (20, 80)), opis(columns, (20, 80))
    for name in (
        "tool_path_length_mm",
        "angular_path_length_rad",
        "tool_a_movements",
        "tool_gripper_actions",
    ):
        assert np.isnan(found[name][:3]).all(), name
        assert found[name][3] == pytest.approx(0.9, abs=0.01)
    for name in ("tool_b_path_length_mm", "hand_idle_time_s", "duration_s"):
        assert found[name] == pytest.approx(clean[name])
    seen_mm = sum(opis(columns, span)["tool_a_path_length_mm"][0] for span in [(20, 40), (46, 80)])
    assert found["tool_a_mean_speed_mm_s"][0] == pytest.approx(seen_mm / 54)


def test_time_and_tabled_events_survive_lost_rows_but_pedals_do_not(columns):
    found = opis(without(columns, 40, 46), (20, 80), events=EVENTS, pedals=["hand_clutch"])
    assert found["duration_s"][:2] == pytest.approx((60, 60))
    assert found["energy_use_per_min"][0] == 3
    assert np.isnan(found["hand_clutch_count"][0])
    assert found["hand_clutch_per_min"][0] == pytest.approx(60 / 54)


def test_a_gap_just_outside_the_step_spares_only_the_hard_value(columns):
    hard, expected, sd, observed = opis(without(columns, 40, 50), (20, 40))["hand_path_length_mm"]
    assert (hard, observed) == (pytest.approx(opis(columns, (20, 40))["hand_path_length_mm"][0]), 1)
    assert np.isnan([expected, sd]).all()


def test_a_small_gap_at_a_boundary_costs_only_the_sd(columns):
    _, expected, sd, _ = opis(without(columns, 100, 100.8), (10, 100))["hand_path_length_mm"]
    assert expected == pytest.approx(opis(columns, (10, 100))["hand_path_length_mm"][1], rel=0.01)
    assert np.isnan(sd)


def test_a_step_that_overhangs_keeps_only_its_means(columns):
    found = opis(columns, (60, 140, 2, 0), events={"energy_use": [70, 130]})
    assert np.isnan([found["duration_s"][0], found["hand_path_length_mm"][0]]).all()
    # The SD of 1 / (1 + z / 30) is 1 / 30 + 4 / 30^3, to four digits.
    assert found["energy_use_per_min"] == pytest.approx((1, 1, 1 / 30 + 4 / 30**3, 0.75), rel=1e-3)


@pytest.mark.parametrize("span", [(110, 200, 2, 0), (500, 600, 2, 0), (-90, -10, 0, 2)])
def test_nothing_survives_off_the_recording(columns, span):
    assert np.isnan([values[:3] for values in opis(columns, span, events=EVENTS).values()]).all()
