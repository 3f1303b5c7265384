import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from benchmarks.cohort_statistics import paper_like_cases
from opihouse_udfs.statistics import correlation
from opihouse_udfs.statistics.correlation import correlate
from opihouse_udfs.statistics.jackknife import Jackknife

SURGEONS = np.repeat(range(8), 5)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(40, 4)) + rng.normal(size=(40, 1)) + 2 * rng.normal(size=(8, 4))[SURGEONS]
    frame = pd.DataFrame(columns, columns=["a", "b", "y", "duration"]).assign(y=lambda frame: frame.y.round())
    return frame.mask(rng.random(frame.shape) < 0.1)


def test_spearman_matches_scipy_on_the_cases_that_have_both(table):
    for row in correlate(table[["a", "b"]], table[["y", "duration"]], SURGEONS).itertuples():
        both = table[[row.metric, row.target]].dropna()
        assert (row.rho, row.casewise_p_value) == pytest.approx(stats.spearmanr(both))
        assert row.cases == len(both)
        z = [np.arctanh(both.rank()[SURGEONS[both.index] != s].corr().iloc[0, 1]) for s in range(8)]
        inflation, freedom = Jackknife.of(SURGEONS[both.index])
        error = np.sqrt(np.sum((z - np.arctanh(row.rho)) ** 2) / inflation)
        margin = max(stats.t.ppf(0.975, freedom) * error, stats.norm.ppf(0.9) / np.sqrt(len(both) - 3))
        assert row.ci_low == pytest.approx(np.tanh(np.arctanh(row.rho) - margin))


def test_partial_correlation_matches_a_regression_of_ranks(table):
    row = correlate(table[["a"]], table[["y"]], SURGEONS, table.duration).iloc[0]
    ranks = table[["a", "y", "duration"]].dropna().rank()
    fit = sm.OLS(ranks.y, sm.add_constant(ranks[["a", "duration"]])).fit()
    assert row.rho == pytest.approx(fit.tvalues.a / np.sqrt(fit.tvalues.a**2 + fit.df_resid))
    assert row.casewise_p_value == pytest.approx(fit.pvalues.a)


@pytest.mark.parametrize(("values", "p_value"), [(range(6), 2 / 720), ([0, 0, 0, 0, 1, 1], 1 / 15)])
def test_a_perfect_correlation_is_no_rarer_than_the_order_of_its_cases(values, p_value):
    row = correlate(pd.DataFrame(values), pd.DataFrame(values), range(6)).iloc[0]
    assert (row.rho, row.p_value) == pytest.approx((1, p_value))
    assert row.reason == correlation.PERFECT


def test_surgeons_styles_alone_do_not_make_correlations_significant():
    rng = np.random.default_rng(0)
    surgeons, _ = paper_like_cases(rng)
    x, y = (pd.DataFrame(rng.normal(size=(16, 100))[surgeons] + rng.normal(size=(98, 100))) for _ in "xy")
    rows = correlate(x, y, surgeons)
    assert 0.03 <= (rows.p_value <= 0.05).mean() <= 0.07
    assert (rows.casewise_p_value <= 0.05).mean() > 0.2


@pytest.mark.filterwarnings("error")
def test_what_cannot_be_correlated_has_a_reason():
    rng = np.random.default_rng(0)
    duration, y = pd.Series(rng.random(40)), pd.DataFrame({"y": rng.random(40)})
    values = {
        correlation.CONSTANT: np.ones(40),
        correlation.SAME_AS_CONTROL: duration**2,
        correlation.TOO_FEW_CASES: y.y[:3],
        correlation.TOO_FEW_SURGEONS: y.y[:20] + rng.random(20),
        correlation.ONE_SURGEON_VARIES: np.where(SURGEONS == 0, rng.random(40), 0),
    }
    rows = correlate(pd.DataFrame(values), y, SURGEONS, duration)
    assert rows.reason.tolist() == list(values)
    assert rows.p_value.isna().all()
