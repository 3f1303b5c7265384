import numpy as np
import pytest
from scipy.special import ndtr

from benchmarks.ratio_sd import PlainDraws, sd_error
from opihouse_udfs.opis.draws import standard_errors
from opihouse_udfs.opis.spans import Span, step_weights
from tests.opis.cases import opis, simulate, tally
from tests.studies import recording

DRAWS = 100_000
EVENTS = {"energy_use": np.random.default_rng(0).uniform(0, 120, 60)}
STEPS = {
    "long": [(20, 90, 2, 2)],
    "unequal sigmas": [(20, 80, 0.3, 6)],
    "short": [(50, 52, 2, 2)],
    "touching": [(20, 50, 2, 2), (50, 80, 2, 2)],
    "overlapping": [(20, 55, 1, 2), (45, 80, 2, 3)],
    "nearly touching": [(20, 50, 2, 2), (51, 80, 2, 2)],
    "crowded": [(40 + 1.5 * index, 41 + 1.5 * index, 2, 2) for index in range(8)],
    "far apart": [(10, 30, 2, 2), (70, 100, 2, 2)],
    "at the edge": [(0, 30, 0, 2)],
    "short at the edge": [(118, 120, 2, 0)],
    "near the edge": [(1, 30, 2, 2)],
}


@pytest.fixture(scope="module")
def columns():
    return simulate()


def drawn(gains, spans, *names):
    draws = PlainDraws(gains, [Span(*span) for span in spans], DRAWS)
    return {name: draws.total(gains.rows[name]) for name in names}


@pytest.mark.parametrize("step", STEPS)
def test_totals_agree_with_monte_carlo(columns, step):
    found = opis(columns, *STEPS[step], events=EVENTS)
    names = "duration_s", "tool_path_length_mm", "energy_use_count", "left_hand_idle_time_s"
    for name, totals in drawn(tally(columns, EVENTS), STEPS[step], *names).items():
        _, expected, sd, _ = found[name]
        assert expected == pytest.approx(totals.mean(), abs=4 * totals.std() / DRAWS**0.5), name
        assert sd == pytest.approx(totals.std(), abs=4 * sd_error(totals)), name


def test_slow_recordings_agree_with_monte_carlo():
    slow = simulate(rate_hz=1)
    found = opis(slow, (20.2, 90.7, 0.4, 0.4))
    assert found["duration_s"][2] == pytest.approx(0.4 * 2**0.5, rel=1e-3)
    [totals] = drawn(tally(slow), [(20.2, 90.7, 0.4, 0.4)], "hand_path_length_mm").values()
    assert found["hand_path_length_mm"][1:3] == pytest.approx((totals.mean(), totals.std()), rel=0.01)


def test_a_ratio_has_no_sd_on_a_short_step(columns):
    found = opis(columns, (50, 59), events=EVENTS)
    assert np.isnan(found["energy_use_per_min"][2])
    assert found["energy_use_count"][2] > 0


def test_cutting_a_step_leaves_its_totals_unchanged(columns):
    cut = opis(columns, (20, 47.3), (47.3, 90), events=EVENTS)
    assert cut == opis(columns, (20, 90), events=EVENTS)


def test_step_probability_never_exceeds_one():
    spans = [Span(10 + 5.01 * index, 15 + 5.01 * index, 1, 3) for index in range(9)] + [Span(5, 70, 1, 1)]
    _, weights = step_weights(np.arange(0, 80, 0.01), spans)
    assert 0.99 < weights.max() <= 1


def test_expected_tends_to_hard_within_one_sample(columns):
    found = opis(columns, (20.013, 90.007, 1e-4, 1e-4), events=EVENTS)
    assert found["duration_s"][1] == pytest.approx(found["duration_s"][0], abs=0.02)
    for name in ("hand_path_length_mm", "angular_path_length_rad", "energy_use_count"):
        assert found[name][1] == pytest.approx(found[name][0], rel=1e-9)


def busy_after(after_s):
    """The OPIs of a step from 10 to 40 s, if the hands move and energy is used only this long after it."""
    time_s = np.arange(0, 100, 0.02)
    position = np.outer(time_s.clip(40 + after_s, 50 + after_s), [1, 0, 0])
    columns = recording(time_s, left=position, right=position)
    middles_s = time_s[:-1] + 0.01
    path = 2 * np.diff(position[:, 0]) @ (ndtr((middles_s - 10) / 2) * ndtr((40 - middles_s) / 2))
    return opis(columns, (10, 40), events={"energy_use": [40 + after_s]}), path


@pytest.mark.parametrize("sigmas", [3, 6.5])
def test_near_tails_keep_their_digits(sigmas):
    found, path = busy_after(2 * sigmas)
    assert found["hand_path_length_mm"][1] == pytest.approx(path, rel=1e-6, abs=0)
    assert found["energy_use_count"][1] == pytest.approx(ndtr(-sigmas), rel=1e-6, abs=0)


@pytest.mark.parametrize("sigmas", [7.5, 9, 15])
def test_far_tails_are_exactly_zero(sigmas):
    found, _ = busy_after(2 * sigmas)
    for name in ("hand_path_length_mm", "hand_mean_speed_mm_s", "energy_use_count", "energy_use_per_min"):
        assert found[name][:3] == (0, 0, 0), name


def test_values_depend_on_no_other_step_and_on_no_order_of_events(columns):
    """A refresh sees the same case after other work, and its events in whatever order SQL returns them."""
    first = opis(columns, (41, 52), (54, 66), events=EVENTS)
    opis(columns, (20, 31), events=EVENTS)
    standard_errors.cache_clear()
    again = opis(columns, (41, 52), (54, 66), events={"energy_use": EVENTS["energy_use"][::-1]})
    assert first["energy_use_per_min"][2] > 0
    np.testing.assert_equal(again, first)


@pytest.mark.parametrize("sigma_s", [1e-200, 1e-4, 1e6])
@pytest.mark.parametrize("rate_hz", [1, 50])
@pytest.mark.filterwarnings("error")
def test_extreme_sigmas_and_steps_between_two_samples(sigma_s, rate_hz):
    spans = (50.002, 50.004, sigma_s, sigma_s), (50.006, 50.008, sigma_s, 0)
    found = opis(simulate(rate_hz=rate_hz), *spans, events=EVENTS)
    assert found["duration_s"][0] == pytest.approx(0.004)
    assert 0 <= found["duration_s"][1] <= 120
