"""A refresh gives what a full rebuild gives, and recomputes only what changed."""

import os
import shutil
import sys

import duckdb
import numpy as np
import pandas as pd
import pytest

import opihouse
from opihouse.cli import main
from tests.studies import all_marts, hands, holding, query, steps, write_recording, write_study

pytestmark = pytest.mark.slow

TIME_S = np.arange(110 * 50) / 50
CASES = ["007", "kept", "edited", "swapped", "secret_case_to_delete", "broken"]


def case_rows(names):
    return [{"case_id": name, "surgeon_id": f"S{len(name) % 4}", "ward": "=A"} for name in names]


def stored(study):
    return {
        path.relative_to(study): path.stat().st_mtime_ns for path in study.glob(".opihouse/store/*/*.parquet")
    }


def rebuilt(study, folder):
    shutil.copytree(study, folder, ignore=shutil.ignore_patterns(".opihouse", "warehouse*"))
    opihouse.build(folder, quiet=True)
    return all_marts(folder)


@pytest.fixture
def study(tmp_path):
    """Built where it stands, since a copy's files would all count as changed."""
    root = write_study(
        tmp_path / "study",
        {name: hands(TIME_S, seed) for seed, name in enumerate(CASES)},
        cases=case_rows(CASES),
        annotations=steps(*[(name, "sew", 2, 108) for name in CASES]),
        events=[{"case_id": "kept", "time_s": 50, "event": "energy_use"}],
    )
    broken = root / "kinematics" / "broken.csv"
    broken.write_text(broken.read_text().replace("time_s", "frame"))
    (root / "models").mkdir()
    (root / "models" / "my_paths.sql").write_text(
        "select case_id, max(left_path_length_mm) from {{ ref('fct_kinematic_features') }} group by 1"
    )
    opihouse.build(root, quiet=True)
    return root


def assert_only_the_unreadable_case_is_lost(study):
    [issue] = query(study, "from fct_data_issues where severity = 'error'").itertuples()
    assert (issue.file, issue.line, issue.case_id) == ("kinematics/broken.csv", 1, "broken")
    assert "time_s" in issue.cause
    assert issue.remedy in issue.message
    assert set(query(study, "from fct_kinematic_features").case_id) == set(CASES) - {"broken"}


def test_changed_files_give_what_a_full_rebuild_gives(study, tmp_path, capsys):
    assert_only_the_unreadable_case_is_lost(study)
    opihouse.build(study)
    assert "Nothing has changed" in capsys.readouterr().out
    before, marts_before = stored(study), all_marts(study)
    reader = opihouse.connect(study)
    names = [*CASES[:4], "broken", "added"]
    write_study(
        study,
        {"added": hands(TIME_S, 10), "edited": hands(TIME_S[:-70], 11)},
        cases=case_rows(names),
        annotations=steps(*[(name, "sew", 3 if name == "007" else 2, 108) for name in names]),
    )
    (study / "kinematics" / "secret_case_to_delete.csv").unlink()
    swapped = study / "kinematics" / "swapped.csv"
    stat = swapped.stat()
    swapped.write_text(
        swapped.read_text().replace("left", "#").replace("right", "left").replace("#", "right")
    )
    os.utime(swapped, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert swapped.stat().st_size == stat.st_size

    (study / "kinematics" / "added.csv").chmod(0o600)

    opihouse.build(study)

    assert "Cases built: 5 of 6." in capsys.readouterr().out
    derived = [study / "warehouse.duckdb", study / ".opihouse", *study.glob(".opihouse/**/*")]
    assert not [path for path in derived if path.stat().st_mode & 0o077]
    assert all_marts(study) == rebuilt(study, tmp_path / "full") != marts_before
    assert len(stored(study).items() - before.items()) == 3 * 3  # samples and two grids of three cases
    assert reader.execute("select count(*) from dim_cases where case_id = 'added'").fetchall() == [(0,)]
    assert reader.execute("select count(*) from samples('edited')").fetchall() == [(len(TIME_S),)]
    assert "added" in set(query(study, "from my_paths").case_id)
    assert not holding(study, b"secret_case")


def test_changed_settings_give_what_a_full_rebuild_gives(study, tmp_path):
    before = query(study, "from fct_kinematic_features where profile = 'fine'")
    files = stored(study)
    (study / "study.yml").write_text("profiles:\n  fine: {dwell_speed_mm_s: 20}\n")
    opihouse.build(study, quiet=True)
    assert stored(study).items() <= files.items()
    after = query(study, "from fct_kinematic_features where profile = 'fine'")
    assert (after.left_dwell_fraction > before.left_dwell_fraction).all()
    assert all_marts(study) == rebuilt(study, tmp_path / "full")


def test_an_edit_is_published_a_removed_column_leaves_no_bytes_and_an_analysts_table_is_kept(built):
    study = built.root
    for loss_ml, column, name in ((100, ",patient", ",Zebedee Quux"), (250, "", "")):
        (study / "outcomes.csv").write_text(f"case_id,r,loss_ml{column}\nsecret_case,0,{loss_ml}{name}\n")
        opihouse.build(study, quiet=True)
        assert query(study, "select loss_ml from fct_outcomes").loss_ml.item() == loss_ml
        assert (study / ".opihouse" / "work.duckdb" in holding(study, b"Zebedee")) == bool(name)
        if loss_ml == 100:
            with duckdb.connect(study / "warehouse.duckdb") as shell:
                shell.execute("create table my_notes as select 'mine' as note")
    [kept] = study.glob("warehouse_edited_*.duckdb")
    assert query(kept, "from my_notes").note.item() == "mine"
    kept.unlink()
    assert not holding(study, b"Zebedee")


def test_a_broken_table_or_model_leaves_the_last_warehouse(built):
    study = built.root
    good, cases = study.joinpath("warehouse.duckdb").read_bytes(), (study / "cases.csv").read_text()
    (study / "cases.csv").write_text(cases.replace("case_id", "operation"))
    assert main(["sql", str(study), "select 1"]) == 0
    with pytest.raises(opihouse.OpihouseError, match=r"^cases\.csv.*case_id") as raised:
        opihouse.build(study, quiet=True)
    assert "Traceback" not in str(raised.value)

    (study / "cases.csv").write_text(cases + "late,S1\n")
    (study / "models").mkdir()
    (study / "models" / "wrong.sql").write_text("select nothing_here from {{ ref('dim_cases') }}")
    with pytest.raises(opihouse.OpihouseError, match="nothing_here"):
        opihouse.build(study, quiet=True)
    assert study.joinpath("warehouse.duckdb").read_bytes() == good


def test_a_moved_study_builds_and_keeps_what_an_open_session_writes_later(study):
    moved = study.rename(study.with_name('l\'hôpital "x" [2]=a #1'))
    write_study(moved, cases=case_rows([*CASES, "late"]))
    write_recording(moved, "late", hands(TIME_S, 12))
    with duckdb.connect(moved / "warehouse.duckdb") as shell:
        assert len(query(moved, "from dim_cases")) == 6
        opihouse.build(moved, quiet=True)
        shell.execute("create table my_notes as select 'mine' as note")
        assert len(query(moved, "from dim_cases")) == 7
    [kept] = moved.glob("warehouse_edited_*.duckdb")
    assert query(kept, "from my_notes").note.item() == "mine"
    pd.testing.assert_frame_equal(query(moved, "from samples('late')"), pd.DataFrame(hands(TIME_S, 12)))
    assert len(query(moved, "from speeds('kept', 'paper')")) == 109


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such name")
def test_a_path_that_duckdb_cannot_write_in_is_refused_in_words(tmp_path, capsys):
    (study := tmp_path / "why?" / "study").mkdir(parents=True)
    assert main(["build", str(study)]) == 1
    assert "Rename the folder" in capsys.readouterr().err


def test_a_study_from_a_newer_release_is_refused(tmp_path):
    (tmp_path / ".opihouse").mkdir()
    (tmp_path / ".opihouse" / "format").write_text("999")
    with pytest.raises(opihouse.OpihouseError, match="newer opihouse"):
        opihouse.build(tmp_path, quiet=True)
