"""What may and may not become a target, a pass, praise or proficiency. The marts' SQL runs in memory."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.learning_curves import SHAPES, signal_rates, trend_coverage
from benchmarks.verdict_marts import judge, model_sql
from opihouse_app import report_html
from opihouse_udfs.statistics import benchmarks
from opihouse_udfs.statistics.lc_cusum import signal_chance

SPREAD = np.array([0.0, 1, 2, 3, 4, 5])
VERDICTS = ["target", "meets_target", "on_reference_side", "better_than_percent", "worse_than_percent"]


def cases(*careers):
    """Each career is a surgeon, their values, and any other columns. Surgeons named `e*` are faculty."""
    frames = [
        pd.DataFrame({"time_s": values, "path_mm": values, "like_rate_hz": 30.0} | dict(*columns)).assign(
            surgeon_id=name, expertise="Faculty" if name and name[0] == "e" else "Resident"
        )
        for name, values, *columns in careers
    ]
    found = pd.concat(frames, ignore_index=True)
    numbers = found.groupby("surgeon_id").cumcount() + 1
    return found.assign(case_id=found.index.astype(str), case_number=numbers)


def rows(connection, mart, surgeon, metric):
    where = f"from fct_{mart} where surgeon_id is not distinct from ? and metric = ?"
    order = "order by case_number" if mart in ("proficiency", "learning_curves") else ""
    return connection.execute(f"{where} {order}", [surgeon, metric]).df()


def issues(connection, **dates):
    connection.register("dated", connection.table("dim_cases").df().assign(**{"performed_on": None} | dates))
    connection.execute("""
        create table stg_study__cases as select *, 'cases.csv' as source_file, 2 as source_line from dated;
        create table int_surgeons (surgeon_id varchar);
    """)
    return connection.execute(model_sql("intermediate/issues/int_statistics_issues")).df()


def target(metric, value, step="task", **others):
    return {
        "step": step,
        "profile": "as_recorded",
        "metric": metric,
        "value": value,
        "better": "lower",
    } | others


FAST = {"like_rate_hz": 500.0}
FACULTY = [("e1", 100 + SPREAD), ("e2", 102 + SPREAD)]
RESIDENTS = [("r1", 150 + SPREAD), ("r2", 160 + SPREAD)]
TWO_ROBOTS = cases(
    *FACULTY,
    *RESIDENTS,
    ("e3", 200 + SPREAD, FAST),
    ("e4", 202 + SPREAD, FAST),
    ("r3", 300 + SPREAD, FAST),
    ("moved", np.full(12, 90.0)),
    ("moved", [203.5, 290, 300], FAST),
    (None, [103.0, 103], {"like_rate_hz": [30, 500]}),
)


@pytest.fixture(scope="module")
def two_robots():
    return judge(TWO_ROBOTS)


@pytest.mark.parametrize(
    ("surgeon", "rate_hz", "least"), [("r1", 30, 100), ("r3", 500, 200), ("moved", 500, 200)]
)
def test_each_robot_has_its_own_reference(two_robots, surgeon, rate_hz, least):
    reference = least + np.r_[SPREAD, SPREAD + 2]
    row = rows(two_robots, "benchmarks", surgeon, "path_mm").squeeze()
    assert (row.like_rate_hz, row.reference_cases, row.target) == (rate_hz, 12, np.percentile(reference, 75))
    judged = rows(two_robots, "proficiency", surgeon, "path_mm").query("is_like_rate")
    assert judged.percentile.tolist() == pytest.approx(
        stats.percentileofscore(reference, judged.value, "mean")
    )


def test_a_metric_that_ignores_the_rate_pools_the_robots(two_robots):
    row = rows(two_robots, "benchmarks", "moved", "time_s").squeeze()
    assert row.reference_cases == 24
    assert np.isnan(row.like_rate_hz)
    assert len(rows(two_robots, "learning_curves", "moved", "time_s")) == 15


def test_short_paths_on_a_slower_log_earn_no_proficiency(two_robots):
    earlier = rows(two_robots, "proficiency", "moved", "path_mm")[:12]
    assert earlier[[*VERDICTS, "percentile", "band"]].isna().all(axis=None)
    assert earlier.reason.str.contains("at 30 Hz, and its surgeon is judged at 500 Hz").all()
    assert rows(two_robots, "learning_curves", "moved", "path_mm").case_number.tolist() == [13, 14, 15]
    summary = rows(two_robots, "learning_summaries", "moved", "path_mm").squeeze()
    assert (summary.cases, summary.other_rate_cases, summary.pattern) == (3, 12, "too_few_cases")
    assert pd.isna(summary.proficient_at_case)


def test_an_unknown_surgeons_case_is_judged_only_at_the_rate_of_the_whole_reference(two_robots):
    judged = rows(two_robots, "proficiency", None, "path_mm")
    assert judged.meets_target.notna().tolist() == judged.is_like_rate.tolist()
    assert judged.is_like_rate.sum() == 1


def test_a_rate_without_a_reference_gives_no_benchmark():
    connection = judge(cases(*FACULTY, ("r", 90 + SPREAD, FAST)))
    judged = rows(connection, "proficiency", "r", "path_mm")
    assert judged[[*VERDICTS, "percentile", "band"]].isna().all(axis=None)
    assert set(judged.reason) == {benchmarks.OTHER_RATE.format("recorded at 500 Hz")}
    assert rows(connection, "proficiency", "r", "time_s").meets_target.tolist() == [True] * 6


@pytest.mark.parametrize(
    ("paths", "rates_hz", "numbers", "judged_hz"),
    [
        ([1, 2, 3], [30, 30, 500], [1, 2, 3], 500),
        ([1, 2, 3], [500, 500, 30], [3, 2, 1], 500),
        ([1, 2, np.nan], [30, 30, 500], [1, 2, 3], 30),
        ([1, 2, 3], [500, 500, 30], [np.nan] * 3, 500),
    ],
)
def test_the_rate_is_that_of_the_latest_value_or_else_of_most(paths, rates_hz, numbers, judged_hz):
    given = cases(("r", paths, {"like_rate_hz": rates_hz})).assign(case_number=numbers)
    assert rows(judge(given), "benchmarks", "r", "path_mm").like_rate_hz.tolist() == [judged_hz]


def test_a_stated_target_needs_a_rate_only_where_rates_differ_and_matter():
    targets = [target("path_mm", 155), target("path_mm", 301, rate_hz=480), target("time_s", 7)]
    connection = judge(TWO_ROBOTS, targets=targets)
    assert rows(connection, "benchmarks", "r3", "path_mm").target.tolist() == [301]
    assert rows(connection, "benchmarks", "r3", "time_s").target.tolist() == [7]
    slow = rows(connection, "benchmarks", "r1", "path_mm").squeeze()
    assert np.isnan(slow.target)
    assert "rate_hz" in slow.reason
    [cause] = issues(connection).cause
    assert "target for path_mm in step task is not used" in cause
    one_robot = judge(cases(*FACULTY, *RESIDENTS), targets=targets[:1])
    assert rows(one_robot, "benchmarks", "r1", "path_mm").target.tolist() == [155]


def test_a_procedures_own_target_comes_before_the_general_one():
    targets = [
        target("time_s", 1),
        target("time_s", 2, procedure="simulated"),
        target("time_s", 3, procedure="x"),
    ]
    assert rows(judge(cases(*RESIDENTS), targets=targets), "benchmarks", "r1", "time_s").target.tolist() == [
        2
    ]


@pytest.mark.parametrize(
    "others",
    [
        pytest.param([("r2", 50 + SPREAD), ("r3", 50 + SPREAD)], id="all do better"),
        pytest.param([("r2", 50 + SPREAD)], id="too few without the judged one"),
        pytest.param([("r2", 110 + SPREAD), ("r3", 110 + SPREAD)], id="worse without the judged one"),
        pytest.param([("r2", 50 + SPREAD), ("r3", [50, 50, 9000])], id="one wild case"),
    ],
)
def test_a_reference_that_does_worse_than_its_trainees_sets_no_standard(others):
    connection = judge(cases(*FACULTY, ("r", np.linspace(80, 20, 12)), *others))
    judged = rows(connection, "proficiency", "r", "time_s")
    assert judged[VERDICTS].isna().all(axis=None)
    assert set(judged.reason) == {benchmarks.WRONG_SIDE}
    summary = rows(connection, "learning_summaries", "r", "time_s").squeeze()
    assert summary.pattern == "changing"
    assert summary[["target", "proficient_at_case", "lc_cusum_power"]].isna().all()


def test_the_side_that_is_worse_follows_the_metric():
    connection = judge(cases(*FACULTY, *RESIDENTS).assign(hand_economy=lambda given: given.time_s))
    assert rows(connection, "benchmarks", "r1", "hand_economy").reason[0] == benchmarks.WRONG_SIDE
    assert rows(connection, "benchmarks", "r1", "time_s").target.notna().all()


def test_one_outstanding_trainee_is_praised():
    connection = judge(cases(*FACULTY, *RESIDENTS, ("star", np.full(10, 80.0))))
    assert set(rows(connection, "proficiency", "star", "time_s").better_than_percent) == {100}
    assert rows(connection, "learning_summaries", "star", "time_s").proficient_at_case[0] == 10


def test_a_stated_target_stands_where_the_reference_does_worse_but_brings_no_praise():
    given = cases(*FACULTY, ("r1", 50 + SPREAD), ("r2", 50 + SPREAD))
    judged = rows(judge(given, targets=[target("time_s", 52)]), "proficiency", "r1", "time_s")
    assert judged.meets_target.tolist() == [True] * 3 + [False] * 3
    assert judged.better_than_percent.isna().all()


def test_the_whole_recording_is_judged_only_by_a_stated_target():
    given = cases(*FACULTY, *RESIDENTS, ("r", np.linspace(100, 50, 12)), ("e3", np.full(12, 100.0)))
    connection = judge(
        given.assign(step="whole_recording"), targets=[target("path_mm", 100, "whole_recording")]
    )
    judged = rows(connection, "proficiency", "r", "time_s")
    assert judged[VERDICTS].isna().all(axis=None)
    assert judged.reason.str.contains("Use the step active or an annotated step").all()
    summaries = (
        connection.table("fct_learning_summaries").df().set_index(["metric", "surgeon_id"]).sort_index()
    )
    assert summaries.proficient_at_case["time_s"].isna().all()
    assert summaries.pattern["time_s"][["r", "e3"]].tolist() == ["changing", "no_clear_change"]
    assert summaries.pattern["path_mm"][["r", "e3"]].tolist() == ["progressive_adapter", "immediate_transfer"]
    assert summaries.proficient_at_case["path_mm", "r"] == 10


@pytest.mark.parametrize("value", [0.0, 0.1, 39.99999979])
def test_a_tie_with_the_reference_is_neither_better_nor_worse(value):
    given = cases(
        *((name, np.full(size, value)) for name, size in [("e1", 3), ("e2", 4), ("r1", 5), ("r2", 6)])
    )
    connection = judge(given.assign(hand_economy=value))
    for metric in ("time_s", "hand_economy"):
        judged = rows(connection, "proficiency", "r1", metric)
        assert (
            judged[["percentile", "better_than_percent", "worse_than_percent"]].eq([50, 0, 0]).all(axis=None)
        )


def test_shares_of_the_reference_count_no_ties():
    given = cases(("e1", [0.0, 0, 0]), ("e2", [0.0, 1]), ("r", [0.0, 1, 2]))
    connection = judge(given.assign(hand_economy=-given.time_s))
    for metric in ("time_s", "hand_economy"):
        judged = rows(connection, "proficiency", "r", metric)
        assert judged.better_than_percent.tolist() == [20, 0, 0]
        assert judged.worse_than_percent.tolist() == [0, 80, 100]


def test_an_undated_case_is_counted_reported_and_still_benchmarked():
    given = cases(*FACULTY, *RESIDENTS)
    given["case_number"] = given.case_number.mask(
        given.case_id.isin(["0", "12"]) | (given.surgeon_id == "r2")
    )
    connection = judge(given)
    summary = rows(connection, "learning_summaries", "r1", "time_s").squeeze()
    assert (summary.cases, summary.undated_cases) == (5, 1)
    assert rows(connection, "benchmarks", "r1", "time_s").reference_cases[0] == 12
    assert rows(connection, "proficiency", "r1", "time_s").meets_target.tolist() == [False] * 6
    assert rows(connection, "learning_summaries", "r2", "time_s").pattern[0] == "order_unknown"
    found = issues(connection)
    assert sorted(found.case_id) == ["0", "12"]
    assert found.cause.str.contains("has no date").all()


@pytest.mark.parametrize(
    ("levels", "stated", "words"),
    [
        (["Oberarzt", "Assistent"], None, '("Assistent", "Oberarzt") is known as senior'),
        (
            ["Faculty", "Resident"],
            ["facluty"],
            'names none of the levels of expertise ("Faculty", "Resident")',
        ),
        ([None, None], None, "no surgeon or case has an expertise"),
        (["Oberarzt", "Assistent"], ["Oberarzt"], None),
        (["Oberarzt", "Assistent"], [], None),
        (["Attending physician", "PGY-2"], None, None),
    ],
)
def test_a_study_without_a_reference_is_told_why(levels, stated, words):
    given = cases(*FACULTY, *RESIDENTS).assign(expertise=pd.array(np.repeat(levels, 12), "str"))
    found = issues(judge(given, reference_groups=stated))
    assert len(found) == bool(words)
    if words:
        assert words in found.cause[0]
        assert "statistics.reference_groups" in found.remedy[0]


def test_the_chance_of_a_signal_is_exact_for_a_known_target():
    # With this limit one pass signals, so only a run of misses does not.
    assert signal_chance(0.97, None, 0.25, 0.5, 0.4) == pytest.approx(1 - 0.97**50)
    connection = judge(cases(*RESIDENTS), targets=[target("time_s", 1)])
    row = rows(connection, "benchmarks", "r1", "time_s").squeeze()
    assert (row.lc_cusum_power, row.lc_cusum_false_signal_rate) == pytest.approx((0.94, 0.07), abs=0.005)


@pytest.mark.parametrize(("surgeons", "each"), [(5, 1), (4, 5)])
def test_lc_cusum_errs_as_often_as_it_says(surgeons, each):
    found = signal_rates(np.random.default_rng(1), surgeons, each, style_sd=0, studies=600)
    # Three standard errors.
    assert found.measured.tolist() == pytest.approx(found.stated.tolist(), abs=0.06)
    assert found.stated["proficient"] < 0.8


@pytest.mark.parametrize("shape", [next(iter(SHAPES)), "Falling by a third, then level"])
def test_the_trends_interval_covers_the_true_slope(shape):
    assert trend_coverage(np.random.default_rng(1), shape, "skewed", studies=600) == pytest.approx(
        [0.95] * 3, abs=0.03
    )


def test_the_report_says_how_far_to_trust_a_signal_and_what_a_curve_lacks(two_robots):
    summary = rows(two_robots, "learning_summaries", "moved", "path_mm").replace({np.nan: None}).iloc[0]
    words = report_html.learning_in_words(summary.to_dict())
    assert f"about {signal_chance(0.25, 12, 0.25, 0.5, 4):.0%} of proficient surgeons" in words
    assert "leaves out 12 cases recorded at another rate" in words


@pytest.mark.parametrize("seed", range(8))
def test_any_small_cohort_is_ranked_among_like_cases_of_other_surgeons(seed):
    rng = np.random.default_rng(seed)
    size = [1, 2, 5, 12, 40, 40, 80, 80][seed]
    given = pd.DataFrame(
        rng.choice([0, 1, 2, 3.5, np.nan], (size, 2)), columns=["left_mm", "right_mm"]
    ).assign(
        time_s=1.0,
        case_id=np.arange(size).astype(str),
        surgeon_id=pd.array(rng.choice(["a", "b", "c", "d", None], size), "str"),
        expertise=pd.array(rng.choice(["expert", "expert", "novice", None], size), "str"),
        case_number=np.where(rng.random(size) < 0.8, rng.permutation(size) + 1, np.nan),
        like_rate_hz=rng.choice([30.0, 500], size),
    )
    given["dominant_hand"] = np.where(given.surgeon_id == "a", "left", "right")
    connection = judge(given, min_reference_cases=2)
    judged = connection.sql("from fct_proficiency where metric = 'left_mm'").df().merge(given, on="case_id")
    assert len(judged) == given.left_mm.count()
    for row in judged.itertuples():
        others = given[
            (given.expertise == "expert")
            & given.surgeon_id.notna()
            & (given.surgeon_id != row.surgeon_id_x)
            & (given.like_rate_hz == row.like_rate_hz)
        ]
        values = others.left_mm.where(others.dominant_hand == row.dominant_hand, others.right_mm).dropna()
        if row.is_like_rate and others.surgeon_id[values.index].nunique() >= 2:
            assert row.percentile == pytest.approx(stats.percentileofscore(values, row.value, "mean"))
        else:
            assert np.isnan([row.percentile, row.target]).all()
            assert row.reason
    counted = "select coalesce(sum(cases + undated_cases + other_rate_cases), 0) from fct_learning_summaries"
    known = given[given.surgeon_id.notna()]
    assert connection.execute(counted).fetchone() == (known[["left_mm", "right_mm", "time_s"]].count().sum(),)


@pytest.mark.parametrize(
    ("step", "metric", "pattern"),
    [
        ("task", "year_count", "immediate_transfer"),
        ("whole_case", "time_s", "immediate_transfer"),
        ("whole_case", "year_count", "no_clear_change"),
    ],
)
def test_level_patients_are_no_transfer_of_skill(step, metric, pattern):
    given = cases(*FACULTY, *RESIDENTS, ("e3", np.full(8, 101.0))).assign(step=step, year_count=60.0)
    assert rows(judge(given), "learning_summaries", "e3", metric).pattern[0] == pattern


def test_the_cusum_of_a_level_curve_is_zero_without_rounding_error():
    connection = judge(cases(("level", np.full(40, 12345678.91)), ("varied", 1e7 / np.arange(1, 41))))
    assert set(rows(connection, "learning_curves", "level", "time_s").cusum) == {0}
    varied = rows(connection, "learning_curves", "varied", "time_s")
    assert (varied.cusum == 0).tolist() == [False] * 39 + [True]
