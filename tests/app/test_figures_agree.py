"""What the pages are given, against the marts."""

from functools import partial

import duckdb
import numpy as np
import pytest
from scipy import stats

from opihouse.study import Study
from opihouse_app import thinning
from opihouse_app.queries import case_traces, catalogue, cohort_selection, report_card, targets
from opihouse_app.views.projection import View
from opihouse_app.warehouse import Warehouse, grouped

SCOPE = {"procedure": "prostatectomy", "step": "anastomosis", "profile": "paper"}
exactly = partial(pytest.approx, rel=1e-9, abs=1e-12)


def test_the_opening_comparison_equals_the_mart(demo):
    assert {key: catalogue.strata(demo)[0][key] for key in SCOPE} == SCOPE
    everyone = cohort_selection.attributes(demo)
    has_profile = cohort_selection.cases_of_step(demo, **SCOPE)
    cases = everyone._replace(labels=everyone.labels.loc[list(filter(has_profile.get, has_profile))])
    column, *sides = cohort_selection.opening_split(demo, cases.labels)
    masks = [
        cohort_selection.CaseFilter(tuple((column, level) for level in side)).holds(cases) for side in sides
    ]

    found = cohort_selection.compare(
        demo, "anastomosis", "paper", *(frozenset(mask.index[mask]) for mask in masks)
    )

    expected = grouped(demo.table("fct_group_comparisons", grouping_column="expertise", **SCOPE), "metric")
    assert len(found.results) == len(expected) > 20
    for row in found.results:
        for name in ("effect_size", "effect_ci_low", "p_value", "q_value"):
            assert row[name] == exactly(expected[row["metric"]][0][name])


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [("123", "345", "AABB"), ("1234", "34", "AABB"), ("3", "1234", "BBAB"), ("12", "12", "")],
)
def test_no_case_is_compared_with_itself(demo, a, b, expected):
    sets = (frozenset(f"P00{digit}" for digit in digits) for digits in (a, b))
    assert "".join(cohort_selection.compare(demo, "anastomosis", "paper", *sets).cases.cohort) == expected


def test_each_scatter_plot_has_the_correlation_printed_beside_it(demo):
    rows = demo.rows("""
        from fct_correlations
        where target_kind != 'metric' and method = 'spearman' and rho is not null
            and metric in ('duration_s', 'gears', 'gaze_fixation_share')
            and step in ('anastomosis', 'suturing', 'whole_case')
    """)
    assert {row["target_kind"] for row in rows} == {"outcome", "rating", "expertise"}
    for row in rows:
        pairs = [(case["value"], case["target"]) for case in targets.used_cases(demo, row)]
        assert len(pairs) == row["cases"]
        assert stats.spearmanr(pairs).statistic == exactly(row["rho"])


@pytest.mark.parametrize(
    ("procedure_b", "rate_b_hz", "cases"), [("x", 30, 10), ("x", 500, 5), ("y", 31, 10), ("y", 60, 5)]
)
def test_an_ad_hoc_comparison_of_paths_keeps_to_like_recordings(tmp_path, procedure_b, rate_b_hz, cases):
    with duckdb.connect() as connection:
        connection.execute(f"""
            create table fct_case_metrics_wide as
            select range::varchar as case_id, case_id as surgeon_id, 'sew' as step, 'fine' as profile,
                if(range < 5, 'x', '{procedure_b}') as procedure, range * 1e0 as path_mm,
                40 + (range < 5)::int * 1e-14 as duration_s
            from range(10);
            create table fct_recordings as
            select range::varchar as case_id, if(range < 5, 30e0, {rate_b_hz}) as like_rate_hz from range(10);
            create table dim_metrics as select *, name as label, 'opi' as kind, null::varchar as unit,
                name as derived_from
            from (values ('path_mm', ['fine']), ('duration_s', [])) as metrics(name, rate_dependent_in)
        """)
        warehouse = Warehouse(Study(tmp_path), None, connection)
        found = cohort_selection.compare(warehouse, "sew", "fine", frozenset("01234"), frozenset("56789"))
        chosen_by = cohort_selection.CaseFilter(ranges=(("outcome.path_mm", 0, 4),)).columns
        rest = cohort_selection.compare(
            warehouse, "sew", "fine", frozenset("01234"), frozenset("56789"), chosen_by
        )
    assert [row["metric"] for row in rest.results] == ["duration_s"]
    path, duration = found.results
    assert path["cases"] == found.values.path_mm.count() == cases
    assert path["p_value"] == (exactly(2 / 252) if cases == 10 else None)
    assert duration["reason"] == "The values are all the same."


def test_a_step_rated_on_one_domain_takes_the_whole_cases_total(tmp_path):
    with duckdb.connect() as connection:
        connection.execute("""
            create table fct_case_metrics as
            select 'c' as case_id, null as surgeon_id, null as procedure, 'ratings' as profile, *
            from (values
                ('whole_case', 'gears', 9), ('whole_case', 'gears.x', 4),
                ('a', 'gears.x', 2), ('b', 'gears', 7)
            ) as ratings(step, metric, value)
        """)
        warehouse = Warehouse(Study(tmp_path), None, connection)
        asked = [("a", "gears"), ("a", "gears.x"), ("b", "gears"), ("unrated", "gears")]
        assert [targets.rating_values(warehouse, None, *each)["c"] for each in asked] == [9, 2, 7, 9]


def test_a_report_card_sets_the_latest_cases_against_other_surgeons(demo):
    durations = demo.table("fct_case_metrics", metric="duration_s", **SCOPE)
    own = sorted((row for row in durations if row["surgeon_id"] == "S01"), key=lambda row: row["case_number"])
    latest = np.array([row["value"] for row in own[-5:]])
    others = np.array(
        [row["value"] for row in durations if row["is_reference"] and row["surgeon_id"] != "S01"]
    )

    card = report_card.card(demo, "S01", "prostatectomy", "paper")

    [line] = [line for line in card.steps["anastomosis"] if line["metric"] == "duration_s"]
    assert line["value"] == exactly(np.median(latest))
    assert line["median"] == exactly(np.median(others))
    assert line["better_than"] == exactly(100 - stats.percentileofscore(others, np.median(latest), "mean"))
    assert (line["met"], line["recent_cases"]) == ((latest <= np.quantile(others, 0.75)).sum(), 5)
    assert card.strongest[0]["better_than"] == max(
        line["better_than"] for line in card.lines if line["target"] is not None
    )
    assert card.weakest[0]["better_than"] == min(
        line["better_than"] for line in card.lines if line["target"] is not None
    )


def test_a_card_judges_ratings_and_only_shows_the_eeg(demo):
    ratings, eeg = (report_card.card(demo, "S10", "dry_lab_anastomosis", name) for name in ("ratings", "eeg"))
    assert len(ratings.ranked) == len(ratings.lines) == 14
    assert not eeg.ranked
    assert {step: len(lines) for step, lines in eeg.reported_steps.items()} == {"active": 60}


def test_a_dropout_is_a_break_in_the_path(demo):
    tracks = demo.table("fct_recordings", case_id="D21")[0]["tracks"]
    paths = [case_traces.path(demo, "D21", track)[:, 1:] for track in tracks]
    [broken] = [path for path in paths if np.isnan(path).any()]
    assert np.isnan(broken[thinning.extremes(broken, 100)]).any()


@pytest.mark.parametrize(("turn", "tilt", "seen"), [(0, 0, (1, 3)), (90, 0, (2, 3)), (0, 90, (1, 2))])
def test_the_front_side_and_top_views_are_not_mirrored(turn, tilt, seen):
    assert View(np.ones(3), turn, tilt).project(np.array([1, 2, 3])) == exactly(seen)


def test_thinning_four_hours_keeps_every_spike_dip_and_gap():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4 * 3600 * 50 + 7, 2))
    spikes = np.arange(1000, len(values), 5003)
    values[spikes, 0], values[spikes + 1, 0], values[spikes + 2, 1] = 50, -50, np.nan
    values[300_000:302_000, 1] = np.nan

    kept = thinning.extremes(values, 600)

    assert len(kept) < 3000
    assert np.isin([*spikes, *(spikes + 1), 0, len(values) - 1], kept).all()
    assert np.isin(spikes[(spikes < 298_000) | (spikes > 304_000)] + 2, kept).all()
    assert np.nanmax(values[kept, 1]) == np.nanmax(values[:, 1])


def test_of_crowded_marks_the_highest_stay():
    kept = thinning.highest(np.array([0.1, 0.2, 0.9, 1.5, 7.0]), np.array([1, 5, 2, 3, 1]), 1)
    assert kept.tolist() == [1, 3, 4]
