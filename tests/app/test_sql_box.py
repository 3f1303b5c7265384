import sys

import pytest

from opihouse import OpihouseError
from opihouse.study import Study
from opihouse_app import sql_box
from opihouse_app.queries import inventory


@pytest.fixture
def study(demo_study):
    return Study.at(demo_study)


def test_every_example_gives_rows(demo):
    for example in inventory.examples(demo).values():
        assert sql_box.run_query(demo.study, example).rows


@pytest.mark.parametrize(
    "query", ["describe dim_cases", "show tables", "from speeds('P001', 'paper'); -- done"]
)
def test_other_ways_of_reading(study, query):
    assert sql_box.run_query(study, query).rows


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "one query that reads"),
        ("selec 1", "syntax error"),
        ("select 1; select 2", "one query that reads"),
        ("create table memory.t as select 1", "one query that reads"),
        ("copy (select 1) to '{store}/new.csv'", "one query that reads"),
        ("explain analyze copy (select 1) to '{store}/new.csv'", "one query that reads"),
        ("with c as (copy (select 1) to '{store}/new.csv') from c", "one query that reads|Parser Error"),
        ("select json_serialize_plan('export database ''{store}/new''')", "one query that reads"),
        ("attach '{store}/new.duckdb'", "one query that reads"),
        ("install '{outside}'", "one query that reads"),
        ("set memory_limit = '99GB'", "one query that reads"),
        ("from enable_logging(storage = 'file', storage_path = '{store}/new')", "cannot be used"),
        ("select (from query('select 1'))", "cannot be used"),
        ("from read_text('{outside}')", "cannot be used"),
        ("from '{outside}'", "only the study's warehouse"),
        ("from '{store}/../../cases.csv'", "only the study's warehouse"),
        ("select repeat('x', 100_000) from range(1000)", "result is over"),
    ],
)
def test_refusals(study, tmp_path, query, message):
    outside = tmp_path / "private.csv"
    outside.write_text("a\n1\n")
    with pytest.raises(OpihouseError, match=message):
        sql_box.run_query(study, query.format(store=study.store, outside=outside))
    assert not list(study.store.glob("new*"))


def test_rows_are_limited_and_the_cut_is_reported(study):
    assert not sql_box.run_query(study, f"from range({sql_box.MOST_ROWS})").is_cut
    endless = sql_box.run_query(study, "from range(1_000_000_000_000)")
    assert (len(endless.rows), endless.is_cut) == (sql_box.MOST_ROWS, True)


def test_time_is_limited(study):
    with pytest.raises(OpihouseError, match="stopped after 1 s"):
        sql_box.run_query(study, "select sum(range) from range(1_000_000_000_000)", seconds=1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_memory_is_limited_even_within_one_value(study):
    with pytest.raises(OpihouseError, match="MB of memory"):
        sql_box.run_query(study, "select length(repeat('x', 3_000_000_000 + range)) from range(1)")
