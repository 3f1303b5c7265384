"""Wherever a ratio has a boundary SD, it is within 5% of the ratio's own."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from benchmarks.ratio_sd import compare, simulated_case, study_cases
from opihouse_udfs.opis.spans import Span
from tests.opis.cases import opis, simulate
from tests.studies import recording

EVENTS = {
    "energy_use": np.append(np.random.default_rng(0).uniform(0, 120, 60), np.linspace(50.5, 51.5, 15)),
    "hand_clutch": np.random.default_rng(1).uniform(0, 120, 40),
}
STEPS = {
    "five sigmas": [(41, 51, 2, 2)],
    "ten sigmas": [(31, 51, 2, 2)],
    "long": [(20, 100, 2, 2)],
    "wide sigmas": [(20, 95, 10, 10)],
    "narrow sigmas": [(20, 51, 0.1, 0.1)],
    "unequal sigmas": [(20, 55, 0.3, 6)],
    "at the edge": [(0, 11, 0, 2)],
    "near the edge": [(108, 119, 2, 2)],
    "nearly touching": [(38, 50, 2, 2), (51, 63, 2, 2)],
    "many": [(5 + 14 * index, 16 + 14 * index, 2, 2) for index in range(8)],
}


@pytest.fixture(scope="module")
def columns():
    return simulate()


def errors_pct(*cases, draws=60_000):
    return pd.DataFrame([row for case in cases for row in compare(case, draws)]).error_pct.dropna()


@pytest.mark.parametrize("step", STEPS)
def test_sds_agree_with_monte_carlo(columns, step):
    errors = errors_pct((columns, EVENTS, [[Span(*span) for span in STEPS[step]]]))
    assert len(errors) >= 5
    assert errors.max() < 5


def test_sds_agree_where_samples_are_coarser_than_the_sigmas():
    step = [Span(20.6 + 3 * index, 22.4 + 3 * index, 0.1, 0.1) for index in range(8)]
    errors = errors_pct((simulate(rate_hz=1), {"energy_use": np.arange(20.6, 44, 3)}, [step]))
    assert len(errors) >= 3
    assert errors.max() < 5


def test_sds_agree_on_awkward_cases():
    errors = errors_pct(*map(simulated_case, range(2000, 2003)))
    assert len(errors) > 50
    assert errors.max() < 5


def test_sds_agree_on_jigsaws(jigsaws_study):
    errors = errors_pct(*study_cases(jigsaws_study, "Suturing_B001", sigma_s=1))
    assert len(errors) > 50
    assert errors.max() < 5


@pytest.mark.parametrize("sigmas", [0, 2, 4, 5])
def test_the_rate_of_one_event_after_the_step_is_its_integral(columns, sigmas):
    """Plain draws would seldom reach an event that is several sigmas away."""
    event_s = 32 + 2 * sigmas
    start_edges_s, stop_edges_s = np.linspace(9, 31, 400), np.linspace(event_s, event_s + 14, 400)
    chances = np.outer(np.diff(ndtr((stop_edges_s - 32) / 2)), np.diff(ndtr((start_edges_s - 20) / 2)))
    starts_s, stops_s = ((edges[1:] + edges[:-1]) / 2 for edges in (start_edges_s, stop_edges_s))
    rates = 60 / np.subtract.outer(stops_s, starts_s)
    true_sd = np.sqrt(np.sum(chances * rates**2) - np.sum(chances * rates) ** 2)
    found = opis(columns, (20, 32), events={"energy_use": [event_s]})
    assert found["energy_use_per_min"][2] == pytest.approx(true_sd, rel=0.05)


def test_a_ratio_whose_denominator_can_vanish_has_no_sd():
    time_s = np.arange(0, 100, 0.02)
    # The left hand first stirs shortly before the step ends, so an early stop leaves it next to no path.
    left = np.outer(100 * (time_s.clip(55, 58) - 55) ** 4, [1, 0, 0])
    found = opis(recording(time_s, left=left, right=np.outer(time_s, [10, 0, 0])), (20, 62, 0, 2))
    assert np.isnan(found["dominant_path_ratio"][2])
    assert found["dominant_path_ratio"][1] > 0
    assert found["hand_mean_speed_mm_s"][2] > 0


def test_a_ratio_that_cannot_vary_has_an_sd_of_zero():
    time_s = np.arange(0, 100, 0.02)
    position = np.outer(time_s, [10, 0, 0])
    found = opis(recording(time_s, left=position, right=2 * position), (20, 40))
    assert found["dominant_path_ratio"][:3] == pytest.approx((2, 2, 0))


def test_certain_boundaries_give_an_sd_of_zero(columns):
    found = opis(columns, (20.03, 23.01, 0, 0), events=EVENTS)
    assert {found[name][2] for name in ("energy_use_per_min", "dominant_path_ratio")} == {0}
