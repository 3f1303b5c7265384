"""`opihouse erase` removes all of one case, and nothing else."""

import io
import json
import zipfile

import duckdb
import openpyxl
import pandas as pd
import pytest
from openpyxl.comments import Comment

from opihouse.cli import main
from opihouse.erasing import erase, plan_erasure
from opihouse.erasing.mentions import remaining_mentions
from opihouse.errors import OpihouseError
from opihouse.model_runs import write_model_run
from opihouse.results import cases_in_runs, new_run
from opihouse.study import Study
from tests.studies import holding, query

OTHER = "=it's~1"


def contents(root):
    return {
        path.relative_to(root).as_posix(): path.read_bytes()
        for path in root.rglob("*")
        if path.is_file() and ".opihouse" not in path.parts
    }


def erased(root, case_id="C1"):
    plan = plan_erasure(Study(root), case_id)
    erase(plan, lambda _: None)
    return plan


def write(root, files):
    for name, content in {"cases.csv": "case_id,surgeon_id\nC1,S1\nC10,S2\n", **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


@pytest.mark.slow
def test_no_byte_of_the_case_is_left_and_everything_else_is(built, capsys):
    rows = [{"case_id": name, "name": "surgeon_id", "text": "S1"} for name in (OTHER, "secret_case")]
    with new_run(built, "skill") as (_, folder):
        evaluation = {"model": "ridge", "feature_set": "all", "validation": "leave_one_surgeon_out"}
        predictions = [evaluation | {"case_id": row["case_id"], "predicted_value": 1.0} for row in rows]
        write_model_run(folder, {"kind": "skill"}, {"inputs": rows, "predictions": predictions})
        model = {"surgeon_of_case": {OTHER: "S1", "secret_case": "S2"}}
        model["surgeon_of_fingerprint"] = {"kept": "S1", "secret_print": "S2"}
        (folder / "model.json").write_text(json.dumps(model))
    built.reports.mkdir()
    for surgeon in ("S1", "S2"):
        (built.reports / f"{surgeon}.html").write_text(f"<title>Report card: {surgeon}</title>")
    with duckdb.connect(built.warehouse) as shell:
        shell.execute("create table notes as select case_id, case_id || ' bled' as note from dim_cases")
        shell.execute("create view my_samples as from samples('=it''s~1'); create macro twice(x) as 2 * x")
    assert holding(built.state, b"secret_remark")
    built.warehouse.chmod(0o600)

    assert main(["erase", str(built.root), "secret_case", "--yes"]) == 0

    assert not holding(built.root, b"secret")
    assert built.warehouse.stat().st_mode & 0o777 == 0o600
    assert cases_in_runs(built) == {OTHER}
    assert list(query(built.root, "from fct_model_predictions").case_id) == [OTHER]
    assert (
        query(built.root, "from fct_model_runs").stale_reason.item().startswith("Training cases deleted: 1.")
    )
    assert set(query(built.root, "from fct_kinematic_features").case_id) == {OTHER}
    assert len({path.name[:12] for path in built.store.glob("*/*")}) == 1
    assert [path.name for path in built.reports.iterdir()] == ["S1.html"]
    [kept] = built.edited_warehouses
    assert query(kept, "select note, twice(2) from notes").to_numpy().tolist() == [[f"{OTHER} bled", 4]]
    assert len(query(kept, "from duckdb_views() where view_name = 'my_samples'")) == 1
    removed, left = capsys.readouterr().out.split("Not removed:")
    for name in ("kinematics/secret_case.csv", "cases.csv: line 3", "reports/S2.html", "predictions.parquet"):
        assert name in removed
    assert "weights" in left
    assert "names the case" not in left


@pytest.mark.parametrize(("typed", "is_terminal"), [("C1\n", False), ("y\n", True), ("", True)])
def test_nothing_changes_without_consent(tmp_path, monkeypatch, capsys, typed, is_terminal):
    before = contents(write(tmp_path, {"kinematics/C1.csv": "x"}))
    monkeypatch.setattr("sys.stdin", stdin := io.StringIO(typed))
    stdin.isatty = lambda: is_terminal
    assert main(["erase", str(tmp_path), "C1"]) == 1
    assert "kinematics/C1.csv" in capsys.readouterr().out
    assert contents(tmp_path) == before


@pytest.mark.parametrize("case_id", ["C", "c1", "C*", "", "../kinematics", "."])
def test_a_mistyped_id_erases_nothing(tmp_path, case_id):
    with pytest.raises(OpihouseError, match="has no case"):
        erased(write(tmp_path, {"kinematics/C1.csv": "x"}), case_id)


def test_a_warehouse_that_is_open_for_writing_stops_it_before_any_change(built, writing_session, capsys):
    before = contents(built.root)
    with writing_session(built.warehouse):
        assert main(["erase", str(built.root), "secret_case", "--yes"]) == 1
    assert "Close the program" in capsys.readouterr().err
    assert contents(built.root) == before


def test_a_table_saved_while_the_user_decides_stops_it(tmp_path):
    plan = plan_erasure(Study(write(tmp_path, {})), "C1")
    before = contents(write(tmp_path, {"events.csv": "case_id,time_s,event\nC1,1,cut\n"}))
    with pytest.raises(OpihouseError, match="changed meanwhile"):
        erase(plan, print)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_other_rows_stay_byte_for_byte(tmp_path, encoding):
    head, tail = "Étude\r\nCase;Time (s);Event\r\nC10;1,50;  coupé\r\n", "C10;3;C1\r\nC01;4;x"
    own = 'C1;2;"two\r\nlines"\r\n c1 ;2,5;y\r\n'
    write(tmp_path, {"events.csv": (head + own + tail).encode(encoding)})
    (tmp_path / "study.yml").write_text("tables: {encoding: cp1252}" * (encoding == "cp1252"))
    (tmp_path / "events.csv").chmod(0o640)
    erased(tmp_path)
    assert (tmp_path / "events.csv").read_bytes() == (head + tail).encode(encoding)
    assert (tmp_path / "events.csv").stat().st_mode & 0o777 == 0o640


def workbook(root, *rows):
    book = openpyxl.Workbook()
    for row in (["case_id", "remark"], *rows):
        book.active.append(row)
    book.create_sheet("Lists").append(["shared", "=1+1"])
    book.save(write(root, {}) / "outcomes.xlsx")
    return root / "outcomes.xlsx"


def test_a_workbook_loses_the_row_and_its_texts(tmp_path):
    path = workbook(tmp_path, ["C1", "private"], ["C10", "shared"])
    erased(tmp_path)
    book = openpyxl.load_workbook(path)
    assert list(book.active.values) == [("case_id", "remark"), (None, None), ("C10", "shared")]
    assert list(book["Lists"].values) == [("shared", "=1+1")]
    with zipfile.ZipFile(path) as archive:
        assert not [name for name in archive.namelist() if b"private" in archive.read(name)]


def test_a_parquet_table_loses_the_row_and_its_levels(tmp_path):
    rows = pd.DataFrame({"case_id": ["C1", "C10"], "remark": pd.Categorical(["private", "fine"])})
    rows.to_parquet(write(tmp_path, {}) / "outcomes.parquet")
    erased(tmp_path)
    assert pd.read_parquet(tmp_path / "outcomes.parquet").to_numpy().tolist() == [["C10", "fine"]]
    assert not holding(tmp_path, b"private")


def test_a_row_that_may_be_the_cases_stops_it(tmp_path):
    before = contents(write(tmp_path, {"events.csv": "case_id,time_s,event\nC10,1,a\nC1,1,a\n,2,b\n"}))
    with pytest.raises(OpihouseError, match=r"events\.csv, line 4.*Fill in"):
        erased(tmp_path)
    assert contents(tmp_path) == before


def test_a_cell_shared_with_another_case_stops_it(tmp_path):
    book = openpyxl.load_workbook(path := workbook(tmp_path, ["C1", "both"], ["C10"]))
    book.active.merge_cells("B2:B3")
    book.save(path)
    with pytest.raises(OpihouseError, match=r"Delete them yourself \(line 2\)"):
        erased(tmp_path)


def test_only_the_cases_own_recordings_go_and_what_is_left_is_named(tmp_path):
    gone = {
        "kinematics/c1.CSV": "",
        "eeg/C1.vhdr": "DataFile=raw7.eeg\nMarkerFile=C10.vmrk",
        "eeg/raw7.eeg": "",
    }
    gone |= {"gaze/C1/gazedata.gz": "", f"results/.multimodal-{'0a' * 10}/fit.npz": ""}
    stay = {"kinematics/C10.csv": "", "kinematics/C1.2.csv": "", "eeg/C10.vmrk": "", "eeg/C1.vmrk": ""}
    stay |= {"eeg/C10.vhdr": "", "eeg/C2.vhdr": "MarkerFile=C1.vmrk", "reports/mine.html": "About C1."}
    stay |= {"study.yml": "accept: [C1]", "C10 notes.txt": "C10", "imported.json": "{}", "../far.tsv": ""}
    stay |= {"results/.my-drafts/plot.png": ""}
    (root := tmp_path / "study").mkdir()
    write(root, gone | stay)
    (root / "gaze" / "C1.tsv").symlink_to(tmp_path / "far.tsv")
    plan = erased(root)
    assert [name for name in gone | stay if (root / name).exists()] == list(stay)
    assert {line.split(": ")[0] for line in [*plan.left, *remaining_mentions(plan)]} == {
        *("eeg/C1.vmrk", "kinematics/C1.2.csv", "reports/mine.html", "study.yml", "imported.json"),
        str(tmp_path / "far.tsv"),
    }


def test_a_case_that_was_deleted_by_hand_is_still_erased_from_its_runs(tmp_path):
    study = Study(write(tmp_path, {}))
    with new_run(study, "skill") as (_, folder):
        write_model_run(
            folder, {}, {"inputs": [{"case_id": name, "text": f"of {name}"} for name in ("C1", "C2")]}
        )
    erased(tmp_path, "C2")
    [inputs] = tmp_path.glob("results/*/inputs.parquet")
    assert list(pd.read_parquet(inputs).text.dropna()) == ["of C1"]
    assert cases_in_runs(study) == {"C1"}


def test_rows_go_from_every_file_of_a_table(tmp_path):
    files = {
        "ratings.csv": "case_id,scale,domain,score\nC1,s,a,1\nC10,s,a,2\n",
        "ratings/ann.tsv": "Fall\tscale\tdomain\tscore\nC1\ts\tb\t1\nC10\ts\tb\t2\n",
        "imported/ratings.csv": "case_id,scale,domain,score\nC1,s,a,3\nC10,s,c,2\n",
        "cases/more.csv": "case_id,surgeon_id\nC1,S1\nC2,S1\n",
    }
    rest = {"study.yml": "tables: {files: {ratings/ann.tsv: {columns: {case_id: Fall}}}}"}
    plan = erased(write(tmp_path, files | rest | {"ratings/ann - Copy.tsv": files["ratings/ann.tsv"]}))
    for name, text in files.items():
        assert (tmp_path / name).read_text().splitlines() == text.splitlines()[::2]
    assert named(plan) == {"ratings/ann - Copy.tsv"}


def test_each_arms_file_goes(tmp_path):
    settings = "kinematics: {length_unit: mm, tracks: {left: {file: '{case_id}_L.csv', position: [x, y, z]}}}"
    erased(write(tmp_path, {"study.yml": settings, "kinematics/C1_L.csv": "", "kinematics/C10_L.csv": ""}))
    assert [path.name for path in tmp_path.glob("kinematics/*")] == ["C10_L.csv"]


def named(plan):
    return {line.split(": ")[0] for line in [*plan.left, *remaining_mentions(plan)] if "sentence" not in line}


def test_what_is_left_of_a_short_id_is_named(tmp_path):
    names = ["kinematics/007 (1).csv", "kinematics/007.csv.bak", "kinematics/old/007.csv", "eeg/7.edf"]
    left = dict.fromkeys([*names, "gaze/007_part2.tsv"], "") | {
        "cases_backup.csv": "case_id;surgeon_id\r\n007;S1\r\n",
        "study.yml": 'clock_offsets: {cases: {"007": {annotations_s: 1}}}',
    }
    others = {"kinematics/1007.csv": "", "kinematics/007-2.csv": "", "sizes.csv": "a,b\n1.007,0070\n"}
    others |= {"cases.csv": "case_id,surgeon_id\n007,S1\n007-2,S1\n1007,S1\n", ".git/007": ""}
    book = openpyxl.load_workbook(path := workbook(tmp_path, ["007", "x"], ["1007", "y"]))
    book["Lists"].append(["007", "more"])
    book.save(path)
    write(tmp_path, left | others)
    pd.DataFrame({"patient": pd.Categorical(["007"])}).to_parquet(tmp_path / "mine.parquet")
    for name, columns in {"text": "'007' as patient", "number": "7 as case_id", "size": "7 as mm"}.items():
        with duckdb.connect(tmp_path / f"{name}.duckdb") as connection:
            connection.execute(f"create table mine as select {columns}")
    also = {".git", "outcomes.xlsx", "mine.parquet", "text.duckdb", "number.duckdb"}
    assert named(erased(tmp_path, "007")) == {*left, *also}


def test_a_workbooks_own_numbering_is_not_taken_for_an_id(tmp_path):
    workbook(tmp_path, ["1", "x"], ["C10", "y"])
    assert named(erased(write(tmp_path, {"cases.csv": "case_id,surgeon_id\n1,S\nC10,S\n"}), "1")) == set()


@pytest.mark.parametrize(("other", "left"), [("008", {"events.csv"}), ("7", set())])
def test_rows_whose_id_lost_its_zeros_are_named_unless_they_are_another_cases(tmp_path, other, left):
    files = {"cases.csv": f"case_id,surgeon_id\n007,S1\n{other},S1\n"}
    files["events.csv"] = "case_id,time_s,event\n7,2,bleeding\n"
    assert named(erased(write(tmp_path, files), "007")) == left
    assert (tmp_path / "events.csv").read_text() == files["events.csv"]


@pytest.mark.parametrize("kept_link", ["file:///kept", None])
def test_a_workbook_loses_the_rows_comments_and_links(tmp_path, kept_link):
    book = openpyxl.load_workbook(path := workbook(tmp_path, ["C1", "a"], ["C10", "b"]))
    book.active["B2"].comment, book.active["B3"].comment = Comment("private", "me"), Comment("kept", "me")
    book.active["B2"].hyperlink, book.active["B3"].hyperlink = "file:///private", kept_link
    book.save(path)
    erased(tmp_path)
    kept = openpyxl.load_workbook(path).active["B3"]
    assert (kept.comment.text, kept.hyperlink and kept.hyperlink.target) == ("kept", kept_link)
    with zipfile.ZipFile(path) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    assert b"private" not in stored
    assert stored.count(b'ObjectType="Note"') == 1
    assert (b"<hyperlinks" in stored) == bool(kept_link)


def test_an_id_within_another_cases_id_is_not_a_mention(tmp_path):
    files = {"cases.csv": "case_id,surgeon_id\nP-1,S1\nP-1-2,S1\nold P-1,S1\n", "notes.txt": "P-1-2 P-1"}
    write(tmp_path, files | {"kinematics/P-1-2.csv": "", "P-1-2 notes.txt": "p-1-2,P-1-2"})
    issues = [("P-1-2", "P-1-2.csv is cut"), (None, "P-1-2 P-1-2"), ("P-1-3", "P-1-3 was since deleted")]
    with duckdb.connect(copy := tmp_path / "warehouse_edited_20240101_000000.duckdb") as connection:
        connection.execute("create table dim_cases as select 'P-1' as case_id, 'S1' as surgeon_id")
        connection.execute("create table dim_study as select 1 as format_version")
        connection.execute("create table fct_data_issues (case_id varchar, message varchar)")
        own = [("P-1", "is cut"), ("P-1-2", "P-1-2.csv repeats P-1.csv")]
        connection.executemany("insert into fct_data_issues values (?, ?)", [*issues, *own])
    plan = erased(tmp_path, "P-1")
    with duckdb.connect(copy) as connection:
        assert connection.sql("from fct_data_issues").fetchall() == issues
        connection.execute("delete from fct_data_issues where case_id = 'P-1-3'")
    assert list(remaining_mentions(plan)) == ["notes.txt: it names the case."]
