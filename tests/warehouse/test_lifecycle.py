"""Which dbt commands publish, given what the hooks say of them."""

import json

import duckdb
import pytest

from opihouse.building import lifecycle
from opihouse.study import Study


@pytest.fixture
def study(tmp_path):
    """As after a whole build."""
    study = Study(tmp_path)
    study.state.mkdir()
    study.published_marker.touch()
    return study


def publishes(study, *run, succeeded=True, models=("mart", "mine", "other")):
    command = lifecycle.Lifecycle(study, None, "")
    command._publish = lambda *_: ["Published"]
    command.start(json.dumps({"load_sources": False}))
    outcome = {"succeeded": succeeded, "run": run, "built_ins": ["mart"], "models": models}
    return json.loads(command.finish(json.dumps(outcome)))["message"] == "Published"


def test_a_model_that_failed_is_not_published_along_with_another(study):
    assert not publishes(study, "mine", succeeded=False)
    assert not publishes(study, "other")
    assert publishes(study, "mine")
    assert publishes(study, "other")


def test_a_failed_model_that_is_deleted_holds_nothing_back(study):
    assert not publishes(study, "mine", succeeded=False)
    assert publishes(study, "other", models=["mart", "other"])


def test_a_model_that_was_left_out_is_not_published_with_its_old_rows(study):
    assert not publishes(study, "mart", "other")
    assert not publishes(study, "other")
    assert publishes(study, "mart", "mine", "other")


def test_deleted_models_of_any_schema_and_dbts_documentation_are_cleared(study, monkeypatch):
    monkeypatch.setattr(lifecycle, "names_in_use", lambda _: set())
    study.dbt_parse.parent.mkdir()
    (manifest := study.dbt_parse.with_name("manifest.json")).write_text("a case")
    work = duckdb.connect().execute(f"""
        attach '{study.work_database}' as work; use work; create schema main_mine; create schema study;
        create table "Kept" (n int); create table main_mine.kept (n int); create table study.cases (n int)
    """)

    lifecycle.Lifecycle(study, work, "")._clean_up(work, ["main.kept"])

    with duckdb.connect(study.work_database) as cleaned:
        left = cleaned.sql("select schema_name, table_name from duckdb_tables() order by all").fetchall()
    assert left == [("main", "Kept"), ("study", "cases")]
    assert not manifest.exists()
