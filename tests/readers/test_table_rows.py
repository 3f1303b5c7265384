"""Rows of the wrong length, rows that sum up others, and ids that look like something else."""

import pytest

from opihouse.errors import BadFileError
from opihouse.readers.tabular.any_format import read_table
from tests.readers.helpers import tables
from tests.readers.sample_tables import STEPS, rows

CASES = "case_id,surgeon_id\na,s\nb,s\nc,s\n"


def outcomes(root, text):
    return rows(tables(root, {"cases.csv": CASES, "outcomes.csv": text}).outcomes)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("case_id,loss,stay,notes\na,90,2,\nb,1,350,4,\nc,70,1,\n", "line 3: .*more"),
        ("case_id,loss,stay,x,y\na,90,2,,\nb,1,350,4,,\n", "line 3: .*more"),
        ('case_id,loss,stay,notes\na,90,2,"ok, fine"\nb,1,350,4,\n', "line 3: .*more"),
        ("case_id,bmi,stay,notes\na,24,5,2,\nb,31,2,4,\n", "line 2: .*more"),
        ("case_id,loss,notes\na,90,\nb,1,,,,350\n", "line 3: .*more"),
        ("case_id;side;stay;notes\na;left;2;\nb;left;right;4;\n", "line 3: .*more"),
        ("case_id,loss,stay,age\na,90,2,58\nb,4,66\n", "line 3: .*fewer"),
        ("case_id,loss,stay,age\na,2,58\nb,4,66\n", "line 2: .*fewer"),
        ("case_id,loss,stay,notes\na,90,2,fine\nb,4,slow\n", "line 3: .*fewer"),
        ("case_id,leak,readmitted\na,yes,no\nb,no\n", "line 3: .*fewer"),
        ("case_id loss stay\na 90 2\nb 4\n", "line 3: .*fewer"),
    ],
)
def test_a_row_whose_values_may_have_shifted_is_refused(tmp_path, text, problem):
    with pytest.raises(BadFileError, match=f"outcomes.csv, {problem}"):
        outcomes(tmp_path, text)


@pytest.mark.parametrize(
    "text",
    [
        "case_id,loss,stay,notes\na,,2,very slow\nb,350,4\nc\n",
        'case_id,loss,stay,notes\na,NA,2,"very slow"\nb,350,4,NA\nc,,,\n',
        "case_id;loss;stay;notes\na;;2;very slow;\nb;350;4;;\nc;;;;\n",
        "case_id  loss  stay  notes\na              2     very slow\nb        350   4\nc\n",
        "case_id   loss stay notes\n      a           2 very slow\n      b    350    4\n      c\n",
    ],
)
def test_uneven_rows_that_leave_no_doubt_are_read(tmp_path, text):
    assert outcomes(tmp_path, text) == [("a", None, 2, "very slow"), ("b", 350, 4, None), ("c", *[None] * 3)]


@pytest.mark.parametrize("line", ["0.20,2.5", "0.20,1,5,2.5,"])
def test_an_uneven_line_of_a_log_gives_no_values(tmp_path, line):
    lines = [f"{at / 100:.2f},1.5,2.5,3.5" for at in range(200)]
    (path := tmp_path / "log.csv").write_text("\n".join(["t,x,y,z", *lines[:20], line, *lines[21:], ""]))
    table = read_table(path, log=True)
    assert table.numbers("x").to_list() == [1.5] * 20 + [None] + [1.5] * 179
    assert [issue.line for issue in table.issues] == [22]


@pytest.mark.parametrize(
    "label", ["Total", "TOTAL:", "Grand total", "Mean (SD)", "Std. dev.", "n = 2", "合計"]
)
def test_summary_rows_are_passed_over_in_every_table(tmp_path, label):
    files = {
        "surgeons.csv": f"surgeon_id,years\ns,4\n{label},4\n",
        "cases.csv": f"case_id,surgeon_id,age\na,s,50\n{label},,50\n,{label},50\n{label},1,50\n",
        "outcomes.csv": f"case_id,loss,stay\na,5,1\n{label},5\n",
        "annotations.csv": f"{STEPS}a,knot,1,9\n{label},,,8\n",
    }
    read = tables(tmp_path, files)
    assert [len(each) for each in (read.surgeons, read.cases, read.outcomes, read.annotations)] == [1] * 4
    assert ({issue.severity for issue in read.issues}, read.holds) == ({"info"}, [])


@pytest.mark.parametrize("name", ["Sum", "Max", "SD", "N", "NA", "Nan"])
def test_an_id_is_no_total_and_no_blank(tmp_path, name):
    files = {
        "surgeons.csv": f"surgeon_id,years\n{name},4\n",
        "cases.csv": f"case_id,surgeon_id\n{name},{name}\nb,{name}\n",
        "annotations.csv": f"{STEPS.strip()},annotator_id\n{name},knot,1,9,{name}\n",
        "ratings.csv": f"case_id,scale,domain,score,rater_id\n{name},GEARS,depth,3,{name}\n",
    }
    read = tables(tmp_path, files)
    assert (rows(read.surgeons)[0][0], rows(read.cases)[0][:2], read.issues) == (name, (name, name), [])
    assert read.annotations["annotator_id"].to_pylist() == read.ratings["rater_id"].to_pylist() == [name]


@pytest.mark.parametrize(("other", "expected"), [("KL", "NA"), ("s01", None)])
def test_an_unlisted_na_is_a_surgeon_among_initials(tmp_path, other, expected):
    read = tables(tmp_path, {"cases.csv": f"case_id,surgeon_id\na,NA\nb,{other}\n"})
    assert (rows(read.cases)[0][1], len(read.issues)) == (expected, expected is None)


def test_steps_under_an_id_that_is_not_repeated_are_held(tmp_path):
    read = tables(tmp_path, {"cases.csv": CASES, "annotations.csv": f"{STEPS}a,x,0,5\n,y,5,9\n,x,9,12\n"})
    assert {(hold.case_id, hold.name) for hold in read.holds} == {("a", "x"), ("a", "y")}


def test_a_row_of_just_the_required_cells_is_read(tmp_path):
    files = {
        "cases.csv": "case_id,surgeon_id,procedure,platform,performed_on\na,s\nb,t\n",
        "annotations.csv": "case_id,step,start_s,stop_s,sigma_s\na,knot,1,9,0.5\nb,knot,2,8\n",
    }
    read = tables(tmp_path, files)
    assert read.cases["surgeon_id"].to_pylist() == ["s", "t"]
    assert [row[2:4] for row in rows(read.annotations)] == [(1, 9), (2, 8)]
