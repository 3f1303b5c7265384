"""A ratio's SD has two errors against Monte Carlo: that of sampling, and the delta method's own."""

import numpy as np
import pytest

from tests.opis.cases import opis, simulate, tally
from tests.opis.monte_carlo import drawn, sd_error

EVENTS = {"energy_use": np.random.default_rng(0).uniform(0, 1100, 550)}
RATIOS = [
    ("energy_use_per_min", "energy_use_count", "duration_s", 60),
    ("hand_mean_speed_mm_s", "hand_path_length_mm", "duration_s", 0.5),
    ("dominant_path_ratio", "right_hand_path_length_mm", "left_hand_path_length_mm", 1),
]


@pytest.fixture(scope="module")
def columns():
    return simulate(duration_s=1100, rate_hz=20)


def compare(columns, *spans):
    """For each ratio: its boundary SD, and the draws of its linear approximation and of itself."""
    found, gains = opis(columns, *spans, events=EVENTS), tally(columns, EVENTS)
    for name, above, below, scale in RATIOS:
        top, bottom = scale * drawn(gains, above, spans), drawn(gains, below, spans)
        linear = (top - top.mean() / bottom.mean() * bottom) / bottom.mean()
        yield found[name][2], linear, top[bottom > 0] / bottom[bottom > 0]


@pytest.mark.parametrize(
    "spans",
    [[(41, 51, 2, 2)], [(20, 90, 2, 2)], [(20, 50, 2, 2), (51, 80, 2, 2)]],
    ids=["10 s", "70 s", "two"],
)
def test_the_sd_is_the_linear_approximations_within_sampling_error(columns, spans):
    for sd, linear, _ in compare(columns, *spans):
        assert sd == pytest.approx(linear.std(), abs=4 * sd_error(linear))


def largest_error(columns, sigmas):
    """Of the SD against the ratio's own, as a share of that and in standard errors."""
    errors = [
        abs(sd - ratio.std()) / np.array([ratio.std(), sd_error(ratio)])
        for start_s in (17, 41, 63)
        for sd, _, ratio in compare(columns, (start_s, start_s + 2 * sigmas, 2, 2))
    ]
    return np.max(errors, axis=0)


def test_on_long_steps_it_is_the_ratios_own_within_sampling_error(columns):
    assert largest_error(columns, sigmas=500)[1] < 4


@pytest.mark.parametrize(("sigmas", "documented_pct"), [(5, 32), (10, 10), (20, 7)])
def test_on_shorter_steps_the_delta_method_errs_as_documented(columns, sigmas, documented_pct):
    assert 100 * largest_error(columns, sigmas)[0] == pytest.approx(documented_pct, abs=0.5)
