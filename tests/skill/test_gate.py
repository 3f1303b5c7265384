"""Holds, rates and the choice of features, on the few marts that training reads, without a build."""

from pathlib import Path

import duckdb
import jinja2
import numpy as np
import pandas as pd
import pytest

from opihouse.errors import OpihouseError
from opihouse_ml.case_values import read_case_values
from opihouse_ml.experiments import cross_validate
from opihouse_ml.skill import protocol
from opihouse_ml.skill.assembly import assemble
from opihouse_ml.skill.options import SkillOptions
from opihouse_ml.skill.scoring import CaseScorer
from opihouse_ml.skill.training import final_model

RATE_FREE = ["duration_s", "left_range_mm", "right_range_mm"]
METRICS = [*RATE_FREE, "jerk"]
TRAINABLE_VALUES = Path(__file__).parents[2] / "models/marts/model_runs/fct_trainable_values.sql"
# Name, kind, profile, step, and the scale or column that it is derived from.
OTHER_METRICS = [
    ("left_pedal_count", "opi", "as_recorded", "active", None),
    ("gears", "rating", "ratings", "whole_case", "gears"),
    ("gears.efficiency", "rating", "ratings", "whole_case", "gears"),
    ("gears.efficiency", "rating", "ratings", "active", "gears"),
    ("osats", "rating", "ratings", "whole_case", "osats"),
    ("gaze_fixation_share", "gaze", "gaze", "active", None),
    ("outside_s", "own", "as_recorded", "active", "outside_s"),
    ("blood_loss_ml", "outcome", "as_recorded", "whole_case", "blood_loss_ml"),
    ("bmi", "case_column", "as_recorded", "whole_case", "bmi"),
]


@pytest.fixture
def warehouse():
    """Ten surgeons of two cases each, of whom the last is left-handed, and the unlabelled case `new`."""
    cases = pd.DataFrame(
        {
            "case_id": [*(f"c{n:02}" for n in range(20)), "new"],
            "surgeon_id": [f"S{n // 2}" for n in range(21)],
        }
    )
    listed = [(name, "feature", "fine", "active", None) for name in METRICS] + OTHER_METRICS
    catalogue = pd.DataFrame(listed, columns=["metric", "kind", "profile", "step", "derived_from"])
    metrics = cases.merge(catalogue, how="cross")
    metrics["value"] = np.random.default_rng(0).uniform(1, 2, len(metrics))
    connection = duckdb.connect()
    connection.register("cases", cases)
    connection.register("metrics", metrics)
    connection.execute("""
        create table dim_study as select '{"statistics": {"reference_groups": null}}' as settings;
        create table dim_profiles as select 'fine' as profile, 30 as rate_hz;
        create table dim_feature_sets as select 'duration' as feature_set, 'duration_s' as metric;
        create table dim_steps as select 'knots' as procedure, 'active' as step, true as is_default;
        create table dim_cases as
        select *, 'knots' as procedure, if(surgeon_id = 'S9', 'left', 'right') as dominant_hand from cases;
        create table fct_case_labels as
        select case_id, 'dim_cases' as source, 'expertise' as name,
            if(surgeon_id < 'S5', 'attending', 'resident') as text
        from cases where case_id != 'new'
        union all
        select case_id, if(kind = 'rating', 'fct_ratings', if(kind = 'outcome', 'fct_outcomes', 'dim_cases')),
            concat(metric, '@' || nullif(step, 'whole_case')), value
        from metrics where kind in ('rating', 'outcome', 'case_column');
        create table dim_metrics as
        select distinct metric as name, metric as label, kind, derived_from,
            map {'left_range_mm': 'right_range_mm', 'right_range_mm': 'left_range_mm'}[metric] as other_hand
        from metrics;
        create table fct_case_metrics as
        select * exclude (kind, derived_from), 'knots' as procedure,
            if(metric = 'jerk', 30, null)::double as like_rate_hz
        from metrics;
        create table fct_holds (case_id text, step text, metrics text[], reason text);
        create table fct_segments as select case_id, 'whole_recording' as step from cases;
        create table fct_physiology_recordings (case_id text, signal text, content_key text);
        create table fct_physiology_windows (case_id text, step text, window_start_s int, window_stop_s int);
        create table fct_skill_classes (case_id text, subtask text, step text, start_s int, skill_class text);
    """)
    view = jinja2.Template(TRAINABLE_VALUES.read_text()).render(ref=str)
    return connection.execute(f"create view fct_trainable_values as {view}")


def hold(warehouse, case_id, step, metrics):
    warehouse.execute("insert into fct_holds values (?, ?, ?, 'Dead tracking.')", [case_id, step, metrics])
    warehouse.execute(
        "delete from fct_case_metrics where case_id = ? and step = coalesce(?, step) and metric in ?",
        [case_id, step, metrics or METRICS],
    )


def set_rate(warehouse, rate_hz, cases):
    warehouse.execute(
        "update fct_case_metrics set like_rate_hz = ? where metric = 'jerk' and case_id in ?",
        [rate_hz, cases],
    )


def trained(warehouse, **options):
    data = assemble(warehouse, SkillOptions(**options))
    one_out = protocol.plan(data.cohort, data.linear_set, "all", full=False, repeats=1, seed=0)[1]
    return final_model(data, cross_validate(data.cohort, [one_out])[0], 0)


def refusal(warehouse, saved, case_id):
    cases = read_case_values(warehouse, saved.scope.case_ids(warehouse), saved.features)
    return CaseScorer(saved, cases).refusal(list(cases.case_ids).index(case_id))


def test_a_held_value_is_never_imputed_but_a_missing_one_is(warehouse):
    hold(warehouse, "c00", "active", ["jerk"])
    hold(warehouse, "c02", None, None)
    hold(warehouse, "c04", "another_step", None)
    warehouse.execute("delete from fct_case_metrics where case_id = 'c06' and metric = 'jerk'")
    data = assemble(warehouse, SkillOptions())
    assert set(data.cohort.case_ids) == {f"c{n:02}" for n in range(20)} - {"c00", "c02"}
    assert "Left out cases that are held (fct_holds says why): c00, c02." in data.notes
    assert data.cohort.classes == ["resident", "attending"]


def test_a_hold_costs_a_case_only_if_a_model_reads_that_hand(warehouse):
    for case_id in ("c00", "c19"):
        hold(warehouse, case_id, None, ["left_range_mm"])
    data = assemble(warehouse, SkillOptions(features=["right_range_mm"]))
    assert ("c00" in data.cohort.case_ids, "c19" in data.cohort.case_ids) == (True, False)
    assert "left_range_mm" not in {row["name"] for row in data.inputs if row["case_id"] == "c00"}


def test_a_cohort_that_holds_make_too_small_says_so(warehouse):
    for number in range(12):
        hold(warehouse, f"c{number:02}", None, None)
    with pytest.raises(OpihouseError, match=r"Too few surgeons.*held.*c11"):
        assemble(warehouse, SkillOptions())


def test_a_held_value_is_not_scored(warehouse):
    everything, one_hand = trained(warehouse), trained(warehouse, features=["right_range_mm"])
    assert refusal(warehouse, everything, "new") is None
    hold(warehouse, "new", "active", ["jerk"])
    assert "Dead tracking." in refusal(warehouse, everything, "new")
    assert refusal(warehouse, one_hand, "new") is None


def test_a_few_cases_of_another_rate_are_left_out(warehouse):
    set_rate(warehouse, 500, ["c00", "c01"])
    data = assemble(warehouse, SkillOptions())
    assert (data.cohort.values.shape, data.cohort.case_ids[0], data.rate_hz) == ((18, 4), "c02", 30)


def test_a_model_cannot_learn_that_attendings_were_recorded_faster(warehouse):
    set_rate(warehouse, 500, [f"c{n:02}" for n in range(10)])
    saved = trained(warehouse)
    assert ([feature.metric for feature in saved.features], len(saved.surgeon_of_case)) == (RATE_FREE, 20)
    set_rate(warehouse, 100, ["new"])
    assert refusal(warehouse, saved, "new") is None
    with pytest.raises(OpihouseError, match="30 and 500 Hz"):
        assemble(warehouse, SkillOptions(features=["jerk"]))


@pytest.mark.parametrize("states_its_rate", [True, False])
def test_a_case_of_another_rate_is_not_scored(warehouse, states_its_rate):
    saved = trained(warehouse)
    if not states_its_rate:
        saved.like_rate_hz = None
    set_rate(warehouse, 29.97, ["new"])
    assert refusal(warehouse, saved, "new") is None
    set_rate(warehouse, 60, ["new"])
    assert "at 60 Hz and the training cases at 30 Hz" in refusal(warehouse, saved, "new")


def test_models_that_contradict_the_headline_score_no_known_surgeon(warehouse):
    saved = trained(warehouse).model_copy(update={"scores_known_surgeons": False})
    assert "contradict the headline" in refusal(warehouse, saved, "c00")
    assert refusal(warehouse, saved, "new") is None


def features_of(warehouse, **options):
    data = assemble(warehouse, SkillOptions(**options))
    return {data.cohort.features[at][1:] for at in data.cohort.columns(data.linear_set)}


def test_hands_change_sides_and_events_do_not(warehouse):
    cohort = assemble(warehouse, SkillOptions(features=["left_pedal_count", "left_range_mm"])).cohort
    stored = (
        warehouse.sql("from fct_case_metrics where step = 'active'")
        .df()
        .set_index(["case_id", "metric"])
        .value
    )
    assert cohort.names == ["left_pedal_count", "duration_s", "nondominant_range_mm"]
    assert cohort.values[0, [0, 2]].tolist() == stored["c00"][["left_pedal_count", "left_range_mm"]].tolist()
    assert (
        cohort.values[19, [0, 2]].tolist() == stored["c19"][["left_pedal_count", "right_range_mm"]].tolist()
    )


def test_other_kinds_of_metric_are_features_only_when_they_are_named(warehouse):
    kinematic = {("active", name) for name in METRICS}
    assert features_of(warehouse) == kinematic
    assert features_of(warehouse, opis=True) == kinematic | {("active", "left_pedal_count")}
    assert features_of(warehouse, features=["all", "gaze", "outside_s", "rating", "bmi"]) - kinematic == {
        *(("active", name) for name in ("gaze_fixation_share", "outside_s", "gears.efficiency")),
        *(("whole_case", name) for name in ("gears", "osats", "bmi")),
    }


@pytest.mark.parametrize(
    ("label", "feature"),
    [
        ("gears", "gears"),
        ("gears", "gears.efficiency"),
        ("gears.efficiency", "gears"),
        ("gears.efficiency@active", "gears"),
        ("Blood loss (mL)", "blood_loss_ml"),
        ("bmi", "bmi"),
        ("outside_s@active", "outside_s"),
    ],
)
def test_no_metric_predicts_itself(warehouse, label, feature):
    for task in ("regression", "classification"):
        with pytest.raises(OpihouseError, match=f"{feature} cannot predict"):
            assemble(warehouse, SkillOptions(label, features=[feature], task=task))
    data = assemble(
        warehouse, SkillOptions(label, features=["rating", "own", "outcome", "case_column"], full=True)
    )
    read = {each.metric for each in data.cohort.features}
    assert ("osats" in read, feature in read) == (True, False)
    assert any("own scale or column" in note and feature in note for note in data.notes)


def test_a_scale_cannot_predict_its_total_under_another_name(warehouse):
    warehouse.execute("""
        insert into fct_case_labels
        select case_id, 'dim_cases', 'global_pct', round(50 * value, 1) from fct_case_metrics
        where metric = 'gears';
        update fct_case_metrics set value = 1 where metric = 'bmi';
    """)
    assert features_of(warehouse, label="global_pct", features=["rating", "bmi"]) == {
        ("whole_case", "osats"),
        ("whole_case", "bmi"),
    }
    with pytest.raises(OpihouseError, match=r"gears\.efficiency cannot predict"):
        assemble(warehouse, SkillOptions("global_pct", features=["gears.efficiency"]))


def test_a_class_may_be_spelt_like_an_infinite_number(warehouse):
    warehouse.execute("update fct_case_labels set text = 'Inf' where text = 'resident'")
    assert "Inf" in assemble(warehouse, SkillOptions()).cohort.classes


def test_equal_measurements_mark_a_copy_but_equal_ratings_do_not(warehouse):
    warehouse.execute("""
        update fct_case_metrics as mine set value = theirs.value from fct_case_metrics as theirs
        where mine.case_id = 'new' and theirs.case_id = 'c00'
            and mine.metric = theirs.metric and mine.step = theirs.step
    """)
    for features, surgeon in ((["all"], "S0"), (["rating"], None)):
        saved = trained(warehouse, features=features)
        assert (
            CaseScorer(saved, read_case_values(warehouse, ["new"], saved.features)).trained_as(0) == surgeon
        )


def test_an_own_metric_is_a_label_that_the_run_keeps(warehouse):
    data = assemble(warehouse, SkillOptions("outside_s@active"))
    kept = [row["number"] for row in data.inputs if row["name"] == "outside_s"]
    assert kept == data.cohort.labels.tolist()
    assert len(kept) == 21


def test_an_own_metric_that_a_hold_keeps_out_is_not_imputed(warehouse):
    hold(warehouse, "c00", None, ["left_pedal_count"])
    warehouse.execute("delete from fct_case_metrics where case_id in ('c00', 'c01') and metric = 'outside_s'")
    case_ids = assemble(warehouse, SkillOptions(features=["all", "own"])).cohort.case_ids
    assert ("c00" in case_ids, "c01" in case_ids) == (False, True)


def test_a_study_without_kinematics_trains_on_the_cases_that_have_a_recording(warehouse):
    warehouse.execute("delete from fct_case_metrics where profile = 'fine'")
    warehouse.execute("delete from fct_segments where case_id = 'c00'")
    saved = trained(warehouse, features=["gaze", "bmi"])
    assert (len(saved.features), len(saved.surgeon_of_case)) == (2, 19)
    assert refusal(warehouse, saved, "new") is None
