from pathlib import Path

import polars as pl
import pytest

from opihouse import OpihouseError, demo
from opihouse.demo import create_demo
from opihouse.readers.settings_file import read_settings
from opihouse.study import Study


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo") / "new folder"
    create_demo(root)
    return root


def table(root, name):
    return pl.read_csv(root / f"{name}.csv", infer_schema_length=None)


@pytest.fixture(scope="module")
def anastomoses(root):
    return (
        table(root, "annotations")
        .filter(step="anastomosis")
        .join(table(root, "cases"), "case_id")
        .join(table(root, "surgeons"), "surgeon_id")
        .with_columns(minutes=(pl.col("stop_s") - pl.col("start_s")) / 60)
        .sort("performed_on")
    )


def test_the_cohort_is_the_papers(root, anastomoses):
    assert read_settings(Study(root)).synthetic
    assert anastomoses["surgeon_id"].n_unique() == 16
    for expertise, cases, busiest, minutes in [("proctor", 68, 18, 45.5), ("non-proctor", 30, 16, 67.8)]:
        group = anastomoses.filter(expertise=expertise)
        assert len(group) == cases
        assert group["surgeon_id"].value_counts()["count"].max() == busiest
        assert group["minutes"].mean() == pytest.approx(minutes, rel=0.1)
    assert len(table(root, "outcomes").filter(anastomotic_leak="yes")) == 5


def test_one_proctor_adapts_and_one_is_steady(anastomoses):
    for surgeon_id, late_to_early in [("S01", 0.74), ("S02", 1.0)]:
        minutes = anastomoses.filter(surgeon_id=surgeon_id)["minutes"]
        assert minutes.tail(5).mean() / minutes.head(5).mean() == pytest.approx(late_to_early, abs=0.1)


def test_annotations_and_events_lie_within_recordings(root):
    annotations, events = table(root, "annotations"), table(root, "events")
    assert (annotations["start_s"] < annotations["stop_s"]).all()
    assert annotations["start_s"].min() >= 0
    assert annotations["annotator_id"].drop_nulls().n_unique() == 3
    assert set(events["event"]) == {"camera_clutch", "energy_use", "hand_clutch"}
    for case_id in table(root, "cases")["case_id"]:
        end_s = pl.read_csv(root / "kinematics" / f"{case_id}.csv", columns=["time_s"])["time_s"].max()
        assert annotations.filter(case_id=case_id)["stop_s"].max() <= end_s
        assert (events.filter(case_id=case_id)["time_s"] <= end_s).all()


def test_an_existing_demo_keeps_its_edits(tmp_path):
    (tmp_path / "study.yml").write_text("synthetic: true\n")
    (tmp_path / "cases.csv").write_text("edited")
    create_demo(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cases.csv", "study.yml"]
    assert (tmp_path / "cases.csv").read_text() == "edited"


@pytest.mark.parametrize("name", ["cases.csv", "study.yml", "holiday.jpg"])
def test_a_users_folder_is_refused(tmp_path, name):
    (tmp_path / name).write_text("")
    for target in (tmp_path, tmp_path / name):
        with pytest.raises(OpihouseError, match="left alone"):
            create_demo(target)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("renames_allowed", range(4))
def test_an_interrupted_demo_has_no_cases_and_is_completed(tmp_path, monkeypatch, renames_allowed):
    names = ["cases.csv", "study.yml", "surgeons.csv"]
    monkeypatch.setattr(
        demo,
        "_simulate",
        lambda draft, seed: [(draft / name).write_text("synthetic: true") for name in names],
    )
    rename, allowance = Path.rename, iter(range(renames_allowed))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", lambda path, target: (next(allowance), rename(path, target)))
        with pytest.raises(StopIteration):
            create_demo(tmp_path)
    assert not (tmp_path / "cases.csv").exists()
    create_demo(tmp_path)
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == names
