import numpy as np
import pytest

from tests.opis.cases import opis, simulate, whole
from tests.studies import recording


def reaches(rate_hz, noise_mm=0.0):
    """Ten 100 mm minimum-jerk reaches of 2 s by the left hand, each after 4 s of rest. The right is still."""
    time_s = np.arange(62 * rate_hz + 1) / rate_hz
    count, within_s = np.divmod(time_s, 6)
    phase = ((within_s - 4) / 2).clip(0, 1)
    left = np.outer(100 * (count + 10 * phase**3 - 15 * phase**4 + 6 * phase**5), [0.6, 0.8, 0])
    noise = np.random.default_rng(0).normal(0, noise_mm, (2, *left.shape))
    return recording(time_s, left=left + noise[0], right=noise[1], camera=left)


@pytest.mark.parametrize("rate_hz", [10, 30, 50, 250])
def test_movements_do_not_depend_on_rate_or_noise(rate_hz):
    found, clean = whole(reaches(rate_hz, noise_mm=0.1)), whole(reaches(100))
    assert (found["left_hand_movements"], found["right_hand_movements"]) == (10, 0)
    assert found["hand_movements"] == found["camera_moves"] == 10
    assert found["left_hand_moving_time_s"] == pytest.approx(clean["left_hand_moving_time_s"], rel=0.02)
    assert found["left_hand_moving_time_s"] == pytest.approx(17, abs=1.1)
    assert found["right_hand_idle_time_s"] == pytest.approx(62)
    assert found["hand_idle_time_s"] == found["left_hand_idle_time_s"]
    assert found["left_hand_economy_of_motion"] == pytest.approx(1, abs=0.01)


def test_a_motionless_hand_has_no_ratios():
    found = whole(reaches(50), dominant_hand="left")
    assert found["left_hand_path_length_mm"] == found["camera_path_length_mm"] == pytest.approx(1000)
    assert found["left_hand_mean_speed_mm_s"] == pytest.approx(2 * found["hand_mean_speed_mm_s"])
    assert found["left_hand_mean_speed_mm_s"] == pytest.approx(1000 / 62)
    assert found["right_hand_path_length_mm"] == 0
    assert np.isnan([found["dominant_path_ratio"], found["right_hand_economy_of_motion"]]).all()


def test_a_half_circle_has_an_economy_of_two_over_pi():
    time_s = np.arange(501) / 50
    angle = np.pi * ((time_s - 3) / 4).clip(0, 1)
    arc = 50 * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    found = whole(recording(time_s, tool_a=arc))
    assert found["tool_economy_of_motion"] == pytest.approx(2 / np.pi, rel=0.01)
    assert found["tool_path_length_mm"] == pytest.approx(50 * np.pi, rel=1e-4)


def test_idle_and_moving_time_make_up_the_duration():
    found = opis(simulate(), (20.013, 47.77))
    for value in (0, 1):
        parts = found["tool_idle_time_s"][value] + found["tool_moving_time_s"][value]
        assert parts == pytest.approx(found["duration_s"][value])


def test_slow_sources_have_paths_but_no_movements():
    found = whole(reaches(5))
    assert found["hand_path_length_mm"] == pytest.approx(1000)
    assert np.isnan([found["hand_movements"], found["hand_idle_time_s"], found["camera_moves"]]).all()


def test_the_path_ratio_follows_handedness():
    columns = simulate()
    right, left, unknown = (whole(columns, dominant_hand=hand) for hand in ("right", "left", None))
    assert right["dominant_path_ratio"] == pytest.approx(1 / left["dominant_path_ratio"])
    assert left["dominant_path_ratio"] == pytest.approx(
        left["left_hand_path_length_mm"] / left["right_hand_path_length_mm"]
    )
    assert np.isnan(unknown["dominant_path_ratio"])


def test_rotation_ignores_sign_flips_even_across_a_dropout():
    columns = simulate(10)
    half_angle = 0.3 * columns["time_s"] / 2
    signs = np.where(np.arange(len(half_angle)) // 7 % 2, -1.0, 1.0)
    signs[68:71] = np.nan
    parts = np.cos(half_angle), 0.6 * np.sin(half_angle), 0 * half_angle, 0.8 * np.sin(half_angle)
    columns |= {f"tool_a_q{name}": part * signs for name, part in zip("wxyz", parts, strict=True)}
    found = whole(columns)
    assert found["angular_path_length_rad"] == found["tool_a_wrist_rotation_rad"] == pytest.approx(3)


@pytest.mark.parametrize("scale", [1, -1, 57.3])
def test_gripper_actions_in_any_unit(scale):
    columns = simulate()
    columns["tool_a_grip"] = scale * np.cos(2 * np.pi * columns["time_s"] / 6)
    columns["tool_a_grip"][1800] = 50 * scale
    columns["tool_b_grip"] = np.random.default_rng(0).normal(0, 0.05, len(columns["time_s"])) * scale
    found = whole(columns)
    assert (found["tool_a_gripper_actions"], found["tool_b_gripper_actions"]) == (40, 0)
    assert found["tool_gripper_actions"] == 40


def test_translation_changes_nothing():
    columns = simulate()
    moved = {name: values + 700 * name.endswith("_mm") for name, values in columns.items()}
    assert whole(moved) == pytest.approx(whole(columns), nan_ok=True)


@pytest.mark.parametrize("samples", [2, 3, 11])
def test_the_shortest_recordings(samples):
    found = whole({name: values[:samples] for name, values in simulate(1).items()})
    assert found["hand_idle_time_s"] + found["hand_moving_time_s"] == pytest.approx((samples - 1) / 50)
