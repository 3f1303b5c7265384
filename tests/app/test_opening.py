"""The explorer's hold on the warehouse, and a study that has lost its samples."""

import shutil
import subprocess
import sys

import numpy as np
import pytest

import opihouse
from opihouse.cli import main
from opihouse.study import Study
from opihouse_app import sql_box
from opihouse_app.queries import case_traces
from opihouse_app.warehouse import open_warehouse
from tests.studies import hands, write_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study.at(write_study(tmp_path_factory.mktemp("opening"), {"c": hands(np.arange(120.0))}))
    opihouse.build(study.root, quiet=True)
    shutil.rmtree(study.state)
    return study


@pytest.mark.parametrize("query", ["from fct_samples", "from samples('c')", "from speeds('c', 'paper')"])
def test_lost_samples_ask_for_a_build(study, query, capsys):
    assert main(["sql", str(study.root), query]) == 1
    assert "Run `opihouse build`" in capsys.readouterr().err
    with pytest.raises(opihouse.OpihouseError, match="Run `opihouse build`"):
        sql_box.run_query(study, query)


def test_the_case_page_asks_for_a_build_too(study):
    with pytest.raises(opihouse.OpihouseError, match="Run `opihouse build`"), open_warehouse(study) as opened:
        case_traces.speeds(opened, "c", "paper")


def test_a_missing_file_of_the_users_own_is_named(study, capsys):
    assert main(["sql", str(study.root), f"from read_csv('{study.root / 'absent.csv'}')"]) == 1
    assert "absent.csv" in capsys.readouterr().err


def test_pages_drawn_at_once_read_apart_and_leave_the_file_unlocked(study, tmp_path):
    copy = Study.at(shutil.copytree(study.root, tmp_path / "copy"))
    with open_warehouse(copy) as first:
        with open_warehouse(copy) as second:
            assert second.arrow("from dim_cases").num_rows == 1
        assert first.arrow("from dim_cases").num_rows == 1
    write = "import duckdb, sys; duckdb.connect(sys.argv[1]).execute('delete from dim_cases')"
    subprocess.run([sys.executable, "-c", write, copy.warehouse], check=True)
    with open_warehouse(copy) as later:
        assert later.arrow("from dim_cases").num_rows == 0
