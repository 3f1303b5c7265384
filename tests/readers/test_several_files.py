"""A table in several files."""

import datetime

import openpyxl
import polars as pl
import pytest

from opihouse.errors import BadFileError
from tests.readers.helpers import tables
from tests.readers.sample_tables import workbook

CASES = {"cases.csv": "case_id,surgeon_id\nc1,S1\nc2,S1\n"}
RATINGS = "case_id,scale,domain,score,rater_id\n"
STEPS = "case_id,step,start_s,stop_s\n"
ANN = RATINGS + "c1,gears,depth,3,ann\n"


def cells(table, *columns):
    return pl.DataFrame(table).select(columns).rows()


def places(read):
    return [(issue.severity, issue.file, issue.line) for issue in read.issues]


def test_each_file_has_its_own_form_and_its_own_issues(tmp_path):
    read = tables(
        tmp_path,
        CASES
        | {
            "study.yml": "tables: {columns: {ratings: {score: Mark}}, "
            "files: {ratings/b*: {decimal: comma, columns: {score: Punkte}}}}",
            "ratings.csv": ANN.replace("score", "Mark"),
            "Ratings/bea.txt": "Titel\n\nRater;Punkte;Domain;Scale;Case\n"
            "bea;2,500;depth;gears;c1\nbea;1;x;y;c9\n",
            "Ratings/cy.xlsx": workbook([RATINGS.strip().split(","), ["c2", "gears", "depth", 5, "cy"]]),
        },
    )
    assert cells(read.ratings, "rater_id", "score", "source_file", "source_line") == [
        ("ann", 3, "ratings.csv", 2),
        ("bea", 2.5, "Ratings/bea.txt", 4),
        ("cy", 5, "Ratings/cy.xlsx", 2),
    ]
    assert places(read) == [("error", "Ratings/bea.txt", 5)]


def test_the_remedy_for_one_files_dates_can_be_followed(tmp_path):
    files = {
        "cases/uk.csv": "case_id,surgeon_id,performed_on\nc1,S1,03/04/2024\n",
        "cases/us.csv": "case_id,surgeon_id,performed_on\nc2,S1,04/13/2024\n",
    }
    with pytest.raises(BadFileError, match=r'cases/uk.csv, line 2.*tables.files."cases/uk.csv".date_order'):
        tables(tmp_path, files)
    read = tables(tmp_path, {"study.yml": 'tables: {files: {"cases/uk.csv": {date_order: day_first}}}'})
    assert read.cases["performed_on"].to_pylist() == [datetime.date(2024, 4, day) for day in (3, 13)]


@pytest.mark.parametrize(
    ("name", "severity"),
    [
        *((name, None) for name in ("~$ann.xlsx", ".~lock.ann.csv#", "._ann.csv", "README.txt")),
        *((name, "warning") for name in ("Copy of ann.csv", "ann - Copy (2).csv", "ann copy 2.csv")),
        *((name, "warning") for name in ("ann (1).csv", "ann (Bo's conflicted copy 2024-01-02).csv")),
        *((name, "warning") for name in ("ann_old.csv", "ann.csv.bak", "old/ann.csv")),
    ],
)
def test_a_stray_file_adds_no_rows(tmp_path, name, severity):
    read = tables(tmp_path, CASES | {"ratings/ann.csv": ANN, f"ratings/{name}": ANN.replace("ann", "Anne")})
    assert cells(read.ratings, "rater_id") == [("ann",)]
    assert [issue.severity for issue in read.issues] == ([severity] if severity else [])


def test_a_raters_workbook_may_name_its_sheet_after_the_table(tmp_path):
    book = openpyxl.Workbook()
    for sheet, score in ((book.active, 1), (book.create_sheet("Ratings"), 4)):
        sheet.append(RATINGS.strip().split(","))
        sheet.append(["c1", "gears", "depth", score, "ann"])
    (tmp_path / "ratings").mkdir()
    book.save(tmp_path / "ratings/ann.xlsx")
    assert cells(tables(tmp_path, CASES).ratings, "score") == [(4,)]


def test_numbered_files_without_an_original_are_read(tmp_path):
    files = {f"ratings/rater ({n}).csv": ANN.replace("ann", f"r{n}") for n in (1, 2)}
    assert cells(tables(tmp_path, CASES | files).ratings, "rater_id") == [("r1",), ("r2",)]


def test_a_file_that_is_not_the_table_is_named(tmp_path):
    read = tables(tmp_path, CASES | {"annotations/boris.tsv": "Observation id\tBehavior\nc1\tcut\n"})
    assert places(read) == [("error", "annotations/boris.tsv", 1)]


def test_a_rater_in_two_files_counts_once(tmp_path):
    read = tables(tmp_path, CASES | {"ratings.csv": ANN, "ratings/a.csv": ANN.replace("ann", "Ann ")})
    assert cells(read.ratings, "rater_id") == [("ann",)]
    assert places(read) == [("info", "ratings/a.csv", 2)] * 2


@pytest.mark.parametrize("second", ["c1,cut,1,6\nc1,cut,7,9\n", "c1,cut,1,5\n", "c1,cut,20,30\n"])
def test_files_that_disagree_on_a_step_lose_it_and_hold_it(tmp_path, second):
    files = {"annotations/a.csv": "c1,tie,1,2\nc1,cut,1,5\nc1,cut,7,9\n", "annotations/b.csv": second}
    files["imported/annotations.csv"] = "c1,cut,2,3\n"
    read = tables(tmp_path, CASES | {name: STEPS + text for name, text in files.items()})
    assert cells(read.annotations, "step") == [("tie",)]
    assert {("error", "annotations/a.csv", 3), ("error", "annotations/b.csv", 2)} < set(places(read))
    assert "annotations/a.csv and annotations/b.csv disagree on case_id 'c1', step 'cut'" in str(
        read.issues[0]
    )
    assert {(hold.case_id, hold.name) for hold in read.holds} == {("c1", "cut")}


def test_a_cases_cells_may_be_spread_over_files_unless_they_disagree(tmp_path):
    files = {
        "outcomes/ward.csv": "case_id,days,leak,seen\nc1,3,,\nc2,4,,\n",
        "outcomes/clinic.csv": "case_id;days;leak;seen\nc1;3,0;yes;2024-03-01\nc2;4,5;no;\n",
    }
    read = tables(tmp_path, CASES | files)
    assert cells(read.outcomes, "case_id", "days", "leak", "seen") == [
        ("c1", 3, True, datetime.date(2024, 3, 1))
    ]
    assert places(read) == [("error", "outcomes/clinic.csv", 3), ("error", "outcomes/ward.csv", 3)]


@pytest.mark.parametrize("other", ["0.3 L", "little", "2024-03-01", "yes"])
def test_a_column_is_not_pooled_across_units_or_kinds(tmp_path, other):
    files = {
        "outcomes/a.csv": "case_id,loss\nc9,50 mL\nc1,200 mL\n",
        "outcomes/b.csv": f"case_id,loss\nc2,{other}\n",
    }
    read = tables(tmp_path, CASES | files)
    assert read.outcomes["loss"].to_pylist() == ["200 mL", other]
    assert ("warning", "outcomes/b.csv", 2) in places(read)


def test_own_rows_win_over_imported_ones(tmp_path):
    files = {
        "imported/cases.csv": "case_id,surgeon_id,procedure\nc1,,knots\nc3,S2,knots\n",
        "imported/ratings.csv": ANN + "c1,gears,force,2,ann\n",
        "ratings/mine.csv": ANN.replace("3", "4"),
    }
    read = tables(tmp_path, CASES | files)
    assert cells(read.cases, "surgeon_id", "procedure") == [("S1", "knots"), ("S1", None), ("S2", "knots")]
    assert cells(read.ratings, "domain", "score") == [("depth", 4), ("force", 2)]
    assert read.issues == []


@pytest.mark.parametrize(
    "row", ["c1,GEARS,Depth perception,4,ann,", "c1,gears,depth_perception,4,ann,whole_case"]
)
def test_a_corrected_score_wins_under_any_name_that_the_build_accepts(tmp_path, row):
    files = {
        "imported/ratings.csv": ANN.replace("depth", "depth_perception"),
        "ratings.csv": f"{RATINGS.strip()},step\n{row}\n",
    }
    assert cells(tables(tmp_path, CASES | files).ratings, "score", "step") == [(4, None)]


def test_a_correction_that_has_fewer_instances_is_pointed_out(tmp_path):
    files = {"imported/annotations.csv": "c1,cut,1,5\nc1,cut,7,9\n", "annotations.csv": "c1,cut,1,4\n"}
    read = tables(tmp_path, CASES | {name: STEPS + text for name, text in files.items()})
    assert cells(read.annotations, "stop_s") == [(4,)]
    assert places(read) == [("info", "annotations.csv", 2)]


def test_a_correction_that_names_no_rater_is_pointed_out(tmp_path):
    read = tables(tmp_path, CASES | {"imported/ratings.csv": ANN, "ratings.csv": ANN.replace("ann", "")})
    assert places(read) == [("warning", "ratings.csv", 2)]


def test_a_surgeon_is_doubled_across_files_too(tmp_path):
    read = tables(tmp_path, CASES | {"cases/late.csv": "case_id,surgeon_id\nc3,S01\n"})
    assert places(read) == [("warning", "cases/late.csv", 2)]
    assert [hold.case_id for hold in read.holds] == ["c3"]


@pytest.mark.parametrize("entry", ["files: {ratings/an.csv: {}}", "drop_imported: [{case_id: c1}]"])
def test_a_setting_that_matches_nothing_is_reported(tmp_path, entry):
    read = tables(tmp_path, CASES | {"ratings/ann.csv": ANN, "study.yml": f"tables: {{{entry}}}"})
    assert (read.ratings.num_rows, places(read)) == (1, [("warning", "study.yml", None)])


def test_a_mapped_header_must_be_in_some_file(tmp_path):
    files = {"ratings/ann.csv": ANN, "study.yml": "tables: {columns: {ratings: {step: Phase}}}"}
    with pytest.raises(BadFileError, match="no column Phase"):
        tables(tmp_path, CASES | files)
