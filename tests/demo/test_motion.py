import numpy as np
import pytest
from scipy import signal

from opihouse.demo.motion import CLUTCH_S, Style, simulate_recording


def simulate(duration_s=600, rate_hz=50, seed=0, **options):
    return simulate_recording(np.random.default_rng(seed), duration_s, rate_hz, **options)


def steps_mm(columns, track):
    return np.linalg.norm(np.diff([columns[f"{track}_{axis}_mm"] for axis in "xyz"]), axis=0)


@pytest.mark.parametrize(("duration_s", "rate_hz"), [(1, 50), (60, 1), (600, 50), (10, 250)])
def test_a_recording_is_whole_and_repeatable(duration_s, rate_hz):
    columns, again = simulate(duration_s, rate_hz), simulate(duration_s, rate_hz)
    for name, values in columns.items():
        assert values.shape == (duration_s * rate_hz + 1,)
        assert np.isfinite(values).all()
        np.testing.assert_array_equal(values, again[name])
    np.testing.assert_allclose(sum(columns[f"tool_left_q{part}"] ** 2 for part in "wxyz"), 1)


def test_hands_never_jump():
    columns = simulate(3600, style=Style(skill=0))
    assert max(steps_mm(columns, hand).max() for hand in ("left", "right")) * 50 < 1000


def test_tremor_shows_at_the_surgeons_frequency():
    hz, power = signal.welch(simulate(style=Style(tremor_hz=10))["left_x_mm"], 50)
    assert hz[hz > 6][power[hz > 6].argmax()] == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize(("dominant", "other"), [("left", "right"), ("right", "left")])
def test_the_dominant_hand_travels_further(dominant, other):
    columns = simulate(style=Style(dominant_hand=dominant))
    assert steps_mm(columns, dominant).sum() > 1.1 * steps_mm(columns, other).sum()


def test_a_camera_clutch_moves_the_camera_and_rests_the_instruments():
    columns = simulate(60, events={"camera_clutch": np.array([30.0])})
    during = (columns["time_s"][1:] > 30) & (columns["time_s"][1:] <= 30 + CLUTCH_S)
    assert steps_mm(columns, "camera")[during].max() > 5 * steps_mm(columns, "camera")[~during].max()
    assert np.ptp(columns["tool_right_x_mm"][1:][during]) < 0.1
