"""Imports beside the user's own files, and beside earlier imports."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from opihouse.erasing import erase, plan_erasure
from opihouse.errors import OpihouseError
from opihouse.importers import import_source
from opihouse.readers.settings_file import read_settings
from opihouse.readers.study_tables import read_study_tables
from opihouse.study import Study
from tests.importers.exports import BORIS_HEADER, anvil, rows, snapshot, write, write_jigsaws

STEP = ("case_id", "step", "start_s", "stop_s", "annotator_id")
IMPORTED = [("007", "closure", 30, 45, "a1"), ("007", "tunnel", 1.234, 20.5, "a1")]
TRIAL = "Needle_Passing_B001"
LOG = f"kinematics/{TRIAL}.csv"


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "a.anvil", anvil())


@pytest.fixture
def jigsaws(tmp_path):
    return write_jigsaws(tmp_path / "jigsaws")


def issues(root):
    return read_study_tables(Study(root), read_settings(Study(root))).issues


def boris(*lines):
    """Each line is "case annotator behavior start stop"."""
    return BORIS_HEADER + "".join(
        f"{case}\t{who}\t\t{what}\t{'POINT' if start == stop else 'STATE'}\t{start}\t{stop}\n"
        for case, who, what, start, stop in map(str.split, lines)
    )


def test_the_users_files_and_formats_are_left_alone(source, jigsaws, study):
    settings = "decimal: comma, time_unit: ms, columns: {annotations: {step: Phase}}"
    write(study / "study.yml", f"tables: {{{settings}}}")
    write(study / "annotations.csv", "Case;Phase;Start;End\r\nP1;cut;2500,5;7000")
    write(study / LOG, "mine")
    own = {"case_id": ["P1", TRIAL], "surgeon_id": ["S1", None], "platform": ["X", "Si"], "bmi": [9.0, 21.5]}
    pl.DataFrame(own).to_pandas().to_excel(study / "cases.xlsx", index=False)
    before = snapshot(study)
    import_source("anvil", source, study)
    assert list(import_source("jigsaws", jigsaws, study).skipped) == [LOG]
    assert before.items() <= snapshot(study).items()
    steps = rows(study, "annotations", *STEP)
    assert steps[:2] + steps[-1:] == [*IMPORTED, ("P1", "cut", 2.5005, 7, None)]
    assert rows(study, "cases", "case_id", "surgeon_id", "platform", "bmi", "global_rating")[1:3] == [
        (TRIAL, "B", "Si", 21.5, 16),
        ("Needle_Passing_C002", "C", "da Vinci", None, 16),
    ]


def test_a_namesake_is_found_in_any_of_the_users_files(jigsaws, study):
    write(study / "surgeons.csv", "surgeon_id,dominant_hand\nB,left\n")
    write(study / "surgeons/grades.csv", "surgeon_id,expertise\nB,attending\n")
    with pytest.raises(OpihouseError, match="already has surgeon_id B"):
        import_source("jigsaws", jigsaws, study)


def test_two_sources_add_up_and_neither_doubles(tmp_path, jigsaws, study):
    import_source("jigsaws", jigsaws, study)
    import_source("jigsaws", write_jigsaws(tmp_path / "other", "Suturing"), study)
    counts = [len(rows(study, table, "source_line")) for table in ("surgeons", "cases", "ratings")]
    assert counts == [2, 4, 24]
    before = snapshot(study)
    for again in (jigsaws, shutil.make_archive(tmp_path / "renamed", "zip", jigsaws)):
        report = import_source("jigsaws", again, study)
        assert (report.added, report.replaced, report.skipped) == ({}, {}, {})
        assert snapshot(study) == before


@pytest.mark.parametrize(
    ("name", "lines", "kept"),
    [
        ("a.tsv", ["P1 a1 tie 1 6"], []),
        ("a.tsv", ["P1 a2 cut 2 6"], ["P1 a1 cut", "P1 a1 sew", "P2 a1 cut"]),
        ("a.tsv", ["P3 a1 cut 1 5"], ["P1 a1 cut", "P1 a1 sew", "P2 a1 cut"]),
        ("a (1).tsv", ["P1 a1 cut 2 6"], ["P2 a1 cut"]),
        ("errors.tsv", ["P1 a1 slip 2 6"], ["P1 a1 cut", "P1 a1 sew", "P2 a1 cut"]),
        ("other/a.tsv", ["P1 a2 cut 2 6"], ["P1 a1 cut", "P1 a1 sew", "P2 a1 cut"]),
    ],
    ids=["corrected", "saved over", "name reused", "saved anew", "other steps", "other annotator"],
)
def test_a_corrected_export_replaces_what_it_gave(tmp_path, study, name, lines, kept):
    first = boris("P1 a1 cut 1 5", "P1 a1 sew 5 9", "P1 a1 bleed 3 3", "P2 a1 cut 1 5")
    import_source("boris", write(tmp_path / "a.tsv", first), study)
    report = import_source("boris", write(tmp_path / name, boris(*lines)), study, replace="(1)" in name)
    found = [" ".join(row) for row in rows(study, "annotations", "case_id", "annotator_id", "step")]
    assert found == sorted([*kept, *(line.rsplit(" ", 2)[0] for line in lines)])
    assert len(rows(study, "events", "event")) == ("P1 a1 sew" in kept)
    assert report.replaced["annotations"] == 3 - len(kept)
    assert ("case_id 'P1', annotator_id 'a1': 'cut', 'sew'" in str(report)) == ("P1 a1 sew" not in kept)
    before = snapshot(study)
    import_source("boris", tmp_path / name, study)
    assert snapshot(study) == before


@pytest.mark.parametrize("coder", ["", "a1"])
def test_another_file_replaces_nothing_unasked(tmp_path, study, coder):
    import_source("anvil", write(tmp_path / "ann/007.anvil", anvil(coder=coder)), study)
    assert not import_source("anvil", write(tmp_path / "moved.anvil", anvil(coder=coder)), study).skipped
    before = snapshot(study)
    other = write(tmp_path / "bob/007.anvil", anvil([("tunnel", 2, 21)], coder=coder))
    assert "add --replace" in str(import_source("anvil", other, study))
    assert snapshot(study) == before
    import_source("anvil", other, study, annotator_id="bob")
    assert rows(study, "annotations", "start_s") == [(1.234,), (2,), (30,)]


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("a.anvil", {"case_id": "P9"}),
        ("a.anvil", {"annotator_id": "a9"}),
        ("b.anvil", {"annotator_id": "a9"}),
    ],
)
def test_ids_that_are_given_later_move_the_steps_and_last(tmp_path, study, name, ids):
    import_source("anvil", write(tmp_path / "a.anvil", anvil(coder="")), study)
    import_source("anvil", write(tmp_path / name, anvil(coder="")), study, **ids)
    assert import_source("anvil", tmp_path / "a.anvil", study).skipped
    assert rows(study, "annotations", *ids) == [tuple(ids.values())] * 2


def test_a_skipped_file_adds_no_case(source, study):
    import_source("anvil", source, study, case_id="P9")
    assert import_source("anvil", source, study).skipped
    assert rows(study, "cases", "case_id") == [("P9",)]


def test_an_export_takes_no_ratings_from_a_data_set(tmp_path, jigsaws, study):
    import_source("jigsaws", jigsaws, study)
    export = write(tmp_path / "a.anvil", anvil([("G1", 0.2, 0.9)], video=f"{TRIAL}.avi", coder=""))
    import_source("anvil", export, study, replace=True)
    assert (len(rows(study, "annotations", "step")), len(rows(study, "ratings", "score"))) == (4, 12)


def test_a_copy_in_another_spelling_doubles_nothing(tmp_path, study):
    for name, coder, stop_s in [("a", "Ann", 5), ("b", "ann", 6)]:
        write(tmp_path / f"in/{name}.anvil", anvil([("cut", 1, stop_s)], coder=coder))
    assert list(import_source("anvil", tmp_path / "in", study).skipped) == ["in/b.anvil"]


def test_a_second_annotators_events_are_not_added(tmp_path, study):
    import_source("boris", write(tmp_path / "a.tsv", boris("P1 a1 bleed 3 3")), study)
    report = import_source("boris", write(tmp_path / "b.tsv", boris("P1 a2 bleed 4 4")), study)
    assert (rows(study, "events", "time_s"), len(report.skipped)) == ([(3,)], 1)


def test_an_export_that_is_skipped_keeps_its_earlier_rows(tmp_path, study):
    for coder in ("a1", "a2"):
        write(tmp_path / f"in/{coder}.anvil", anvil(coder=coder))
    import_source("anvil", tmp_path / "in", study)
    write(tmp_path / "in/a2.anvil", anvil()[:-20])
    assert import_source("anvil", tmp_path / "in", study).skipped
    assert len(rows(study, "annotations", *STEP)) == 4


def test_a_corrected_recording_replaces_only_an_unedited_one(jigsaws, study):
    import_source("jigsaws", jigsaws, study)
    write(study / LOG, "edited")
    for path in jigsaws.glob("*/kinematics/*/*"):
        write(path, path.read_text().replace("0.5", "0.25"))
    report = import_source("jigsaws", jigsaws, study)
    assert (report.replaced, list(report.skipped)) == ({"kinematics": 1}, [LOG])
    assert "kinematics/Needle_Passing_C002.csv" in str(report)
    assert (study / LOG).read_text() == "edited"
    assert pl.read_csv(study / "kinematics/Needle_Passing_C002.csv")["left_z_mm"][0] == 250


def test_corrections_and_dropped_rows_outlast_another_import(jigsaws, study):
    import_source("jigsaws", jigsaws, study)
    write(study / "surgeons.csv", "surgeon_id,expertise\nB,expert\n")
    write(study / "annotations.csv", f"case_id,step,start_s,stop_s\n{TRIAL},G1,0.2,0.9\n")
    dropped = f"{{case_id: {TRIAL}, step: G2}}, {{case_id: Needle_Passing_C002}}"
    write(study / "study.yml", f"tables: {{drop_imported: [{dropped}]}}")
    assert "What it says wins" in str(import_source("jigsaws", jigsaws, study))
    assert rows(study, "surgeons", "expertise") == [("expert",), ("novice",)]
    assert rows(study, "annotations", "step", "start_s") == [("G1", 0.2), ("task", 0.1)]
    assert rows(study, "cases", "case_id") == [(TRIAL,)]
    assert issues(study) == []


def test_an_erased_case_comes_back_only_when_asked_for(jigsaws, study):
    import_source("jigsaws", jigsaws, study)
    erase(plan_erasure(Study(study), TRIAL), lambda _: None)
    assert import_source("jigsaws", jigsaws, study).removed_since
    assert not any(TRIAL in name or TRIAL.encode() in data for name, data in snapshot(study).items())
    import_source("jigsaws", jigsaws, study, restore=True)
    assert not import_source("jigsaws", jigsaws, study).removed_since
    assert (study / LOG).exists()
    assert len(rows(study, "ratings", "score")) == 12


def test_an_erased_case_does_not_come_back_under_its_videos_name(tmp_path, study):
    write(study / "cases.csv", "case_id,surgeon_id\nP1,S1\nP2,S1\n")
    export = write(tmp_path / "P1.anvil", anvil(video="capture.mp4"))
    import_source("anvil", export, study)
    erase(plan_erasure(Study(study), "P1"), lambda _: None)
    before = snapshot(study)
    assert import_source("anvil", export, study).removed_since == 3
    assert snapshot(study) == before


@pytest.fixture
def earlier(study):
    """As releases wrote it that imported into the user's tables, from the sources of `import_all`."""
    return shutil.copytree(Path(__file__).parent / "earlier_study", study)


@pytest.fixture
def import_all(tmp_path, source, jigsaws, study):
    sources = {"jigsaws": jigsaws, "anvil": source}
    sources["boris"] = write(tmp_path / "b.tsv", boris("P1 a1 cut 1 5", "P1 a1 bleed 3 3"))
    return lambda **options: [import_source(name, path, study, **options) for name, path in sources.items()]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("annotations.csv", "20.5", "25"),
        ("annotations.csv", "tunnel", "channel"),
        ("annotations.csv", "a1", "a2"),
        ("annotations.csv", "007,closure,30,45,a1\n", ""),
        ("events.csv", "P1,3.0,bleed\n", ""),
        ("surgeons.csv", "B,novice\nC,novice", "B,expert\nC,"),
        ("cases.csv", "007,,,,,\n", ""),
        (LOG, "1000.0", "999.0"),
    ],
)
def test_what_was_edited_after_an_earlier_releases_import_stays(earlier, import_all, name, old, new):
    text = (earlier / name).read_text()
    assert old in text
    write(earlier / name, text.replace(old, new))
    (earlier / "kinematics/Needle_Passing_C002.csv").unlink()
    before = snapshot(earlier)
    assert not any(report.added or report.skipped for report in import_all())
    assert snapshot(earlier) == before


def test_an_earlier_releases_study_takes_new_and_restored_rows(tmp_path, earlier, source, import_all):
    whole = rows(earlier, "annotations", *STEP)
    path = earlier / "annotations.csv"
    write(path, path.read_text().replace("007,closure,30,45,a1\n", ""))
    import_all(restore=True)
    import_all()
    assert rows(earlier, "annotations", *STEP) == whole
    report = import_source("anvil", write(source, anvil([("tunnel", 2, 21), ("closure", 31, 45)])), earlier)
    assert "step 'tunnel'" in str(report)
    assert rows(earlier, "annotations", "case_id", "start_s")[:2] == [("007", 1.234), ("007", 31)]
    import_source("jigsaws", write_jigsaws(tmp_path / "other", "Suturing"), earlier)
    assert (len(rows(earlier, "cases", "case_id")), len(rows(earlier, "surgeons", "expertise"))) == (6, 2)


def test_a_case_deleted_from_an_earlier_releases_study_gains_no_rows(earlier, source):
    for path in (earlier / "cases.csv", earlier / "annotations.csv"):
        write(path, "".join(line for line in path.read_text().splitlines(True) if line[:3] != "007"))
    before = snapshot(earlier)
    assert import_source("anvil", write(source, anvil(coder="a2")), earlier).removed_since == 3
    assert snapshot(earlier) == before
