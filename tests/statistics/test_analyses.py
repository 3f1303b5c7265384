import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.api as sm
from scipy import stats

from opihouse_udfs.statistics import analyses, comparison
from opihouse_udfs.statistics.agreement import agreement_by_domain
from opihouse_udfs.statistics.benchmarks import benchmarks
from opihouse_udfs.statistics.scores import expertise_indicator
from tests.statistics.cohorts import RATINGS, cohort_of

pytestmark = pytest.mark.filterwarnings("error")
LEVELS = ["expert", "novice", "fellow", "PGY2"]


def tables(*arguments, **options):
    cohort = cohort_of(*arguments, **options)

    def joined(pieces):
        return pd.concat([pd.DataFrame(), *(rows for rows in pieces if len(rows))], ignore_index=True)

    comparisons = joined(analyses.group_comparisons(cohort)).assign(procedure=cohort.procedure)
    scores = pd.DataFrame(options.get("ratings", []), columns=RATINGS).join(cohort.cases, on="case_id")
    found = {
        "group_comparisons": comparisons,
        "group_summaries": joined(analyses.group_summaries(cohort, comparisons)),
        "case_comparisons": joined(analyses.case_comparisons(cohort)),
        "correlations": joined(analyses.correlations(cohort)),
        "benchmarks": joined(benchmarks(cohort, 2, 3)),
        "rater_agreement": agreement_by_domain(scores),
    }
    return {name: rows for name, rows in found.items() if len(rows)}


def by_expertise(rows):
    return rows[rows.grouping_column == "expertise"].set_index("metric")


def odd_cohort(seed):
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 2, 3, 4, 5, 5, 6, 7, 8, 10, 14, 24])

    def with_gaps(values):
        gaps = rng.random(count) < rng.choice([0, 0, 0, 0.2, 0.8, 1])
        return [None if is_gap else value for value, is_gap in zip(values, gaps, strict=True)]

    def choose(options):
        return with_gaps(rng.choice(options[: rng.integers(1, len(options) + 1)], count).tolist())

    def numbers():
        kinds = [rng.normal(size=count), rng.integers(3, size=count), np.ones(count), np.arange(count)]
        kinds += [40 + 1e-14 * rng.normal(size=count), np.arange(count) == 0, rng.lognormal(0, 8, count)]
        return with_gaps((kinds[rng.integers(len(kinds))] * rng.choice([1, 1, -1, 1e-20, 1e15])).tolist())

    surgeons = with_gaps(rng.integers(rng.choice([1, 3, 8, 1000]), size=count).astype(str).tolist())
    ratings = [
        ("score", "gears", "autonomy", None, f"c{case}", case, rater, score)
        for rater in ["r1", "r2", None, "r3"][: rng.integers(5)]
        for case, score in enumerate(choose([3.0, 1.0, 2.0, 2.5]))
        if score
    ]
    return {
        "surgeons": surgeons,
        "expertise": choose(LEVELS),
        "metrics": {name: numbers() for name in ("duration_s", "movements", "path_mm")[rng.integers(3) :]},
        "outcomes": {"leak": choose([True, False]), "grade": choose(["a", "b", "c"]), "blood_ml": numbers()},
        "rates_hz": rng.choice([30, 500, 100][: rng.integers(1, 4)], count),
        "ratings": ratings,
        "smoker": pd.array(choose([True, False]), "boolean"),
    }


def check_odd_cohort(seed):
    found = tables(**odd_cohort(seed))
    found.pop("benchmarks", None)
    for name, rows in found.items():
        pa.Table.from_pandas(rows)
        assert not np.isinf(rows.select_dtypes(float)).any(axis=None), name
        shares = rows.filter(regex="[pq]_value$|power$").astype(float)
        assert not ((shares < 0) | (shares > 1)).any(axis=None), name
        assert not (rows.filter(regex="^(rho|ci_|icc|kappa)").abs() > 1).any(axis=None), name
        for main, prefix in {"effect_size": "effect_", "rho": "", "icc": "icc_"}.items():
            if main in rows:
                low, high = rows[f"{prefix}ci_low"], rows[f"{prefix}ci_high"]
                assert not ((low > rows[main]) | (high < rows[main]) | (low == high)).any(), name
                is_yes_or_no = rows["events"].notna() if name == "case_comparisons" else False
                assert (low.notna() | rows.reason.notna() | is_yes_or_no).all(), name
        if "p_value" in rows:
            assert rows.reason[rows.p_value.isna()].notna().all(), name
            assert not (rows.p_value == 0).any(), name


@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 300), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_any_cohort_gives_sound_numbers_or_a_reason(seeds):
    for seed in seeds:
        check_odd_cohort(seed)


def test_no_metric_is_tested_against_the_column_or_scale_that_it_comes_from():
    rng = np.random.default_rng(0)
    leak, smoker, blood_ml = np.arange(12) % 2, np.arange(12) // 6, rng.random(12)
    ratings = [
        ("score", scale, domain, None, f"c{case}", case, "r1", rng.integers(1, 6))
        for scale, domain in [("gears", "autonomy"), ("gears", "efficiency"), ("race", "knot_tying")]
        for case in range(12)
    ]
    metrics = {"leak": leak, "smoker": smoker, "blood_ml": blood_ml}
    outcomes = {"leak": leak, "blood_ml": blood_ml}
    found = tables(
        "abcdefghijkl", ["expert", "novice", "novice"] * 4, metrics, outcomes, ratings=ratings, smoker=smoker
    )

    for name in ("group_comparisons", "group_summaries"):
        pairs = set(zip(found[name].metric, found[name].grouping_column, strict=True))
        assert {("leak", "smoker"), ("smoker", "leak")} <= pairs
        assert not {("leak", "leak"), ("smoker", "smoker")} & pairs
    rows = found["correlations"]
    assert not (rows.metric == rows.target).any()
    rated = rows[(rows.metric == "gears.autonomy") & rows.target.str.contains(".", regex=False)]
    assert set(rated.target) == {"race.knot_tying"}
    family = rows[(rows.step == "sew") & (rows.target_kind == "outcome")]
    assert family.q_value.tolist() == pytest.approx(stats.false_discovery_control(family.p_value))


def test_five_cases_in_three_groups_with_two_yes_or_no_outcomes():
    outcomes = {"leak": [True, True, False, False, False], "stricture": [False, True, False, True, False]}
    levels = ["expert", "expert", "novice", "novice", "fellow"]
    rows = tables("abcde", levels, {"duration_s": range(5)}, outcomes)["case_comparisons"]
    # Of the ten ways to place two events, the two with both in one group are the least likely.
    assert rows.groupby("variable").casewise_p_value.first().tolist() == pytest.approx([0.2, 1])


def test_groups_recorded_at_different_rates_are_compared_only_on_what_does_not_depend_on_it():
    metrics = {"movements": range(10), "path_mm": range(10)}
    found = tables("abcdefghij", ["expert"] * 5 + ["novice"] * 5, metrics, rates_hz=[30] * 5 + [500] * 5)
    rows = by_expertise(found["group_comparisons"])
    assert rows.p_value["movements"] == rows.q_value["movements"] == pytest.approx(2 / 252)
    assert rows.loc["path_mm", ["effect_size", "p_value", "casewise_p_value"]].isna().all()
    assert "recording's rate" in rows.reason["path_mm"]
    assert rows.cases_at_other_rates.tolist() == [0, 5]
    assert rows.cases_without_value.tolist() == [0, 0]
    rows = found["correlations"].set_index(["metric", "target"])
    assert np.isnan(rows.rho["path_mm", "expertise"])
    assert "recording's rate" in rows.reason["path_mm", "expertise"]
    assert (rows.cases["movements", "expertise"], rows.cases["movements", "path_mm"]) == (10, 5)


def test_of_several_rates_the_one_that_allows_a_test_is_used():
    rng = np.random.default_rng(0)
    surgeons, levels = list(map(str, range(30))), ["expert"] * 5 + ["novice"] * 25
    path_mm, blood_ml = rng.random(30) + 10 * (np.arange(30) >= 12), rng.random(30)
    found = tables(surgeons, levels, {"path_mm": path_mm}, {"blood_ml": blood_ml}, [30] * 12 + [500] * 18)
    alone = tables(surgeons[:12], levels[:12], {"path_mm": path_mm[:12]})

    row, expected = (by_expertise(each["group_comparisons"]).loc["path_mm"] for each in (found, alone))
    assert (row.effect_size, row.p_value) == pytest.approx((expected.effect_size, expected.p_value))
    assert (row.like_rate_hz, row.cases_at_other_rates) == (30, 18)
    assert found["group_summaries"]["mean"].tolist() == alone["group_summaries"]["mean"].tolist()
    rows = found["correlations"].set_index("target")
    assert rows.like_rate_hz[["expertise", "blood_ml"]].tolist() == [30, 500]
    assert rows.rho["blood_ml"] == pytest.approx(stats.spearmanr(path_mm[12:], blood_ml[12:]).statistic)


@pytest.mark.parametrize("last_hz", [np.nan, 30])
def test_cases_without_a_robot_log_are_like_each_other(last_hz):
    metrics, rates_hz = {"zone_mm": range(1, 12)}, [np.nan] * 10 + [last_hz]
    found = tables("abcdefghijk", ["expert"] * 5 + ["novice"] * 6, metrics, rates_hz=rates_hz)
    cases = 10 if last_hz == 30 else 11
    assert by_expertise(found["group_comparisons"]).cases.item() == cases
    assert by_expertise(found["group_summaries"]).cases.sum() == cases


def test_cases_without_a_group_are_not_described_across_rates():
    found = tables("abc", [None] * 3, {"path_mm": [1, 2, 50]}, rates_hz=[30, 30, 500])["group_summaries"]
    assert found[["mean", "like_rate_hz"]].to_numpy().tolist() == [[1.5, 30]]


@pytest.mark.parametrize(
    "values", [[40.0] * 5 + [40.00000000000001] * 5, [1e-50] * 5 + [3e-14] * 5, [0.1 + 0.2] * 5 + [0.3] * 5]
)
def test_rounding_error_is_neither_a_difference_nor_a_correlation(values):
    levels = ["expert"] * 5 + ["novice"] * 5
    found = tables("abcdefghij", levels, {"count": values, "movements": range(10)}, {"change": values})
    assert by_expertise(found["group_comparisons"]).reason["count"] == comparison.CONSTANT
    assert set(found["case_comparisons"].reason) == {comparison.CONSTANT}
    rows = found["correlations"].dropna(subset="rho")
    assert rows[["metric", "target"]].to_numpy().tolist() == [["movements", "expertise"]]


def test_the_partial_correlation_with_expertise_holds_duration_constant():
    rng = np.random.default_rng(0)
    surgeons = np.repeat(range(12), 4)
    levels = np.array(["Attending", "resident", "fellow"])[surgeons % 3]
    is_expert = levels == "Attending"
    duration_s = rng.normal(size=48) - is_expert
    metrics = {"duration_s": duration_s, "peaks": rng.normal(size=48) + is_expert - duration_s}
    rows = tables(surgeons.astype(str), levels, metrics)["correlations"]
    row = rows[(rows.target_kind == "expertise") & (rows.method == "partial")].squeeze()
    fit = sm.OLS(is_expert * 1.0, sm.add_constant(pd.DataFrame(metrics).rank())).fit()
    assert row.rho == pytest.approx(fit.tvalues.peaks / np.sqrt(fit.tvalues.peaks**2 + fit.df_resid))
    assert row.casewise_p_value == pytest.approx(fit.pvalues.peaks)


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        (["resident", "faculty", "attending", None], [0, 1, 1, np.nan]),
        (["PGY2", "PGY10", "PGY1"], [0, 1, 0]),
        (["novice", "novice"], [np.nan, np.nan]),
    ],
)
def test_expertise_is_the_reference_group_or_else_the_highest_level(levels, expected):
    np.testing.assert_array_equal(expertise_indicator(pd.Series(levels, dtype="str"), None), expected)
