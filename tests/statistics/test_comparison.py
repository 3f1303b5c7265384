import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.meta_analysis import effectsize_smd
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestIndPower

from benchmarks.cohort_statistics import (
    SKEWED_GROUPINGS,
    paper_like_cases,
    simulated_comparisons,
    skewed_null_p_values,
)
from opihouse_udfs.statistics import comparison
from opihouse_udfs.statistics.comparison import compare_groups
from opihouse_udfs.statistics.jackknife import Jackknife
from opihouse_udfs.statistics.summaries import describe_groups


def cohort(volumes, metrics=3, seed=0):
    rng = np.random.default_rng(seed)
    surgeons = np.repeat(range(len(volumes)), volumes)
    values = rng.normal(size=(len(volumes), metrics))[surgeons] + rng.normal(size=(len(surgeons), metrics))
    return pd.DataFrame(values), surgeons


def exact_p(samples, statistic, kind="independent"):
    return stats.permutation_test(
        samples, statistic, permutation_type=kind, n_resamples=np.inf, alternative="greater"
    ).pvalue


def welch(a, b, axis):
    return abs(stats.ttest_ind(a, b, axis=axis, equal_var=False).statistic)


def cohens_d(a, b):
    squares = a.var(ddof=0) * len(a) + b.var(ddof=0) * len(b)
    return (a.mean() - b.mean()) / np.sqrt(squares / (len(a) + len(b) - 2))


def test_two_groups_match_scipy_and_statsmodels_where_each_metric_has_its_own_gaps():
    values, surgeons = cohort([9, 1, 4, 6, 2, 3, 7, 2, 5, 3, 4])
    values.iloc[9, 1] = values.iloc[30:33, 2] = np.nan
    groups = np.where(surgeons < 4, "a", "b")
    rows = compare_groups(values, groups, surgeons)
    for row in rows.itertuples():
        column = values[row.metric]
        a, b = (column[groups == group].dropna() for group in "ab")
        assert (row.casewise_statistic, row.casewise_p_value) == pytest.approx(stats.mannwhitneyu(a, b))
        hedges_g = effectsize_smd(a.mean(), a.std(), len(a), b.mean(), b.std(), len(b))[0]
        assert row.effect_size == pytest.approx(hedges_g / (1 - 3 / (4 * row.cases - 9)))
        assert row.casewise_power == pytest.approx(TTestIndPower().power(0.8, len(a), 0.05, len(b) / len(a)))

        means = [part.groupby(surgeons[part.index]).mean() for part in (a, b)]
        assert row.surgeons == len(means[0]) + len(means[1])
        assert row.between_difference == pytest.approx(means[0].mean() - means[1].mean())
        ranks = column.rank().groupby(surgeons).mean()
        assert row.p_value == pytest.approx(exact_p([ranks[side.index] for side in means], welch))

        left_out = [
            cohens_d(a[surgeons[a.index] != surgeon], b[surgeons[b.index] != surgeon])
            for surgeon in set(surgeons[column.notna()])
        ]
        inflation, freedom = Jackknife.of(surgeons[column.notna()], groups[column.notna()] == "a")
        scale = np.sqrt(4 + 2 * len(a) / len(b) + 2 * len(b) / len(a))
        steady = np.arcsinh(np.array([row.effect_size, row.effect_ci_high, *left_out]) / scale)
        error = np.sqrt(np.sum((steady[2:] - steady[0]) ** 2) / inflation)
        assert steady[1] - steady[0] == pytest.approx(stats.t.ppf(0.975, freedom) * error)
    for prefix in ("", "casewise_"):
        expected = multipletests(rows[f"{prefix}p_value"], method="fdr_bh")[1]
        assert rows[f"{prefix}q_value"].tolist() == pytest.approx(expected)


def test_a_tie_in_one_metric_leaves_the_exact_test_of_another():
    values, surgeons = cohort([2] * 6, metrics=2)
    values[1] = values[1].round()
    rows = compare_groups(values, surgeons < 3, surgeons)
    expected = [stats.mannwhitneyu(values[c][:6], values[c][6:]).pvalue for c in values]
    assert rows.casewise_p_value.tolist() == pytest.approx(expected)


def test_three_groups_get_kruskal_wallis_on_surgeons_mean_ranks():
    values, surgeons = cohort([5, 4, 5, 4, 5, 5, 5, 5])
    levels = np.array(["novice"] * 4 + ["intermediate"] * 2 + ["expert"] * 2)
    for row in compare_groups(values, levels[surgeons], surgeons).itertuples():
        column = values[row.metric]
        casewise = stats.kruskal(*(column[levels[surgeons] == level] for level in set(levels)))
        assert (row.casewise_statistic, row.casewise_p_value) == pytest.approx(casewise)
        means = column.rank().groupby(surgeons).mean()
        samples = [means[levels == level] for level in set(levels)]
        assert row.p_value == pytest.approx(
            exact_p(samples, lambda *s, axis: stats.kruskal(*s, axis=axis)[0])
        )
        assert (row.group_a, row.group_b) == ("expert", "novice")
        assert np.isnan(row.effect_ci_low)
        assert row.reason == comparison.SMALL_PAIR


def test_a_grouping_within_surgeons_is_a_paired_test():
    values, surgeons = cohort([6] * 8)
    groups = np.tile(list("aaaabb"), 8)
    for row in compare_groups(values, groups, surgeons).itertuples():
        cells = values[row.metric].groupby([surgeons, groups]).mean().unstack()
        assert row.design == "within_surgeons"
        assert row.within_difference == pytest.approx((cells.a - cells.b).mean())
        ranks = values[row.metric].rank().groupby([surgeons, groups]).mean().unstack()
        paired = exact_p([ranks.a, ranks.b], lambda a, b, axis: abs((a - b).mean(axis)), "samples")
        assert row.p_value == pytest.approx(paired)


def test_random_permutations_approach_the_exact_p_value():
    values, surgeons = cohort([1] * 17, metrics=1)
    values[:8] -= 0.8
    exact = exact_p(np.split(values[0].rank().to_numpy(), [8]), welch)
    assert 0.005 < exact < 0.1  # where 9,999 draws can resolve it
    assert compare_groups(values, surgeons < 8, surgeons).p_value[0] == pytest.approx(exact, rel=0.2)


def test_the_leading_test_keeps_its_level_where_the_casewise_one_does_not():
    rows = simulated_comparisons(2000, style_sd=2, effect=0)
    assert rows.p_value.count() == 2000
    assert 0.03 <= (rows.p_value <= 0.05).mean() <= 0.07
    assert (rows.casewise_p_value <= 0.05).mean() > 0.4
    assert ((rows.effect_ci_low <= 0) & (rows.effect_ci_high >= 0)).mean() >= 0.94


@pytest.mark.parametrize("grouping", SKEWED_GROUPINGS)
def test_a_skewed_metric_keeps_the_level_where_one_group_has_few_cases_per_surgeon(grouping):
    assert 0.03 <= (skewed_null_p_values(1000, grouping).p_value <= 0.05).mean() <= 0.07


def test_it_finds_a_planted_effect():
    assert (simulated_comparisons(400, style_sd=1, effect=1.6).p_value <= 0.05).mean() > 0.8


@pytest.mark.parametrize("group_count", [2, 3])
def test_promoted_surgeons_keep_the_level_and_add_power(group_count):
    values, surgeons = cohort([6] * 14, metrics=2000)
    groups = (surgeons + (surgeons < 5) * (np.arange(84) % 6 > 3)) % group_count
    rows = compare_groups(values, groups, surgeons)
    assert set(rows.design) == {"mixed"}
    assert 0.03 <= (rows.p_value <= 0.05).mean() <= 0.07
    planted = compare_groups(values.iloc[:, :100] + 2.5 * (groups == 0)[:, None], groups, surgeons)
    assert (planted.p_value <= 0.05).mean() > 0.8


def test_rare_events_are_not_overstated():
    rng = np.random.default_rng(1)
    surgeons = np.repeat(range(16), [18, 16, 14, 12, 8, 16, 2, 2, 2, 1, 1, 1, 1, 1, 1, 2])
    events = pd.DataFrame(rng.random((98, 300)) < 0.05)
    rows = compare_groups(events, surgeons >= 5, surgeons, binary=True)
    assert (rows.p_value <= 0.05).mean() <= 0.05


def test_fishers_test_gives_the_tea_tasting_value():
    guesses = pd.DataFrame({"milk_first": [1, 1, 1, 0, 1, 0, 0, 0]})
    row = compare_groups(guesses, list("aaaabbbb"), range(8), binary=True).iloc[0]
    assert (row.casewise_statistic, row.casewise_p_value) == pytest.approx((9, 34 / 70))


@pytest.mark.parametrize(("of_proctors", "of_others", "p_value"), [(30, 7, 0.058), (38, 16, 0.805)])
def test_the_papers_continence_results_are_reproduced(of_proctors, of_others, p_value):
    continent = pd.DataFrame({"x": np.r_[np.arange(65) < of_proctors, np.arange(30) < of_others]})
    row = compare_groups(continent, "a" * 65 + "b" * 30, range(95), binary=True).iloc[0]
    assert (row.casewise_test, row.casewise_p_value) == ("yates", pytest.approx(p_value, abs=5e-4))


def test_fishers_test_of_three_groups_agrees_with_scipys_draws():
    events = pd.DataFrame({"x": np.isin(range(24), [0, 1, 2, 3, 4, 9, 20])})
    row = compare_groups(events, "a" * 7 + "b" * 8 + "c" * 9, range(24), binary=True).iloc[0]
    method = stats.MonteCarloMethod(99_999, rng=np.random.default_rng(0))
    drawn = stats.fisher_exact([[5, 2], [1, 7], [1, 8]], method=method).pvalue
    assert (row.casewise_test, row.casewise_p_value) == ("fisher", pytest.approx(drawn, rel=0.1))


@pytest.mark.parametrize(("sizes", "smallest"), [((8, 8), 2 / 12870), ((3, 3, 3, 1), 6 / 16800)])
def test_no_p_value_is_smaller_than_the_design_allows(sizes, smallest):
    groups = np.repeat(range(len(sizes)), sizes)
    orders = pd.DataFrame({"up": range(len(groups)), "down": range(len(groups), 0, -1)})
    p_values = compare_groups(orders, groups, range(len(groups))).p_value
    assert p_values.between(smallest * (1 - 1e-9), 0.005).all()


def test_the_direction_is_that_of_the_surgeons_and_not_of_the_busiest_one():
    surgeons = np.repeat(range(20), [60] + [1] * 19)
    values = np.where(surgeons == 0, -10, surgeons < 10) + np.arange(79) / 1000
    row = compare_groups(pd.DataFrame(values), np.where(surgeons < 10, "a", "b"), surgeons).iloc[0]
    assert row.effect_size < 0
    assert row.higher_group == "a"


@pytest.mark.parametrize(("groups", "freedom"), [(None, 11), (np.arange(36) < 18, 10)])
def test_with_equal_caseloads_the_jackknife_is_students_t(groups, freedom):
    assert Jackknife.of(np.repeat(range(12), 3), groups).freedom == pytest.approx(freedom, rel=1e-4)


def test_an_interval_that_would_not_cover_is_not_given():
    values, surgeons = cohort([4] * 12, metrics=2)
    values.iloc[::2, 1] = 0
    rows = compare_groups(values, surgeons < 6, surgeons)
    assert rows.effect_ci_low.isna().tolist() == [False, True]
    assert rows.reason[1] == comparison.MOSTLY_TIED
    assert rows[["effect_size", "p_value"]].notna().all(axis=None)
    assert rows.casewise_effect_ci_low.isna().all()
    assert np.isfinite(compare_groups(values, surgeons < 6, range(48)).casewise_effect_ci_low[0])


def test_the_order_of_rows_and_the_other_metrics_change_nothing():
    rng = np.random.default_rng(0)
    surgeons, groups = paper_like_cases(rng)
    values, order = pd.DataFrame(rng.normal(size=(98, 4))), rng.permutation(98)
    rows = compare_groups(values, groups, surgeons)
    pd.testing.assert_frame_equal(rows, compare_groups(values.iloc[order], groups[order], surgeons[order]))
    assert compare_groups(values[[2]], groups, surgeons).p_value[0] == rows.p_value[2]


def test_unknown_surgeons_are_neither_one_person_nor_many():
    values, surgeons = cohort([3] * 12)
    groups, known = surgeons % 2, surgeons < 10
    rows = compare_groups(values, groups, np.where(known, surgeons, None))
    assert (
        rows.p_value.tolist()
        == compare_groups(values[known], groups[known], surgeons[known]).p_value.tolist()
    )
    assert (rows.cases[0], rows.surgeons[0]) == (36, 10)


@pytest.mark.parametrize(
    ("values", "groups", "surgeons", "reason"),
    [
        ([], [], [], comparison.NO_LABELS),
        (range(12), [None] * 12, range(12), comparison.NO_LABELS),
        ([np.nan, np.inf] * 6, "aabb" * 3, range(12), comparison.NO_LABELS),
        (range(12), "a" * 12, range(12), comparison.ONE_GROUP),
        (range(60), range(60), range(60), comparison.TOO_MANY_GROUPS),
        ([0.3, 0.1 + 0.2] * 6, "ab" * 6, range(12), comparison.CONSTANT),
        (range(12), "ab" * 6, [1] * 12, comparison.TOO_FEW_SURGEONS),
        (range(12), "ab" * 6, [None] * 12, comparison.TOO_FEW_SURGEONS),
        (range(12), "ab" * 6, [*range(6)] * 2, comparison.TOO_FEW_SURGEONS),
        (range(12), "abcd" * 3, "abcd" * 3, comparison.TOO_FEW_SURGEONS),
        (range(40), "a" + "b" * 39, range(40), comparison.TOO_FEW_SURGEONS),
    ],
)
@pytest.mark.filterwarnings("error")
def test_what_cannot_be_tested_has_a_reason(values, groups, surgeons, reason):
    frame = pd.DataFrame({"x": values}, dtype=float)
    row = compare_groups(frame, groups, surgeons).iloc[0]
    assert row.reason == reason
    assert row[["p_value", "q_value", "effect_ci_low"]].isna().all()
    assert describe_groups(frame, groups, surgeons).cases.sum() == np.isfinite(frame.x).sum()


def test_groups_are_described_as_pandas_and_scipy_would():
    values, surgeons = cohort([4] * 6)
    values.iloc[:5, 1] = np.nan
    groups = np.where(surgeons < 3, "a", "b")
    rows = describe_groups(values, groups, surgeons)
    assert rows.surgeons.tolist() == [3, 2, 3, 3, 3, 3]
    for row in rows.itertuples():
        x = values[row.metric][groups == row.group_label].dropna()
        expected = (len(x), x.mean(), x.std(), x.sem(), x.median(), stats.iqr(x), *stats.shapiro(x))
        found = (row.cases, row.mean, row.sd, row.sem, row.median, row.iqr, row.shapiro_w, row.shapiro_p)
        assert found == pytest.approx(expected)
