"""A study's own_metrics model: how dbt finds it, and what its faults look like. The SQL runs in memory."""

from types import SimpleNamespace

import duckdb
import pytest

from benchmarks.verdict_marts import model_sql
from opihouse.building.own_models import mirror_own_models
from opihouse.readers.settings_file import read_settings
from opihouse.study import Study


def issues_of(own_metrics, settings="{}"):
    connection = duckdb.connect()
    connection.execute("set variable settings = ?", [settings])
    connection.execute(f"""
        create table own_metrics as {own_metrics};
        create table stg_study__cases as select 'a' as case_id, 'cases.csv' as source_file;
        create table stg_study__outcomes as from stg_study__cases limit 0;
        create table int_segments as select 'a' as case_id, 'sew' as step;
        create table int_physiology_segments as from int_segments limit 0;
        create table int_metrics (kind varchar, name varchar, source varchar, is_name_taken boolean);
    """)
    values = model_sql("intermediate/metrics/int_own_values", study=SimpleNamespace(has_own_metrics=True))
    connection.execute(f"create table int_own_values as {values}")
    return connection.execute(model_sql("intermediate/issues/int_metric_issues")).df()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ("'m' as metric, 1 as seconds", "must return case_id, step, metric, value, but returns .* seconds"),
        ("'m' as name, 1 as value", "must return case_id, step, metric, value, but returns .* name"),
        ("'m' || unnest(range(301)) as metric, 1 as value", "returns over 300 metrics"),
    ],
)
def test_a_model_of_the_wrong_shape_stops_the_build(columns, message):
    with pytest.raises(duckdb.Error, match=f"models/own_metrics.sql {message}"):
        issues_of(f"select 'a' as case_id, 'sew' as step, {columns}")


def test_lost_values_and_unknown_names_are_reported():
    rows = (
        "select 'a' as Case_ID, unnest(['sew', 'sow', 'saw']) as step, 'm' as metric, 1 as value, 2 as more"
    )
    assert issues_of(rows, '{"metrics": {"m": {}, "n": {}}}').cause.sort_values().tolist() == [
        '2 value(s) of the metric "m" are not used, because the case has no such step '
        "(such as case a, step saw, value 1).",
        'metrics names "n", which has no values in models/own_metrics.sql, cases or outcomes.',
    ]


def test_adding_the_model_changes_the_file_that_makes_dbt_parse_again(tmp_path):
    study = Study(tmp_path)
    (tmp_path / "models").mkdir()
    project_files = set()
    for name in ("other.sql", "own_metrics.sql"):
        (tmp_path / "models" / name).write_text("select 1")
        mirror_own_models(study)
        project_files.add(next(study.state.rglob("dbt_project.yml")).read_text())
    assert len(project_files) == 2


def test_a_macro_or_test_of_that_name_is_not_the_model(tmp_path):
    for folder in ("macros", "tests"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "own_metrics.sql").write_text("select 1")
    mirror_own_models(study := Study(tmp_path))
    assert not any("has_own_metrics" in file.read_text() for file in study.state.rglob("*.sql"))


def test_a_columns_name_by_itself_makes_it_a_metric(tmp_path):
    (tmp_path / "study.yml").write_text("metrics:\n  Blood loss (mL):\n")
    assert list(read_settings(Study(tmp_path)).metrics) == ["blood_loss_ml"]
