import numpy as np
import pytest
from scipy import optimize, stats

from opihouse_udfs.statistics import benchmarks
from opihouse_udfs.statistics.benchmarks import contrasting_groups_cutoff
from tests.statistics.cohorts import cohort_of

SURGEONS = np.repeat(list("abcdef"), 6).astype(object)
IS_EXPERT = np.arange(36) < 18
TIMES = np.random.default_rng(0).normal(size=36) + np.where(IS_EXPERT, 10, 14)


def judge(surgeons=SURGEONS, experts=IS_EXPERT, times=TIMES):
    cohort = cohort_of(surgeons, np.where(experts, "expert", "novice"), {"duration_s": times})
    [rows] = benchmarks.benchmarks(cohort, min_surgeons=2, min_cases=5)
    return rows.fillna({"surgeon_id": "nobody"}).set_index("surgeon_id")


@pytest.mark.parametrize("groups", [(10, 1, 15, 3), (15, 3, 10, 1), (0, 2, 1, 2), (1e6, 2e5, 4e5, 1e5)])
def test_the_cutoff_is_where_the_densities_cross(groups):
    a, b = stats.norm(*groups[:2]), stats.norm(*groups[2:])
    crossing = optimize.brentq(lambda x: a.logpdf(x) - b.logpdf(x), groups[0], groups[2])
    assert contrasting_groups_cutoff(*groups) == pytest.approx(crossing)


@pytest.mark.parametrize("groups", [(10, 1, 10.2, 5), (10.2, 5, 10, 1), (10, 1, 10, 1), (10, 0, 12, 1)])
@pytest.mark.filterwarnings("error")
def test_groups_that_do_not_separate_have_no_cutoff(groups):
    assert np.isnan(contrasting_groups_cutoff(*groups))


def test_a_surgeon_is_in_neither_group_that_judges_them():
    rows = judge()
    for surgeon in ("a", "f", "nobody"):
        reference, others = (TIMES[side & (surgeon != SURGEONS)] for side in (IS_EXPERT, ~IS_EXPERT))
        row = rows.loc[surgeon]
        assert row[list(benchmarks.BANDS)].tolist() == pytest.approx(
            np.percentile(reference, [10, 25, 50, 75, 90])
        )
        moments = reference.mean(), reference.std(ddof=1), others.mean(), others.std(ddof=1)
        assert row.cutoff == pytest.approx(contrasting_groups_cutoff(*moments))


def test_unknown_surgeons_cases_are_no_reference():
    rows = judge(surgeons=np.where(SURGEONS == "c", None, SURGEONS))
    assert rows.reference_cases["f"] == 12
    assert rows.reason["a"] == benchmarks.SMALL_REFERENCE
    assert np.isnan(rows.p75["a"])


def test_no_cutoff_rewards_doing_worse():
    rows = judge(times=-TIMES)
    assert set(rows.reason) == {benchmarks.WRONG_SIDE}
    assert rows.cutoff.isna().all()


def test_a_study_without_a_reference_group_is_told_so():
    assert set(judge(experts=np.zeros(36, bool)).reason) == {benchmarks.NO_REFERENCE}
