"""A table gives the same values however it was saved or typed."""

import datetime as dt
import io
import re
import unicodedata

import openpyxl
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opihouse.errors import BadFileError
from opihouse.readers.tabular.any_format import read_table
from tests.readers.helpers import tables
from tests.readers.sample_tables import BODY, CASES, CLEAN, HEADER, STEPS, dated, rows, workbook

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
    "Markdown fence": f"```csv\n{CASES}```\n",
    "row of units": f"{HEADER}\n,,-,,[mL],,\n{BODY}",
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
            "case_id": pa.large_string(),
            "time_s": pa.float64(),
            "event": pa.large_string(),
            "source_file": pa.large_string(),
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
    read = tables(tmp_path, {"study.yml": f"tables: {{formats: {{{name}: {{{setting}: {value}}}}}}}"})
    assert rows(getattr(read, name))[0][column] == expected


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
