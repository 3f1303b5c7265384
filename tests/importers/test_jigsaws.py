import shutil

import polars as pl
import pytest

from opihouse import OpihouseError
from opihouse.importers import import_source
from tests.importers.exports import anvil, rows, snapshot, write, write_jigsaws

TRIAL = "Needle_Passing_B001"


@pytest.fixture
def source(tmp_path):
    return write_jigsaws(tmp_path / "source")


def test_a_trial_becomes_study_files(source, study):
    import_source("jigsaws", source, study)
    trace = pl.read_csv(study / "kinematics" / f"{TRIAL}.csv")
    assert trace["time_s"][30] == 1
    for block, track in enumerate(["left", "right", "tool_right", "tool_left"], 1):
        parts = [f"{track}_{part}" for part in ("x_mm", "z_mm", "qw", "qx", "qz", "grip")]
        assert trace.select(parts).row(0) == pytest.approx(
            (1000 * block, 500, 0.5**0.5, 0, 0.5**0.5, block / 10)
        )
    assert rows(study, "annotations", "case_id", "step", "start_s", "stop_s")[:3] == [
        (TRIAL, "G1", 0.1, 1),
        (TRIAL, "G2", 1, 59 / 30),
        (TRIAL, "task", 0.1, 59 / 30),
    ]
    columns = "case_id", "surgeon_id", "procedure", "case_order", "global_rating"
    assert rows(study, "cases", *columns)[1] == ("Needle_Passing_C002", "C", "Needle_Passing", 2, 16)
    assert rows(study, "surgeons", "surgeon_id", "expertise") == [("B", "novice"), ("C", "novice")]
    assert (TRIAL, "flow_of_operation", 4) in rows(study, "ratings", "case_id", "domain", "score")


@pytest.mark.parametrize("kind", ["zip", "gztar", "xztar"])
def test_archives_give_what_the_folder_gives(source, study, tmp_path, kind):
    write_jigsaws(source, "Suturing")
    import_source("jigsaws", source, study)
    for task in ("Needle_Passing", "Suturing"):
        shutil.make_archive(tmp_path / "archives" / task, kind, source / task)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path / "archives")
    for index, packed in enumerate([tmp_path / "archives", nested]):
        import_source("jigsaws", packed, tmp_path / str(index))
        assert snapshot(tmp_path / str(index)) == snapshot(study)


@pytest.mark.parametrize(
    ("folder", "content", "reason"),
    [
        ("kinematics/AllGestures", "", "empty"),
        ("kinematics/AllGestures", "1 2 3\n4 5\n", "76 numbers"),
        ("transcriptions", "1 70 G1\n71 99 G2\n", "kinematics have 1 to 60"),
        ("transcriptions", "1 20 G1\noops\n", "Line 2"),
    ],
)
def test_a_bad_trial_costs_only_itself(source, study, folder, content, reason):
    write(source / "Needle_Passing" / folder / f"{TRIAL}.txt", content)
    report = import_source("jigsaws", source, study)
    assert reason in str(report)
    assert not any(TRIAL in name or TRIAL.encode() in data for name, data in snapshot(study).items())
    assert report.added["cases"] == 1


def test_trials_without_a_meta_row_or_kinematics_are_listed(source, study):
    write(source / "Needle_Passing/kinematics/AllGestures/Needle_Passing_H002.txt", "")
    (source / f"Needle_Passing/kinematics/AllGestures/{TRIAL}.txt").unlink()
    assert list(import_source("jigsaws", source, study).skipped) == [TRIAL, "Needle_Passing_H002"]


def test_another_person_with_the_same_id_is_not_pooled(source, study):
    write(study / "surgeons.csv", "surgeon_id,expertise\nB,proctor\n")
    with pytest.raises(OpihouseError, match="already has surgeon_id B"):
        import_source("jigsaws", source, study)
    assert list(snapshot(study)) == ["surgeons.csv"]


def test_settings_for_another_robot_are_refused(source, study):
    write(study / "study.yml", "clock_offsets: {annotations_s: 12}")
    with pytest.raises(OpihouseError, match="study of its own"):
        import_source("jigsaws", source, study)


@pytest.mark.parametrize("closed", [None, "in", "in/source", "in/source.zip", "in/source/*/meta_file*"])
def test_new_files_are_as_private_as_the_source(tmp_path, study, closed):
    source = write_jigsaws(tmp_path / "in/source")
    archive = shutil.make_archive(source, "zip", source)
    for path in tmp_path.glob(closed) if closed else ():
        path.chmod(0o700)
    write(study / "surgeons.csv", "surgeon_id\nZ\n")
    own_mode = (study / "surgeons.csv").stat().st_mode
    import_source("anvil", write(tmp_path / "a.anvil", anvil()), study)
    import_source("jigsaws", archive if closed == "in/source.zip" else source, study)
    for name in ("imported/cases.csv", "imported/ratings.csv", f"kinematics/{TRIAL}.csv"):
        assert (study / name).stat().st_mode == own_mode & ~(0o077 if closed else 0)
    assert (study / "surgeons.csv").stat().st_mode == own_mode
