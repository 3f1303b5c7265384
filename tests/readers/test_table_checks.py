"""Tables that are refused, and rows that are left out or pointed out."""

from pathlib import Path

import pytest

from opihouse.errors import BadFileError
from opihouse.readers import limits
from tests.readers.helpers import tables
from tests.readers.sample_tables import CASES, HEADER, STEPS, dated, rows, workbook


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"cases.csv": ""}, "is empty"),
        ({"cases.csv": "case_id,surgon_id\nc,s\n"}, "no column surgeon_id.*Did you mean surgon_id"),
        ({"cases.csv": CASES.replace("22.25", "22,25")}, "line 3: This row has more cells"),
        ({"cases.csv": CASES.replace("Zürich", '"Zürich')}, "line 2: A quoted cell is not closed"),
        ({"cases.csv": CASES.replace("leak", "Case ID")}, "both called"),
        ({"cases.csv": CASES.replace("leak", "SITE")}, "already taken"),
        ({"cases.csv": dated(r"\3/\2/\1").replace("03/04/", "04/23/")}, "date_order"),
        ({"cases.csv": CASES, "study.yml": "clock_offsets: {cases: {7: {events_s: 1}}}"}, "but '007' has"),
        ({"cases.csv": CASES, "cases.tsv": CASES}, "holds the cases table too"),
        ({"cases.csv": workbook([["case_id"]])}, "not text"),
        ({"cases.xlsx": CASES}, "cannot be read as a workbook"),
        ({"cases.xlsx": workbook([HEADER.split(",")[:3]], [HEADER.split(",")])}, "Several sheets"),
        ({"cases.parquet": CASES}, "cannot be read as Parquet"),
        ({"cases.csv": "case_id,surgeon_id" + ",x" * limits.MAX_COLUMNS}, "the limit is 2,000"),
        ({"cases.csv": CASES, "annotations.csv": f"{STEPS}b2,a,0.0007,0.0014\n"}, "fractions of a day"),
        ({"cases.csv": CASES, "annotations.csv": STEPS + "b2,a,0:00:01:12,9\n" * 2}, "Nor are most"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(tmp_path, files, message):
    with pytest.raises(BadFileError, match=message):
        tables(tmp_path, files)


def test_rows_that_cannot_be_used_are_left_out_with_their_lines(tmp_path):
    lines = [
        'b2,"two\nlines",1,2',
        "7,a,1,2",
        "b2,a,5,4",
        "b2,whole_recording,1,2",
        "b2,a,1,2",
        "B2,A. ,1,2",
        "b2,a,x,2",
        "b2,,1,2",
    ]
    read = tables(tmp_path, {"cases.csv": CASES, "annotations.csv": STEPS + "\n".join(lines)})
    assert read.annotations["source_line"].to_pylist() == [2, 7]
    errors = {issue.line: issue.cause for issue in read.issues if issue.severity == "error"}
    assert sorted(errors) == [4, 5, 6, 9, 10]
    assert "'007'" in errors[4]


def test_rows_that_contradict_each_other_are_both_left_out(tmp_path):
    read = tables(tmp_path, {"cases.csv": "case_id,surgeon_id\na,s1\na,s1\nb,s1\nb,s2\n"})
    assert read.cases["case_id"].to_pylist() == ["a"]
    assert [(issue.severity, issue.line) for issue in read.issues] == [
        ("info", 3),
        ("error", 4),
        ("error", 5),
    ]


def test_one_surgeon_is_not_split_by_spelling(tmp_path):
    files = {
        "surgeons.csv": "surgeon_id,dominant_hand\nS01,Left-handed\nNA,R\n",
        "cases.csv": "case_id,surgeon_id\na,s01\nb,S1\nc,NA\nd,\n",
    }
    read = tables(tmp_path, files)
    assert read.surgeons["dominant_hand"].to_pylist() == ["left", "right"]
    assert read.cases["surgeon_id"].to_pylist() == ["S01", "S1", "NA", None]
    assert sorted(issue.line for issue in read.issues if issue.severity == "warning") == [3, 5]


def test_misnamed_files_and_columns_are_pointed_out(tmp_path):
    read = tables(tmp_path, {"cases.csv": CASES.replace("expertise", "expertize"), "annotation.csv": STEPS})
    assert [issue.file for issue in read.issues] == ["cases.csv", "annotation.csv"]


def test_a_misnamed_folder_of_a_table_is_pointed_out(tmp_path):
    read = tables(tmp_path, {"cases.csv": CASES, "Annotation/a.csv": STEPS, "event_videos/a.mp4": ""})
    assert [(issue.file, issue.cause) for issue in read.issues] == [
        ("Annotation", "This folder is not read.")
    ]


def test_many_rows_with_one_problem_give_a_bounded_list(tmp_path):
    read = tables(tmp_path, {"cases.csv": CASES, "annotations.csv": STEPS + "b2,a,2,1\n" * 100})
    assert len(read.issues) == limits.MAX_ISSUES_OF_A_KIND + 1
    assert "79 more" in read.issues[-1].cause


def test_unknown_is_neither_a_surgeon_nor_a_level(tmp_path):
    read = tables(tmp_path, {"cases.csv": "case_id,surgeon_id,expertise\na,Unknown,expert\nb,s,unknown\n"})
    assert [(row[1], row[5]) for row in rows(read.cases)] == [(None, "expert"), ("s", None)]


@pytest.mark.parametrize(
    ("header", "annotators", "lines"), [("Observer", ["x", "y"], []), ("Who", [None] * 2, [3])]
)
def test_annotators_are_not_taken_for_instances_in_silence(tmp_path, header, annotators, lines):
    marks = f"{STEPS.strip()},{header}\nb2,a,1,20,x\nb2,a,2,21,y\n"
    read = tables(tmp_path, {"cases.csv": CASES, "annotations.csv": marks})
    assert read.annotations["annotator_id"].to_pylist() == annotators
    assert [issue.line for issue in read.issues] == lines


def test_a_wild_time_costs_its_row(tmp_path):
    read = tables(tmp_path, {"cases.csv": CASES, "annotations.csv": STEPS + "b2,a,-1e308,1e308\nb2,a,1,2\n"})
    assert (read.annotations.num_rows, [issue.line for issue in read.issues]) == (1, [2])


def test_a_table_that_is_being_saved_is_not_read_in_part(tmp_path, monkeypatch):
    def read_while_saving(path):
        path.write_text(CASES, encoding="utf-8")
        return HEADER.encode()

    monkeypatch.setattr(Path, "read_bytes", read_while_saving)
    with pytest.raises(BadFileError, match="changed while it was being read"):
        tables(tmp_path, {"cases.csv": HEADER})
