"""One study, built once. Its `main` procedure is a usable cohort, and each of the others is degenerate."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import opihouse
from opihouse_udfs.statistics import comparison
from opihouse_udfs.statistics.comparison import compare_groups
from tests.studies import hands, query, recording, wander, write_study

SEW = "procedure = 'main' and step = 'sew' and profile = 'paper'"
SEW_TIME = f"{SEW} and metric = 'duration_s'"
WOBBLE = np.tile([2, -2, 1, -1], 4)
# Each surgeon's durations of the step `sew`, in the order of their cases.
DURATIONS = {
    "steady": 130 + WOBBLE,
    "e2": [120, 135, 150],
    "e3": [125, 140, 155],
    "e4": [145, 160, 165],
    "learner": [220, 200, 180, 170, *(125 + WOBBLE[:12])],
    "stuck": 200 + WOBBLE[:8],
    "slowing": 150 + 10 * np.arange(8),
    "n4": [190, 210],
}
EXPERTS = list(DURATIONS)[:4]
LEFT_HANDED = ("e3", "stuck")
SETTINGS = {
    # These share their movements, and one has a still hand, on purpose.
    "accept": ["steady_50", "n4_49", *(f"f{at}" for at in range(8))],
    "statistics": {
        "targets": [
            {
                "step": "sew",
                "profile": "paper",
                "metric": "motion_synchrony",
                "value": -2,
                "better": "higher",
            },
            {"step": "sow", "profile": "paper", "metric": "duration_s", "value": 1, "better": "lower"},
        ]
    },
    "rating_scales": {"Our Scale": {"domains": ["Calm"], "min_score": 0, "max_score": 10}},
    "profiles": {"paper": {"dwell_speed_mm_s": 3}},
    "opis": {"movements": {"hand_speed_mm_s": 7.5}},
    "metrics": {"time_outside_zone_s": {"unit": "s", "better": "lower"}, "blood_ml": {}},
}
MANUAL = (Path(__file__).parents[2] / "docs" / "own-metrics.md").read_text(encoding="utf-8")
ZONE_CENTRE_MM = np.array([85, 0, 430])


def make_study(root):
    rng = np.random.default_rng(0)
    cases, annotations, outcomes, ratings = [], [], [], []

    def add(case_id, surgeon, procedure, expertise, duration, **columns):
        cases.append(
            {"case_id": case_id, "surgeon_id": surgeon, "procedure": procedure, "expertise": expertise}
            | columns
        )
        annotations.append({"case_id": case_id, "step": "sew", "start_s": 5, "stop_s": 5 + duration})

    def rate(case_id, scale, domain, *scores):
        for rater, score in enumerate(scores):
            ratings.append(
                {"case_id": case_id, "scale": scale, "domain": domain, "score": score, "rater_id": rater}
            )

    for surgeon, durations in DURATIONS.items():
        for at, duration in enumerate(durations):
            # Ids run against the dates.
            case_id, day = f"{surgeon}_{50 - at}", f"2024-01-{at + 1:02}"
            level = "Expert" if surgeon in EXPERTS else "novice"
            add(
                case_id,
                surgeon,
                "main",
                level,
                duration,
                performed_on=day,
                age=rng.integers(50, 80),
                site="xy"[at % 2],
            )
            leak, grade = "yes" if at == 2 else "no", ("low", "mid", "high")[at % 3]
            outcomes.append(
                {
                    "case_id": case_id,
                    "blood_ml": duration + rng.normal(0, 20),
                    "leak": leak,
                    "death": "no",
                    "site": grade,
                }
            )
            rate(case_id, "Our Scale", "calm", round(10 - duration / 25))
    del outcomes[-1]
    for at in range(4):
        level = ("expert", "novice")[at % 2]
        add(f"g{at}", f"g{at}", "one_group", "expert", 110 + at)
        add(f"s{at}", "alone", "one_surgeon", level, 110 + at)
        add(f"c{at}", f"c{at}", "constant", level, 110)
        add(f"u{at}", None, None, None, 110 + at)
    annotations.append({"case_id": "g0", "step": "sew", "start_s": 120, "stop_s": 240})
    rate("e2_50", "RACE", "Needle positioning", 2, 3, 5)
    rate("e2_50", "RACE", "needle_entry", 2, 2, 2)
    rate("e2_49", "RACE", "needle_entry", 4, 5, 1)
    rate("e2_48", "RACE", "needle_entry", 4, 3, 6)
    rate("e2_48", "RACE", "Needle driving and tissue trauma", 1)
    rate("e2_48", "RACE", "elegance", 3, 3)
    rate("e2_48", "GOALS", "autonomy", 3)
    time_s = np.arange(250.0)
    recordings = {
        case["case_id"]: recording(
            time_s, left=2.5 * wander(time_s, 2 * at), right=ZONE_CENTRE_MM + 2.5 * wander(time_s, 2 * at + 1)
        )
        for at, case in enumerate(cases)
    }
    recordings["g1"]["right_x_mm"][50:60] = np.nan
    recordings["n4_49"] = recording(time_s, left=np.zeros((250, 3)), right=wander(time_s, 0))
    for at in range(8):
        about = {"surgeon_id": "smoother", "procedure": "fine_motion", "expertise": "expert"}
        cases.append({"case_id": f"f{at}", "case_order": at} | about)
        annotations.append({"case_id": f"f{at}", "step": "sew", "start_s": 0, "stop_s": 39 - at})
        recordings[f"f{at}"] = hands(np.arange(30 * (40 - at)) / 30)
    surgeons = [
        {"surgeon_id": name, "name": name, "gamer": at % 2 == 0}
        | {"dominant_hand": "left" if name in LEFT_HANDED else "right"}
        for at, name in enumerate(DURATIONS)
    ]
    tables = {"cases": cases, "annotations": annotations, "outcomes": outcomes, "ratings": ratings}
    write_study(root, recordings, SETTINGS, surgeons=surgeons, **tables)
    (root / "models").mkdir()
    (root / "models" / "own_metrics.sql").write_text(re.search(r"```jinja\n(.*?)```", MANUAL, re.DOTALL)[1])
    opihouse.build(root, quiet=True)


@pytest.fixture(scope="module")
def study(build_once):
    return build_once("statistics", make_study)


@pytest.fixture(scope="module")
def sew(study):
    sql = f"from fct_case_metrics_wide where {SEW} order by case_id"
    return query(study, sql).drop(columns="blood_ml").merge(query(study, "from fct_outcomes"), how="left")


def test_the_mart_is_the_ad_hoc_comparison(study, sew):
    mart = query(
        study, f"from fct_group_comparisons where {SEW} and grouping_column = 'expertise' order by metric"
    )
    ad_hoc = compare_groups(sew[mart.metric.tolist()], sew.expertise, sew.surgeon_id).drop(columns="reason")
    assert len(mart) == 29
    pd.testing.assert_frame_equal(mart[ad_hoc.columns], ad_hoc, check_dtype=False)
    assert mart.set_index("metric").cases_without_value[["duration_s", "left_speed_cv"]].tolist() == [0, 1]


def test_categorical_columns_and_binary_outcomes_form_groups(study):
    rows = query(study, f"from fct_group_comparisons where {SEW_TIME}").set_index("grouping_column")
    assert set(rows.index) == {
        "expertise",
        "site",
        "gamer",
        "dominant_hand",
        "leak",
        "death",
        "site=low",
        "site=mid",
        "site=high",
    }
    assert rows.design[["gamer", "site"]].tolist() == ["between_surgeons", "within_surgeons"]
    assert rows.group_a[["gamer", "leak"]].tolist() == ["true", "true"]
    assert rows.few_events[["leak", "site=low"]].tolist() == [True, False]


def test_all_outcomes_are_corrected_as_one_family(study):
    for rows in (
        f"fct_group_comparisons where {SEW} and is_outcome",
        f"fct_correlations where {SEW} and target_kind = 'outcome' and method = 'partial'",
    ):
        tested = query(study, f"from {rows} and p_value is not null")
        assert tested.q_value.tolist() == pytest.approx(multipletests(tested.p_value, method="fdr_bh")[1])


def test_repeated_instances_are_one_case(study):
    sql = "from fct_case_metrics where case_id = 'g0' and step = 'sew' and metric = 'duration_s'"
    rows = query(study, sql).set_index("profile")
    assert rows.instances.tolist() == [2, 2]
    assert rows.value["paper"] == 115
    assert rows.value["as_recorded"] == pytest.approx(230, abs=1)


def test_degenerate_cohorts_have_nulls_and_reasons(study):
    rows = query(
        study,
        "select procedure, reason, p_value from fct_group_comparisons "
        "where procedure is distinct from 'main' "
        "and step = 'sew' and profile = 'paper' and metric = 'duration_s' order by procedure",
    )
    expected = [comparison.CONSTANT, comparison.ONE_GROUP, comparison.TOO_FEW_SURGEONS, comparison.NO_LABELS]
    assert rows.reason.tolist() == expected
    assert rows.p_value.isna().all()
    for mart, value in [
        ("group_comparisons", "p_value"),
        ("correlations", "p_value"),
        ("benchmarks", "cutoff"),
    ]:
        assert query(study, f"from fct_{mart} where {value} is null and reason is null").empty
    undated = "fct_learning_summaries where procedure not in ('main', 'fine_motion')"
    patterns = query(study, f"select distinct pattern from {undated}")
    assert patterns.pattern.tolist() == ["order_unknown"]


def test_baseline_and_outcomes_are_compared_between_groups(study, sew):
    sql = "from fct_case_comparisons where grouping_column = 'expertise' and group_label = 'expert'"
    rows = query(study, sql).set_index("variable")
    assert rows.role[["age", "site=y", "blood_ml", "leak"]].tolist() == ["baseline"] * 2 + ["outcome"] * 2
    assert (rows.events["death"], rows.reason["death"]) == (0, comparison.CONSTANT)
    assert (rows.events["leak"], rows.few_events["leak"]) == (4, True)
    assert rows.casewise_p_value["leak"] == pytest.approx(
        stats.fisher_exact(pd.crosstab(sew.expertise, sew.leak))[1]
    )
    blood = [group.dropna() for _, group in sew.blood_ml.groupby(sew.expertise)]
    assert rows.casewise_p_value["blood_ml"] == pytest.approx(stats.mannwhitneyu(*blood).pvalue)


def test_metrics_are_correlated_with_outcomes_and_ratings(study, sew):
    rows = query(study, f"from fct_correlations where {SEW_TIME}").set_index("target")
    assert rows.rho["blood_ml"] == pytest.approx(sew.duration_s.corr(sew.blood_ml, "spearman"))
    assert rows.rho["our_scale.calm"] == pytest.approx(
        sew.duration_s.corr((10 - sew.duration_s / 25).round(), "spearman")
    )
    assert rows.few_events[["leak", "site=low"]].tolist() == [True, False]
    assert pd.isna(rows.few_events["blood_ml"])


def test_unusable_scores_and_targets_are_issues(study):
    causes = query(
        study, "select cause from fct_data_issues where file in ('ratings.csv', 'study.yml')"
    ).cause
    assert set(causes) == {
        "The score 6 is outside race's range of 1 to 5. It is not used.",
        '2 score(s) are not used, because "elegance" is not a domain of race.',
        '1 score(s) are not used, because "GOALS" is not a known scale.',
        "No case has the value that a target names: duration_s in step sow, profile paper.",
    }
    assert query(study, "select max(score) as top from fct_ratings where scale = 'race'").top[0] == 5


def test_agreement_covers_scores_and_skill_classes(study):
    agreement = query(study, "from fct_rater_agreement where domain = 'needle_entry' order by kind")
    assert agreement.kind.tolist() == ["score", "skill_class"]
    # Agreement of 1/9 among classes with mean shares of 4/18, 5/18 and 9/18.
    assert agreement.kappa[1] == pytest.approx((1 / 9 - 122 / 324) / (1 - 122 / 324))


def test_learning_patterns(study):
    rows = query(study, f"from fct_learning_summaries where {SEW_TIME}").set_index("surgeon_id")
    assert rows.pattern[["learner", "steady", "stuck", "slowing", "e2"]].tolist() == [
        *("progressive_adapter", "immediate_transfer", "no_clear_change", "declining", "too_few_cases")
    ]
    durations, row = np.array(DURATIONS["learner"]), rows.loc["learner"]
    fit = stats.linregress(range(16), durations)
    assert row.slope_per_case == pytest.approx(fit.slope)
    assert row.slope_ci_high == pytest.approx(fit.slope + stats.t.ppf(0.975, 14) * fit.stderr)
    assert row.change_percent == pytest.approx(100 * (durations[-5:].mean() / durations[:5].mean() - 1))
    # Four misses, then the ten successes that reach the limit.
    assert row.proficient_at_case == 14
    assert pd.isna(rows.proficient_at_case["stuck"])


def test_a_change_in_a_logarithm_is_judged_by_what_it_is_the_logarithm_of(study):
    row = query(study, "from fct_learning_summaries where metric = 'left_ldlj' and step = 'sew'").squeeze()
    assert row.change_percent < 10 < 100 * np.expm1(row.late_mean - row.early_mean)
    assert row.pattern == "progressive_adapter"


def test_curves_match_their_recursions(study):
    sql = f"from fct_learning_curves where {SEW} and metric = 'left_speed_cv' and surgeon_id = 'learner'"
    curve = query(study, sql + " order by case_number")
    assert curve.moving_mean.tolist() == pytest.approx(curve.value.rolling(5, 1).mean().tolist())
    assert curve.cusum.tolist() == pytest.approx((curve.value - curve.value.mean()).cumsum().tolist())
    assert curve.meets_target.nunique() == 2
    score = 0
    for point in curve.itertuples():
        score = max(0, score + np.log(0.75 / 0.5 if point.value <= point.target else 0.25 / 0.5))
        assert point.lc_cusum == pytest.approx(score)


def test_cases_are_judged_against_other_surgeons_only(study):
    rows = query(study, f"from fct_proficiency where {SEW_TIME}")
    assert len(rows) == sum(map(len, DURATIONS.values()))
    for row in rows.itertuples():
        reference = np.concatenate([DURATIONS[name] for name in EXPERTS if name != row.surgeon_id])
        assert row.percentile == pytest.approx(stats.percentileofscore(reference, row.value, "mean"))
        assert row.meets_target == (row.value <= np.percentile(reference, 75))


@pytest.mark.parametrize(
    ("profile", "metric"), [("paper", "{}_path_length_mm"), ("as_recorded", "{}_hand_path_length_mm")]
)
def test_a_hand_is_judged_against_hands_of_the_same_dominance(study, profile, metric):
    scope = f"procedure = 'main' and step = 'sew' and profile = '{profile}'"
    experts = query(study, f"from fct_case_metrics_wide where {scope} and is_reference")
    rows = query(study, f"from fct_proficiency where {scope} and metric = ?", metric.format("right"))
    assert len(rows) == sum(map(len, DURATIONS.values()))
    for row in rows.itertuples():
        others = experts[experts.surgeon_id != row.surgeon_id]
        alike = others.surgeon_id.isin(LEFT_HANDED) == (row.surgeon_id in LEFT_HANDED)
        reference = others[metric.format("right")].where(alike, others[metric.format("left")])
        assert row.percentile == pytest.approx(stats.percentileofscore(reference, row.value, "mean"))
        assert row.target == pytest.approx(np.percentile(reference, 75))


def test_an_undefined_metric_never_passes(study):
    sql = f"select case_id, meets_target from fct_proficiency where {SEW} and metric = 'motion_synchrony'"
    rows = query(study, sql + " and surgeon_id = 'n4'")
    assert rows.to_numpy().tolist() == [["n4_50", True]]


def test_published_thresholds_are_shown_for_the_paper_profile_and_judge_nobody(study):
    rows = query(study, "from fct_benchmarks where uncalibrated_threshold is not null")
    assert set(rows.profile) == {"paper"}
    assert set(rows.uncalibrated_threshold) == {0.082, 5.5e5, 1.1}
    assert rows.target[rows.metric == "left_peak_density_per_s"].isna().all()


def test_every_declared_column_is_filled(study):
    """The marts take Python's columns by name, so a misspelt one would be NULL throughout."""
    for mart in ("group_comparisons", "group_summaries", "case_comparisons", "correlations", "benchmarks"):
        rows = query(study, f"from fct_{mart}")
        assert not rows.columns[rows.isna().all()].tolist(), mart


def test_the_manuals_own_metric_is_the_time_outside_the_zone(study):
    sql = "select case_id, value from fct_case_metrics where metric = 'time_outside_zone_s' and step = 'sew'"
    found = query(study, sql).set_index("case_id").value
    for at, duration_s in enumerate(DURATIONS["learner"]):
        samples = pd.read_csv(study / "kinematics" / f"learner_{50 - at}.csv")[5 : 5 + duration_s]
        outside_s = (np.linalg.norm(samples.filter(like="right_") - ZONE_CENTRE_MM, axis=1) > 30).sum()
        assert 0 < found[f"learner_{50 - at}"] == outside_s < duration_s
    # Ten seconds of g1 went unseen.
    assert ("g1" in found, "g2" in found) == (False, True)


@pytest.mark.parametrize(
    ("metric", "step", "is_judged"),
    [
        ("time_outside_zone_s", "sew", True),
        ("blood_ml", "whole_case", False),
        ("our_scale.calm", "whole_case", False),
    ],
)
def test_every_kind_of_metric_is_analysed_but_judged_only_with_a_direction(study, metric, step, is_judged):
    scope = f"procedure = 'main' and step = '{step}' and metric = '{metric}'"
    assert query(study, f"from fct_group_comparisons where {scope}").p_value.notna().any()
    assert query(study, f"from fct_correlations where {scope}").p_value.notna().any()
    curve = query(study, f"from fct_learning_curves where {scope} and surgeon_id = 'learner'")
    assert curve.lc_cusum.count() == 16 * is_judged
    standings = query(study, f"from fct_proficiency where {scope}")
    assert standings.percentile.notna().all()
    assert set(standings[["meets_target", "better_than_percent"]].count()) == {len(standings) * is_judged}


def test_no_metric_is_correlated_with_what_it_comes_from(study):
    rows = query(study, "from fct_correlations where procedure = 'main' and step = 'whole_case'")
    pairs = set(zip(rows.metric, rows.target, strict=True))
    assert {
        ("blood_ml", "our_scale.calm"),
        ("our_scale.calm", "blood_ml"),
        ("race.needle_entry", "leak"),
    } <= pairs
    assert not [pair for pair in pairs if len({name.partition(".")[0] for name in pair}) == 1]


def test_definitions_follow_the_settings(study):
    definitions = query(study, "from dim_metrics").set_index("name").definition
    assert definitions["left_dwell_fraction"] == "Share of the time spent below 2 (fine) or 3 (paper) mm/s."
    assert "at least 7.5 mm/s for a hand" in definitions["hand_moving_time_s"]
    assert not definitions.str.contains("{", regex=False).any()


def test_the_views_work_in_a_copy_of_the_file(study, tmp_path):
    copy = shutil.copy(study / "warehouse.duckdb", tmp_path / "sent.duckdb")
    for view in ("fct_case_metrics", "fct_proficiency", "fct_learning_curves"):
        assert len(query(copy, f"from {view} where {SEW_TIME}")) == sum(map(len, DURATIONS.values()))
