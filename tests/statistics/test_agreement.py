import itertools

import numpy as np
import pytest
from statsmodels.stats import inter_rater

from opihouse_udfs.statistics import agreement

# Shrout and Fleiss (1979), table 2: six targets and four judges.
JUDGES = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)
# The usual example of Fleiss' kappa: how many of 14 raters put each of ten items in each of five classes.
VOTES = np.array(
    [
        *([0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]),
        *([7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]),
    ]
)


def by_item(method):
    """With each item as a unit of its own."""
    return lambda scores: method(scores, np.arange(len(scores)))


fleiss_kappa = by_item(agreement.fleiss_kappa)
intraclass_correlation = by_item(agreement.intraclass_correlation)
rater_agreement = by_item(agreement.rater_agreement)


def test_icc_gives_shrout_and_fleiss_values():
    single, average = intraclass_correlation(JUDGES)
    assert (single.value, average.value) == pytest.approx((0.290, 0.620), abs=1e-3)
    # Tian and Cappelleri's pivot, from the published mean squares of targets, judges and error.
    rng = np.random.default_rng(1)
    targets, judges, error = (
        ms * df / rng.chisquare(df, 10**6) for ms, df in [(11.24, 5), (32.49, 3), (1.02, 15)]
    )
    pivot = (targets - error) / (targets + 3 * error + 4 * (judges - error) / 6)
    low, high = np.quantile(pivot, [0.025, 0.975])
    assert single[1:] == pytest.approx((low, high), abs=0.01)
    assert average[1:] == pytest.approx([4 * end / (1 + 3 * end) for end in single[1:]], abs=1e-4)


@pytest.mark.filterwarnings("error")
def test_no_small_table_gives_an_icc_beyond_one_either_way():
    found = rater_agreement(np.array([[3, 2], [1, 3], [2, 3]], float))
    assert np.isnan(found["icc_average"])
    assert found["reason"] == agreement.BELOW_CHANCE
    for scores in itertools.product([1.0, 2, 3], repeat=5):
        found = rater_agreement(np.reshape([*scores, 3], (3, 2)))
        assert not any(abs(value) > 1 for name, value in found.items() if name.startswith("icc"))
        assert found["reason"] or np.isfinite(found["icc_average_ci_low"])


def test_icc_interval_covers_the_truth_when_each_item_has_three_of_six_raters():
    rng, estimates = np.random.default_rng(0), []
    for _ in range(400):
        scores = rng.normal(0, 1, (30, 1)) + rng.normal(0, 0.4, 6) + rng.normal(0, 0.7, (30, 6))
        scores[rng.random((30, 6)).argsort(axis=1) < 3] = np.nan
        estimates.append(intraclass_correlation(scores)[0])
    (value, low, high), truth = np.array(estimates).T, 1 / (1 + 0.4**2 + 0.7**2)
    assert np.median(value) == pytest.approx(truth, abs=0.02)
    assert 0.92 <= np.mean((low <= truth) & (truth <= high)) <= 0.98


def test_kappa_gives_the_worked_example_and_a_jackknife_over_surgeons():
    classes = np.array([np.repeat(range(5), row) for row in VOTES], float)
    kappa = fleiss_kappa(classes)
    assert kappa.value == pytest.approx(0.210, abs=5e-4)
    assert kappa.value == pytest.approx(inter_rater.fleiss_kappa(VOTES))
    assert np.isnan(kappa.ci_low)

    # Ten surgeons, whose two items are alike.
    _, low, high = agreement.fleiss_kappa(np.tile(classes, (2, 1)), np.tile(range(10), 2))
    left_out = np.array([inter_rater.fleiss_kappa(np.delete(VOTES, item, axis=0)) for item in range(10)])
    margin = 2.262157 * np.sqrt(0.9 * np.sum((left_out - kappa.value) ** 2))
    ends = np.array([low, kappa.value, high, kappa.value + 1e-7])
    z = np.log((1 + 13 * ends) / (1 - ends))
    assert np.diff(z[:3]) == pytest.approx(margin * (z[3] - z[1]) / 1e-7, rel=1e-4)


@pytest.mark.filterwarnings("error")
def test_degenerate_ratings_give_a_reason_or_no_interval():
    assert "two named raters" in rater_agreement(JUDGES[:, :1])["reason"]
    assert "two named raters" in rater_agreement(np.empty((0, 0)))["reason"]
    assert "all the same" in rater_agreement(np.full((5, 3), 4.0))["reason"]
    assert "whole-number" in rater_agreement(JUDGES / 2)["reason"]
    perfect = rater_agreement(JUDGES[:, [0, 0]])
    assert (perfect["icc"], perfect["kappa"]) == (1, 1)
    assert np.isnan([perfect["icc_ci_low"], perfect["kappa_ci_low"]]).all()
    assert rater_agreement(np.tile([1.0, 3], (5, 1)))["icc"] == pytest.approx(0)
