"""The findings that docs/statistics-evidence.md reports."""

import pytest

from tests.studies import query

TASK = "step = 'task' and profile = 'fine'"


def test_no_feature_separates_expertise_once_surgeons_are_the_unit(jigsaws_study):
    rows = query(jigsaws_study, f"from fct_group_comparisons where {TASK} and grouping_column = 'expertise'")
    significant = (rows[["casewise_q_value", "q_value"]] <= 0.05).groupby(rows.procedure).sum()
    assert significant.to_numpy().tolist() == [[16, 0], [22, 0]]
    assert rows.p_value.count() == 66
    duration = rows[rows.metric == "duration_s"].sort_values("procedure")
    assert duration.effect_size.tolist() == pytest.approx([-1.46, -1.56], abs=0.005)


def test_duration_follows_rated_skill_in_knot_tying_only(jigsaws_study):
    sql = f"from fct_correlations where {TASK} and metric = 'duration_s' and target = 'osats_jigsaws'"
    rows = query(jigsaws_study, sql + " order by procedure")
    assert rows.rho.tolist() == pytest.approx([-0.79, -0.30], abs=0.005)
    assert (rows.q_value <= 0.05).tolist() == [True, False]
