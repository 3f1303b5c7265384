"""What the tables hold back by themselves, without a build."""

import pytest

from opihouse.readers.names import event_name
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import read_study_tables
from opihouse.study import Study

CASES = "case_id,surgeon_id\nC1,a\nC2,b\n"
STEPS = "case_id,step,start_s,stop_s\nC1,Sew,0,10\n{}\nC1,tie,40,50\nC2,Sew,0,10\n"


def read(root, **files):
    for name, text in ({"cases": CASES} | files).items():
        (root / (f"{name}.yml" if name == "study" else f"{name}.csv")).write_text(text, encoding="utf-8")
    return read_study_tables(Study(root), read_settings(Study(root)))


def held(root, **files):
    return [(hold.case_id, hold.name, hold.is_suspicion) for hold in read(root, **files).holds]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("C1,Sew,20,3O", [("C1", "Sew", False)]),
        ("C1,sew ,,30", [("C1", "Sew", False)]),
        ("C1,Sew,20,3", [("C1", "Sew", False)]),
        ("C1,,20,30", [("C1", None, False)]),
        (",SEW,20,30", [("C1", "Sew", True)]),
        ("C01,Sew,20,30", [("C1", "Sew", True)]),
        ("Cl,Sew,20,30", [("C1", "Sew", True)]),
        ("C1,Sew,0,10", []),
        ("C1,whole_recording,0,60", []),
    ],
)
def test_a_step_that_lost_a_row_is_held(tmp_path, row, expected):
    assert held(tmp_path, annotations=STEPS.format(row)) == expected


def test_the_rows_of_a_deleted_case_hold_nothing(tmp_path):
    steps = "case_id,step,start_s,stop_s\nC1,sew,0,10\nC7,sew,0,10\nC2,sew,0,10\nC8,sew,0,10\n"
    assert held(tmp_path, annotations=steps) == []


def test_every_lost_event_is_held_however_many_are_reported(tmp_path):
    cases = "case_id,surgeon_id\n" + "".join(f"C{at},a\n" for at in range(300))
    events = "case_id,time_s,event\n" + "".join(
        f"C{at},1,Cut\nC{at},2,Cut\nC{at},x,Cut\n" for at in range(300)
    )
    assert held(tmp_path, cases=cases, events=events) == [(f"C{at}", "cut", False) for at in range(300)]


@pytest.mark.parametrize(
    ("ids", "listed", "expected"),
    [
        (["S1", "S01", "S1", "S10"], [], ["C1"]),
        (["S-1", "S1"], [], ["C0", "C1"]),
        (["A-12", "A1-2"], [], []),
        (["S1", "S1", "S01"], ["S01"], ["C0", "C1"]),
        (["S1", "S01"], ["S1", "S01"], []),
    ],
)
def test_a_surgeon_under_two_ids_is_held_until_that_is_settled(tmp_path, ids, listed, expected):
    cases = "case_id,surgeon_id\n" + "".join(f"C{at},{each}\n" for at, each in enumerate(ids))
    found = held(tmp_path, cases=cases, surgeons="\n".join(["surgeon_id", *listed]))
    assert [case_id for case_id, *_ in found] == expected


def test_accept_takes_numbers_as_ids_and_names_a_misspelt_one(tmp_path):
    [issue] = read(tmp_path, cases="case_id,surgeon_id\n12,a\n007,a\n", study="accept: [12, 007, C9]").issues
    assert "accept names 'C9'" in issue.cause


def test_signs_keep_events_apart():
    names = ["loss <5", "loss >5", "loss ≤5", "loss >= 5", "loss 5", "loss+", "loss (-)", "loss"]
    assert len(set(map(event_name, names))) == len(names)
    assert (event_name("needle -> tissue"), event_name("cut + coag")) == ("needle_tissue", "cut_coag")
