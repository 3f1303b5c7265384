"""Users' own columns, headers and clocks."""

import datetime as dt

import pytest

from tests.readers.helpers import tables
from tests.readers.sample_tables import CASES, CLEAN, rows


@pytest.mark.parametrize(
    ("cells", "expected", "warnings"),
    [
        ("1 2 NA", [1, 2, None], 0),
        ("0 1 1", [0, 1, 1], 0),
        ("007 12 13", ["007", "12", "13"], 0),
        ("1 2 3a", ["1", "2", "3a"], 0),
        ("1.5 2 ~3", [1.5, 2.0, None], 1),
        ("1.5 inf 2", [1.5, None, 2.0], 1),
        ("04 11 2", [4, 11, 2], 0),
        ("250mL 80cc 40", [250, 80, 40], 1),
        ("250mL 80ml 1.2L", [250, 80, None], 2),
        ("200 1.2L NA", [200, None, None], 1),
        ("120 2h 3h", [None, 2, 3], 2),
        ("52% 61.5% 0.4", [52.0, 61.5, None], 2),
        ("€900 €1500 NA", [900, 1500, None], 1),
        ("1day 3days 2days", [1, 3, 2], 1),
        ("250mL 1L 3kg", ["250mL", "1L", "3kg"], 1),
        ("120/80 130/80 125/80", ["120/80", "130/80", "125/80"], 0),
        ("0\xa0none 0\xa0none 1\xa0leak", ["0 none", "0 none", "1 leak"], 0),
        ("2\xa0Tage 3\xa0Tage 4", [2, 3, 4], 1),
        ("1L 2R 1L", ["1L", "2R", "1L"], 1),
        ("3\xa0Mar 4\xa0Mar NA", ["3 Mar", "4 Mar", None], 0),
        ("1.200€ 900€ 12.50€", [1200.0, 900.0, 12.5], 1),
        ("N T N", ["N", "T", "N"], 0),
        ("1st 2nd 2nd", ["1st", "2nd", "2nd"], 0),
        ("<0.1 0.4 <0.1", [0.05, 0.4, 0.05], 1),
        ("<0.1 0.04 2", [0.02, 0.04, 2.0], 1),
        (">90 90 45", [90.09, 90.0, 45.0], 1),
        ("<65 >=65 <65", ["<65", ">=65", "<65"], 0),
        ("2:15 3:05 NA", ["2:15", "3:05", None], 1),
        ("Si Si Si", ["Si", "Si", "Si"], 0),
        ("Si Si Xi", ["Si", "Si", "Xi"], 0),
        ("si no si", [True, False, True], 0),
        ("T F T", [True, False, True], 0),
        ("F F F", ["F", "F", "F"], 0),
        ("+ - -", [True, False, False], 0),
        ("yes no unknown", [True, False, None], 0),
        ("yes no partial", ["yes", "no", "partial"], 1),
        ("yes none yes", ["yes", "none", "yes"], 0),
        ("yes - NA", ["yes", "-", None], 0),
        ("yes no None", [True, False, None], 0),
        ("200 none 50", [200, None, 50], 1),
        ("2024-01-02T08:30 2024-01-02T11:30 NA", ["2024-01-02T08:30", "2024-01-02T11:30", None], 0),
        ("2024-01-02T00:00:00 NA NA", [dt.date(2024, 1, 2), None, None], 0),
        ("none leak bleed", ["none", "leak", "bleed"], 0),
        ("2024-01-02 2024-01-03 2024-02-30", [dt.date(2024, 1, 2), dt.date(2024, 1, 3), None], 1),
    ],
)
def test_types_of_users_own_columns(tmp_path, cells, expected, warnings):
    lines = [f"{case[0]},{cell}\n" for case, cell in zip(CLEAN, cells.split(" "), strict=True)]
    read = tables(tmp_path, {"cases.csv": CASES, "outcomes.csv": "case_id,own\n" + "".join(lines)})
    assert repr(read.outcomes["own"].to_pylist()) == repr(expected)
    assert len(read.issues) == warnings


def test_a_header_tells_columns_apart_and_says_what_they_hold(tmp_path):
    text = "case_id,Age<70,Age>70,ER+,ER-,Site,Loss (mL),Urine (mL)\nb2,1,0,0,1,02,050,1.5 L\n"
    read = tables(tmp_path, {"cases.csv": CASES, "outcomes.csv": text}).outcomes
    assert read.column_names[1:5] == ["age_under_70", "age_over_70", "er_plus", "er_minus"]
    assert rows(read) == [("b2", 1, 0, 0, 1, "02", 50, "1.5 L")]


def test_offsets_and_own_headers(tmp_path):
    files = {
        "cases.csv": CASES,
        "annotations.csv": "Case,Phase,start_s,end_s\n007,a,1,2\nb2,a,1,2\n",
        "ratings.csv": "case_id,scale,domain,score,step,start_s\n007,GEARS,depth,3,A,1\n",
        "events.csv": "case_id,time_s,event\n007,1,Camera Clutch\n",
        "study.yml": "tables: {columns: {annotations: {step: Phase}}}\n"
        "clock_offsets: {annotations_s: 10, events_s: -0.5, cases: {007: {annotations_s: 20}}}",
    }
    read = tables(tmp_path, files)
    assert [row[:4] for row in rows(read.annotations)] == [("007", "a", 21, 22), ("b2", "a", 11, 12)]
    assert rows(read.ratings)[0][-2:] == ("a", 21)
    assert rows(read.events) == [("007", 0.5, "camera_clutch")]


def test_own_columns_give_way_to_the_warehouses(tmp_path):
    files = {
        "cases.csv": "case_id,surgeon_id,Left out reason,Source file\na,s,consent,a.mp4\n",
        "surgeons.csv": "surgeon_id,case_id\ns,a\n",
    }
    read = tables(tmp_path, files)
    assert read.cases.column_names[-4:-2] == ["own_left_out_reason", "own_source_file"]
    assert read.surgeons["own_case_id"].to_pylist() == ["a"]
    assert len(read.issues) == 3


@pytest.mark.parametrize("surgeons", [{}, {"surgeons.csv": "surgeon_id,dominant_hand\ns,\nt,L\n"}])
def test_a_dominant_hand_in_cases_is_the_surgeons(tmp_path, surgeons):
    cases = "case_id,surgeon_id,Handedness\na,s,L\nb,s,\nc,t,left\nd,t,R\n"
    read = tables(tmp_path, {"cases.csv": cases} | surgeons)
    assert "dominant_hand" not in read.cases.column_names
    assert [row for row in rows(read.surgeons) if row[2]] == [("s", None, "left")]
    assert [(issue.file, issue.line) for issue in read.issues] == [("cases.csv", 5)]
