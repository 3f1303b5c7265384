import datetime as dt
import io
import re
import unicodedata
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opihouse.errors import BadFileError
from opihouse.readers import limits
from opihouse.readers.tables import read_table
from tests.readers.helpers import tables

CASES = """\
case_id,surgeon_id,performed_on,expertise,blood_loss_ml,leak,site
007,s1,2024-03-14,expert,1234.5,yes,Zürich
b2,s2,2024-04-02,novice,22.25,no,Genève
b3,s2,2024-04-03,,,no,Genève
"""
CLEAN = [
    ("007", "s1", None, None, dt.date(2024, 3, 14), "expert", None, 1234.5, True, "Zürich"),
    ("b2", "s2", None, None, dt.date(2024, 4, 2), "novice", None, 22.25, False, "Genève"),
    ("b3", "s2", None, None, dt.date(2024, 4, 3), None, None, None, False, "Genève"),
]
HEADER, BODY = CASES.split("\n", 1)
STEPS = "case_id,step,start_s,stop_s\n"


def rows(table):
    return [tuple(row.values())[:-2] for row in table.to_pylist()]


def dated(form):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", form, CASES)


def workbook(*sheets):
    book = openpyxl.Workbook()
    for lines in sheets:
        sheet = book.create_sheet()
        for line in lines:
            sheet.append(line)
    book.save(content := io.BytesIO())
    return content.getvalue()


FORMS = {
    "clean": CASES,
    "semicolons and decimal commas": CASES.replace(",", ";").replace(".", ","),
    "thousands points": CASES.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands spaces": CASES.replace(",", ";").replace(".", ",").replace("1234,5", "1\xa0234,500"),
    "thousands commas": CASES.replace("1234.5", '"1,234.5"'),
    "full-width digits": CASES.replace("22.25", "\uff12\uff12.\uff12\uff15"),
    "ids guarded against Excel": CASES.replace("007", '="007"'),
    "tabs": CASES.replace(",", "\t"),
    "spaces after commas": CASES.replace(",", ", ").replace("s1", '"s1"'),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CASES),
    "BOM": CASES.encode("utf-8-sig"),
    "UTF-16": CASES.encode("utf-16"),
    "UTF-16 without a mark": CASES.encode("utf-16-le"),
    "Windows": CASES.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CASES),
    "CRLF": CASES.replace("\n", "\r\n"),
    "CR": CASES.replace("\n", "\r"),
    "no last line end": CASES.rstrip(),
    "title": "Cases of 2024; urology\nExported,today\n\n" + CASES,
    "padded title": "Cases,,,,,,\n,,,,,,\n" + CASES,
    "blank rows": CASES.replace("\nb2", "\n\n  \n,,,,,,\nb2") + "\n\n",
    "trailing delimiters": CASES.replace("\n", ",\n"),
    "repeated header": CASES.replace("\nb2", f"\n{HEADER}\nb2"),
    "total row": CASES + "Total,,,,1256.75,,\n",
    "header words": "Case ID, SurgeonID ,Performed on,EXPERTISE,Blood loss (ml),Leak?,Site\n" + BODY,
    "header with a line break": CASES.replace("blood_loss_ml", '"blood loss\n(ml)"'),
    "header with a stray quote": CASES.replace("site", '"site'),
    "NA": CASES.replace(",,,", ",NA,#N/A,"),
    "value case": CASES.replace("expert,", " Expert ,")
    .replace("no,Genève\n", "no,GENÈVE \n")
    .replace("GENÈVE", "Genève", 1),
    "yes and no": CASES.replace("yes", "TRUE").replace(",no,", ",N,", 1).replace(",no,", ",0,"),
    "day first": dated(r"\3/\2/\1"),
    "month first": dated(r"\2/\3/\1"),
    "dots": dated(r"\3.\2.\1"),
    "Japanese dates": dated(r"\1年\2月\3日"),
    "compact dates": dated(r"\1\2\3"),
    "dates with times": dated(r"\1-\2-\3 08:30"),
    "month names": CASES.replace("2024-03-14", "14-Mar-24").replace("2024-04-02", '"April 2, 2024"'),
    "serial dates": CASES.replace("2024-03-14", "45365"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_equals_the_clean_table(tmp_path, form):
    read = tables(tmp_path, {"cases.csv": FORMS[form], ".DS_Store": b"\0", "~$cases.xlsx": b"\0"})
    assert rows(read.cases) == CLEAN
    assert read.cases.column_names[-5:] == ["blood_loss_ml", "leak", "site", "source_file", "source_line"]
    assert not [issue for issue in read.issues if issue.severity != "info" and form != "Windows"]


def test_workbooks_and_parquet_equal_the_clean_table(tmp_path):
    typed = [(*row[:2], *row[4:6], *row[7:]) for row in CLEAN]
    book = workbook([["Read me"]], [["Cases"], [], HEADER.split(","), *typed])
    pl.DataFrame(typed, HEADER.split(","), orient="row").write_parquet(parquet := io.BytesIO())
    for name, content in {"Cases.XLSX": book, "cases.parquet": parquet.getvalue()}.items():
        read = tables(tmp_path / name, {name: content, "cases.csv": HEADER})
        assert (rows(read.cases), read.issues) == (CLEAN, [])


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp"])
def test_japanese_files_need_no_setting(tmp_path, encoding):
    text = "case_id,surgeon_id,procedure\nc1,山田太郎,前立腺の全摘術\nc2,佐藤花子,前立腺の全摘術\n"
    read = tables(tmp_path, {"cases.csv": text.encode(encoding)})
    assert read.cases["surgeon_id"].to_pylist() == ["山田太郎", "佐藤花子"]
    assert "tables.encoding" in read.issues[0].remedy


@pytest.mark.parametrize(("name", "encoding"), [("Жиздич", "cp1251"), ("ｽｽﾞｷ", "cp932")])
def test_the_encoding_setting_leaves_unicode_files_alone(tmp_path, name, encoding):
    files = {
        "cases.csv": f"case_id,surgeon_id\nc1,{name}\n".encode(encoding),
        "surgeons.csv": f"surgeon_id\n{name}\n",
        "study.yml": f"tables: {{encoding: {encoding}}}",
    }
    read = tables(tmp_path, files)
    assert (rows(read.cases)[0][1], rows(read.surgeons)[0][0], read.issues) == (name, name, [])


def test_spaces_do_not_split_a_table_of_one_column(tmp_path):
    read = tables(tmp_path, {"surgeons.csv": "Surgeon ID\nDr A\nDr B\n"})
    assert read.surgeons["surgeon_id"].to_pylist() == ["Dr A", "Dr B"]


def test_absent_tables_are_empty_with_every_column(tmp_path):
    read = tables(tmp_path, {})
    assert read.events.schema == pa.schema(
        {
            "case_id": pa.string(),
            "time_s": pa.float64(),
            "event": pa.string(),
            "source_file": pa.string(),
            "source_line": pa.int64(),
        }
    )
    assert (read.cases.num_rows, read.cases.schema.field("performed_on").type) == (0, pa.date32())


@pytest.mark.parametrize(
    ("start", "stop"),
    [("0:01:01.5", "1:00:10"), ("1:01.5", "60:10"), ("61.5 s", "3610"), ('"61,5"', "3.61e3")],
)
def test_times_as_typed(tmp_path, start, stop):
    read = tables(tmp_path, {"cases.csv": CASES, "annotations.csv": f"{STEPS}b2,knot,{start},{stop}\n"})
    assert rows(read.annotations) == [("b2", "knot", 61.5, 3610, None, None)]


def test_minutes_and_seconds_that_a_spreadsheet_took_for_hours_and_minutes(tmp_path):
    def times(start, stop, settings=""):
        book = workbook([STEPS.strip().split(","), ["b2", "a", start, stop]])
        read = tables(tmp_path, {"cases.csv": CASES, "annotations.xlsx": book, "study.yml": settings})
        return rows(read.annotations)[0][2:4]

    typed = dt.time(0, 45), dt.time(1, 30)
    with pytest.raises(BadFileError, match="two_part_times"):
        times(*typed)
    assert times(*typed, "tables: {two_part_times: minutes_seconds}") == (45, 90)
    assert times(*typed, "tables: {two_part_times: hours_minutes}") == (2700, 5400)
    assert times(dt.time(12, 30), dt.timedelta(hours=25, minutes=5)) == (750, 1505)
    assert times(dt.time(0, 1), dt.time(0, 3)) == (60, 180)


def test_time_cells_and_merged_cells_of_a_workbook(tmp_path):
    lines = [
        STEPS.strip().split(","),
        ["b2", "a", dt.time(0, 1, 1, 500000), dt.timedelta(seconds=3610)],
        [None, "b", 1.234, "2,5"],
    ]
    book = openpyxl.load_workbook(io.BytesIO(workbook(lines)))
    book.worksheets[1].merge_cells("A2:A3")
    book.save(tmp_path / "annotations.xlsx")
    read = tables(tmp_path, {"cases.csv": CASES})
    assert [row[:4] for row in rows(read.annotations)] == [("b2", "a", 61.5, 3610), ("b2", "b", 1.234, 2.5)]


@pytest.mark.parametrize(
    ("name", "text", "setting", "value", "column", "expected"),
    [
        (
            "cases",
            "case_id,surgeon_id,performed_on\nc,s,03/04/2024\n",
            "date_order",
            "day_first",
            4,
            dt.date(2024, 4, 3),
        ),
        (
            "cases",
            "case_id,surgeon_id,performed_on\nc,s,24/03/14\n",
            "date_order",
            "year_first",
            4,
            dt.date(2024, 3, 14),
        ),
        ("outcomes", "case_id;loss\nb2;1.200\nb3;850\n", "decimal", "comma", 1, 1200),
        ("outcomes", "case_id\tloss\nb2\t1.200\nb3\t850\n", "decimal", "comma", 1, 1200),
        ("outcomes", 'case_id,loss\nb2,"1,200"\n', "decimal", "point", 1, 1200),
        ("annotations", f"{STEPS}b2,knot,12:30,13:00\n", "two_part_times", "minutes_seconds", 2, 750),
        ("annotations", f"{STEPS}b2,knot,1:30,1:45\n", "two_part_times", "hours_minutes", 2, 5400),
    ],
)
def test_what_is_ambiguous_names_the_setting_that_settles_it(
    tmp_path, name, text, setting, value, column, expected
):
    with pytest.raises(BadFileError, match=rf"{name}.csv, line 2: .*tables\.{setting}"):
        tables(tmp_path, {"cases.csv": CASES} | {f"{name}.csv": text})
    read = tables(tmp_path, {"study.yml": f"tables: {{{setting}: {value}}}"})
    assert rows(getattr(read, name))[0][column] == expected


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
        (
            {
                "annotations.csv": "case_id,step,Start (min),stop_s\n",
                "study.yml": "tables: {columns: {annotations: {start_s: Start (min)}}}",
            },
            "counts minutes",
        ),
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


@pytest.mark.parametrize(
    ("cells", "expected", "warnings"),
    [
        ("1 2 NA", [1, 2, None], 0),
        ("0 1 1", [0, 1, 1], 0),
        ("007 12 13", ["007", "12", "13"], 0),
        ("1 2 3a", ["1", "2", "3a"], 0),
        ("1.5 2 ~3", [1.5, 2.0, None], 1),
        ("1.5 inf 2", [1.5, None, 2.0], 1),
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
    lines = [f"{case[0]},{cell}\n" for case, cell in zip(CLEAN, cells.split(), strict=True)]
    read = tables(tmp_path, {"cases.csv": CASES, "outcomes.csv": "case_id,own\n" + "".join(lines)})
    assert repr(read.outcomes["own"].to_pylist()) == repr(expected)
    assert len(read.issues) == warnings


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


def test_misnamed_files_and_columns_are_pointed_out(tmp_path):
    read = tables(tmp_path, {"cases.csv": CASES.replace("expertise", "expertize"), "annotation.csv": STEPS})
    assert [issue.file for issue in read.issues] == ["cases.csv", "annotation.csv"]


def test_many_rows_with_one_problem_give_a_bounded_list(tmp_path):
    read = tables(tmp_path, {"cases.csv": CASES, "annotations.csv": STEPS + "b2,a,2,1\n" * 100})
    assert len(read.issues) == limits.MAX_ISSUES_OF_A_KIND + 1
    assert "79 more" in read.issues[-1].cause


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(st.text('ab ,;|"\né縫', min_size=1).map("x{}x".format), st.floats(-1e9, 1e9)),
        min_size=1,
        max_size=6,
    ),
    st.sampled_from([",", ";", "\t"]),
    st.booleans(),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_table_survives_any_way_of_saving(
    tmp_path_factory, written, delimiter, comma, encoding, line_end
):
    frame = pl.DataFrame([*written, ("x", 0.5)], ["note", "value"], orient="row")
    text = frame.write_csv(separator=delimiter, decimal_comma=comma, line_terminator=line_end)
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(text.encode(encoding))
    table = read_table(path, expected=["note", "value"])
    assert table.text("note").to_list() == frame["note"].to_list()
    assert table.numbers("value").to_list() == frame["value"].to_list()


def test_names_do_not_depend_on_the_keyboard(tmp_path):
    files = {
        "cases.csv": "case_id,surgeon_id\né,s\n",
        "annotations.csv": STEPS + "é,\uff27\uff11 ①,1,2\n",
        "events.csv": "case_id,time_s,event\né,1,CAMERACLUTCH\n",
        "study.yml": unicodedata.normalize("NFD", "clock_offsets: {cases: {é: {annotations_s: 3}}}"),
    }
    read = tables(tmp_path, files)
    assert rows(read.annotations)[0][:4] == ("é", "G1 ①", 4, 5)
    assert (rows(read.events), read.issues) == ([("é", 1, "camera_clutch")], [])


def test_unknown_is_neither_a_surgeon_nor_a_level(tmp_path):
    read = tables(tmp_path, {"cases.csv": "case_id,surgeon_id,expertise\na,Unknown,expert\nb,s,unknown\n"})
    assert [(row[1], row[5]) for row in rows(read.cases)] == [(None, "expert"), ("s", None)]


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
