import io
import zipfile

import openpyxl
import polars as pl
import pytest

from opihouse import OpihouseError
from opihouse.importers import import_source
from tests.importers.exports import anvil, rows, snapshot, write, write_jigsaws

STEP = ("case_id", "step", "start_s", "stop_s", "annotator_id")
IMPORTED = [("007", "closure", 30, 45, "a1"), ("007", "tunnel", 1.234, 20.5, "a1")]
OWN = ("P1", "Nähen", 2.5, 70, None)


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "a.anvil", anvil())


@pytest.fixture
def own_study(study):
    write(study / "cases.csv", "case_id,surgeon_id\nP1,S1\n")
    return study


def test_importing_twice_changes_nothing(tmp_path, study):
    source = write_jigsaws(tmp_path / "source")
    import_source("jigsaws", source, study)
    write(study / "kinematics/Needle_Passing_B001.csv", "edited")
    (study / "kinematics/Needle_Passing_C002.csv").unlink()
    write(study / "surgeons.csv", "surgeon_id,expertise\nB,expert\nC,\n")
    before = snapshot(study)
    assert not import_source("jigsaws", source, study).added
    assert snapshot(study) == before


@pytest.mark.parametrize(
    ("old", "new"), [("20.5", "25"), ("tunnel", "channel"), ("a1", "a2"), ("007,closure,30,45,a1\n", "")]
)
def test_an_edited_annotation_does_not_come_back(source, study, old, new):
    import_source("anvil", source, study)
    path = study / "annotations.csv"
    write(path, path.read_text().replace(".0,", ",").replace(old, new))
    before = snapshot(study)
    import_source("anvil", source, study)
    assert snapshot(study) == before


def test_restore_and_revised_exports(source, study):
    import_source("anvil", source, study)
    (study / "annotations.csv").unlink()
    assert import_source("anvil", source, study).removed_since == 2
    import_source("anvil", source, study, restore=True)
    write(source, anvil([("tunnel", 2, 21), ("closure", 30, 45)]))
    assert len(import_source("anvil", source, study).skipped) == 1
    assert rows(study, "annotations", *STEP) == IMPORTED


def test_a_new_annotator_brings_a_deleted_case_back(source, study):
    import_source("anvil", source, study)
    for name in ("cases.csv", "annotations.csv"):
        (study / name).unlink()
    import_source("anvil", write(source, anvil(coder="a2")), study)
    assert rows(study, "annotations", "annotator_id") == [("a2",), ("a2",)]


@pytest.mark.parametrize(
    ("name", "encoding", "text"),
    [
        (
            "annotations.csv",
            "cp1252",
            "Größen;;;;\r\n\r\nCase ID;Step;Start (s);End (s);Note\r\nP1;Nähen;2,5;70;schön",
        ),
        ("Annotations.tsv", "utf-16", "note\tstop_s\tstart_s\tstep\tcase\nschön\t0:01:10\t2.5\tNähen\tP1\n"),
        (
            "annotations.csv",
            "utf-8-sig",
            'case_id,step,start_s,stop_s,note\nP1,Nähen,2.5,70,"a, b\nschön"\n\n',
        ),
    ],
)
def test_a_text_table_keeps_its_style(source, own_study, name, encoding, text):
    write(own_study / name, text.encode(encoding))
    import_source("anvil", source, own_study)
    assert rows(own_study, "annotations", *STEP) == [*IMPORTED, OWN]
    after = (own_study / name).read_bytes().decode(encoding)
    assert all(line in after for line in text.splitlines())
    assert ("20,5" in after) == (";" in text)


def test_a_label_outside_the_tables_encoding(tmp_path, own_study):
    write(own_study / "annotations.csv", "case_id,step,start_s,stop_s\nP1,Nähen,2.5,70\n".encode("cp1252"))
    import_source("anvil", write(tmp_path / "a.anvil", anvil([("縫合", 1, 2)])), own_study)
    assert rows(own_study, "annotations", "step") == [("Nähen",), ("縫合",)]


def test_mapped_headers_are_followed(source, own_study):
    write(own_study / "study.yml", "tables: {columns: {annotations: {step: Phase}}}")
    write(own_study / "annotations.csv", "case_id,Phase,start_s,stop_s\nP1,Nähen,2.5,70\n")
    import_source("anvil", source, own_study)
    assert rows(own_study, "annotations", *STEP) == [*IMPORTED, OWN]


def test_a_workbook_keeps_everything_else(source, own_study):
    book = openpyxl.Workbook()
    book.active["A1"] = "A sheet of notes"
    sheet = book.create_sheet("Steps")
    for row in (["Title"], ["Case", "Step", "start_s", "stop_s", "length"], [*OWN[:4], "=D3-C3"]):
        sheet.append(row)
    sheet["C4"].number_format = "h:mm:ss"
    path = own_study / "annotations.xlsx"
    book.save(path)
    before = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    import_source("anvil", source, own_study)
    assert rows(own_study, "annotations", *STEP) == [*IMPORTED, OWN]
    after = zipfile.ZipFile(io.BytesIO(path.read_bytes()))
    assert [name for name in before.namelist() if before.read(name) != after.read(name)] == [
        "xl/worksheets/sheet2.xml"
    ]
    sheet = openpyxl.load_workbook(path)["Steps"]
    assert [sheet[cell].value for cell in ("E3", "F2", "A4", "C4")] == [
        "=D3-C3",
        "annotator_id",
        "007",
        1.234,
    ]


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_empty_cells_are_filled_and_others_kept(tmp_path, study, suffix):
    own = pl.DataFrame(
        {"case_id": ["Needle_Passing_B001"], "platform": ["Si"], "surgeon_id": [None], "bmi": [21.5]}
    )
    path = write(study / f"cases{suffix}", "")
    if suffix == ".xlsx":
        own.to_pandas().to_excel(path, index=False)
    else:
        getattr(own, f"write_{suffix[1:]}")(path)
    import_source("jigsaws", write_jigsaws(tmp_path / "source"), study)
    assert rows(study, "cases", "surgeon_id", "platform", "bmi", "global_rating") == [
        ("B", "Si", 21.5, 16),
        ("C", "da Vinci", None, 16),
    ]


def test_a_table_that_would_be_misread_is_left_alone(tmp_path, own_study):
    write(own_study / "annotations.txt", "case_id step start_s stop_s\nP1 cut 1 2\n")
    before = snapshot(own_study)
    with pytest.raises(OpihouseError, match="without harm"):
        import_source("anvil", write(tmp_path / "a.anvil", anvil([("two  spaces", 1, 2)])), own_study)
    assert snapshot(own_study) == before


def test_a_linked_table_stays_linked(source, study, tmp_path):
    kept_elsewhere = write(tmp_path / "elsewhere.csv", "case_id,surgeon_id\n")
    study.mkdir()
    (study / "cases.csv").symlink_to(kept_elsewhere)
    import_source("anvil", source, study)
    assert kept_elsewhere.read_text() == "case_id,surgeon_id\n007,\n"


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        ("case_id,step,start_ms,End (min)\nP1,Nähen,2500,1.5\n", ""),
        ("case_id,step,start,end\nP1,Nähen,50,1800\n", "time_unit: frames, frame_rate_hz: 20"),
        ("case_id;step;start_s;stop_s;annotator_id\nP1;Nähen;2,5;90;;\n", ""),
        ('case_id,step,start_s,stop_s\nP1,Nähen,"2,5",90\n', "decimal: comma"),
        (None, "decimal: comma"),
    ],
)
def test_rows_are_added_in_the_tables_own_units_and_format(source, own_study, table, settings):
    write(own_study / "study.yml", f"tables: {{{settings}}}")
    if table:
        write(own_study / "annotations.csv", table)
    import_source("anvil", source, own_study)
    times = [time for row in rows(own_study, "annotations", *STEP) for time in row[2:4]]
    assert times == pytest.approx([30, 45, 1.234, 20.5, *([2.5, 90] if table else [])])
