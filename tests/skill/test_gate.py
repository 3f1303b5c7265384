"""Holds and rates, on the few marts that training reads, so that no build is needed."""

import duckdb
import numpy as np
import pandas as pd
import pytest

from opihouse.errors import OpihouseError
from opihouse_ml.skill import fitting, protocol
from opihouse_ml.skill.assembly import assemble
from opihouse_ml.skill.features import read_cases
from opihouse_ml.skill.options import Options
from opihouse_ml.skill.scoring import CaseScorer
from opihouse_ml.skill.training import final_model

RATE_FREE = ["duration_s", "left_range_mm", "right_range_mm"]
METRICS = [*RATE_FREE, "jerk"]


@pytest.fixture
def warehouse():
    """Ten surgeons of two cases each, of whom the last is left-handed, and the unlabelled case `new`."""
    cases = pd.DataFrame(
        {
            "case_id": [*(f"c{n:02}" for n in range(20)), "new"],
            "surgeon_id": [f"S{n // 2}" for n in range(21)],
        }
    )
    metrics = cases.merge(pd.DataFrame({"metric": METRICS}), how="cross")
    metrics["value"] = np.random.default_rng(0).uniform(1, 2, len(metrics))
    connection = duckdb.connect()
    connection.register("cases", cases)
    connection.register("metrics", metrics)
    return connection.execute("""
        create table dim_study as select '{"statistics": {"reference_groups": null}}' as settings;
        create table dim_profiles as select 'fine' as profile, 30 as rate_hz;
        create table dim_feature_sets as select 'duration' as feature_set, 'duration_s' as metric;
        create table dim_steps as select 'knots' as procedure, 'active' as step, true as is_default;
        create table dim_cases as
        select *, 'knots' as procedure, if(surgeon_id = 'S9', 'left', 'right') as dominant_hand from cases;
        create table fct_case_labels as
        select case_id, 'dim_cases' as source, 'expertise' as name,
            if(surgeon_id < 'S5', 'attending', 'resident') as text
        from cases where case_id != 'new';
        create table fct_case_metrics as
        select *, 'knots' as procedure, 'active' as step, 'fine' as profile,
            if(metric = 'jerk', 30, null)::double as like_rate_hz
        from metrics;
        create table fct_holds (case_id text, step text, metrics text[], reason text);
    """)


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
    data = assemble(warehouse, Options(**options))
    trial = protocol.plan(data.cohort, data.linear_set, "all", full=False, repeats=1, seed=0)[1]
    return final_model(data, fitting.fit_trials(data.cohort, [trial], 0)[0], "", 0)


def refusal(warehouse, saved, case_id):
    cases = read_cases(warehouse, saved.scope, saved.features)
    return CaseScorer(saved, cases).refusal(list(cases.case_ids).index(case_id))


def test_a_held_value_is_never_imputed_but_a_missing_one_is(warehouse):
    hold(warehouse, "c00", "active", ["jerk"])
    hold(warehouse, "c02", None, None)
    hold(warehouse, "c04", "another_step", None)
    warehouse.execute("delete from fct_case_metrics where case_id = 'c06' and metric = 'jerk'")
    data = assemble(warehouse, Options())
    assert set(data.cohort.case_ids) == {f"c{n:02}" for n in range(20)} - {"c00", "c02"}
    assert "Left out cases that are held (fct_holds says why): c00, c02." in data.notes
    assert data.cohort.classes == ["resident", "attending"]


def test_a_hold_costs_a_case_only_if_a_model_reads_that_hand(warehouse):
    for case_id in ("c00", "c19"):
        hold(warehouse, case_id, None, ["left_range_mm"])
    data = assemble(warehouse, Options(features=["right_range_mm"]))
    assert ("c00" in data.cohort.case_ids, "c19" in data.cohort.case_ids) == (True, False)
    assert "left_range_mm" not in {row["name"] for row in data.inputs if row["case_id"] == "c00"}


def test_a_cohort_that_holds_make_too_small_says_so(warehouse):
    for number in range(12):
        hold(warehouse, f"c{number:02}", None, None)
    with pytest.raises(OpihouseError, match=r"Too few surgeons.*held.*c11"):
        assemble(warehouse, Options())


def test_a_held_value_is_not_scored(warehouse):
    everything, one_hand = trained(warehouse), trained(warehouse, features=["right_range_mm"])
    assert refusal(warehouse, everything, "new") is None
    hold(warehouse, "new", "active", ["jerk"])
    assert "Dead tracking." in refusal(warehouse, everything, "new")
    assert refusal(warehouse, one_hand, "new") is None


def test_a_few_cases_of_another_rate_are_left_out(warehouse):
    set_rate(warehouse, 500, ["c00", "c01"])
    data = assemble(warehouse, Options())
    assert (data.cohort.values.shape, data.cohort.case_ids[0], data.rate_hz) == ((18, 4), "c02", 30)


def test_a_model_cannot_learn_that_attendings_were_recorded_faster(warehouse):
    set_rate(warehouse, 500, [f"c{n:02}" for n in range(10)])
    saved = trained(warehouse)
    assert ([feature.metric for feature in saved.features], len(saved.surgeon_of_case)) == (RATE_FREE, 20)
    set_rate(warehouse, 100, ["new"])
    assert refusal(warehouse, saved, "new") is None
    with pytest.raises(OpihouseError, match="30 and 500 Hz"):
        assemble(warehouse, Options(features=["jerk"]))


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
