"""Publishing loses nothing that a user made, and keeps no more than it must."""

import os
import shutil
from pathlib import Path

import duckdb
import pytest

from opihouse.building import swapping
from opihouse.building.edits import delete_unedited_copies, set_aside_edits
from opihouse.privacy import private_bits
from opihouse.results import new_run
from opihouse.study import Study
from tests.studies import query, write_study


def publish(study, change="select 1"):
    """The end of a build whose new warehouse differs from the last by this statement."""
    draft = shutil.copy(study.warehouse, study.state / "draft.duckdb")
    with duckdb.connect(draft) as connection:
        connection.execute(change)
    notes = set_aside_edits(study, draft)
    swapping.swap_in(study, draft, study.warehouse)
    return notes


@pytest.mark.parametrize(
    "edit",
    [
        "create table mine as select 1",
        "create schema mine; create table mine.dim_cases as select 1",
        "create view mine as select 1",
        "create macro mine(x) as x + 1",
        "create or replace macro samples(case_id) as table select 1",
        "create sequence mine",
        "create type mine as enum ('a')",
        "create index mine on dim_cases (case_id)",
        "comment on column dim_cases.case_id is 'mine'",
        "alter table dim_cases add column mine int",
        "update dim_cases set surgeon_id = if(surgeon_id = 'S1', 'S2', 'S1')",
        "delete from fct_outcomes",
        "drop macro traces.seal",  # as in a warehouse of an earlier release
    ],
)
def test_any_edit_is_kept_even_without_the_state_folder(built, edit):
    built.warehouse_copy.unlink()
    with duckdb.connect(built.warehouse) as connection:
        connection.execute(edit)
    edited = built.warehouse.read_bytes()
    publish(built)
    delete_unedited_copies(built)
    assert [path.read_bytes() for path in built.edited_warehouses] == [edited]


def test_an_unedited_warehouse_is_not_kept_without_the_state_folder(built):
    built.warehouse_copy.unlink()
    assert publish(built) == built.edited_warehouses == []


@pytest.mark.parametrize("has_state", [True, False])
@pytest.mark.parametrize(
    "removal", ["delete from dim_cases where case_id = 'secret_case'", "alter table fct_outcomes drop remark"]
)
def test_an_idle_session_does_not_make_a_copy_of_what_was_removed(built, writing_session, removal, has_state):
    if not has_state:
        built.warehouse_copy.unlink()
    with writing_session(built.warehouse):
        [note] = publish(built, removal)
    assert "Open the warehouse again" in note
    assert built.edited_warehouses == []


@pytest.mark.parametrize("last_sql", ["", "create table mine as select 7 as n"])
def test_a_copy_kept_for_a_session_stays_only_if_the_session_writes(built, writing_session, last_sql):
    with writing_session(built.warehouse, last_sql):
        publish(built)
        delete_unedited_copies(built)
        assert len(built.edited_warehouses) == 1
    delete_unedited_copies(built)
    assert [query(path, "from mine").n.item() for path in built.edited_warehouses] == [7] * bool(last_sql)


@pytest.mark.parametrize(("refusals", "can_move"), [(3, False), (10**6, True), (10**6, False)])
def test_a_file_that_windows_holds_is_waited_for_moved_aside_or_left_whole(
    tmp_path, monkeypatch, refusals, can_move
):
    study, rename, tries = Study(tmp_path), os.replace, iter(range(refusals))
    study.state.mkdir()
    draft = study.state / "draft.duckdb"
    draft.write_text("new")
    study.warehouse.write_text("old")

    def as_windows(source, target):
        is_refused = Path(target).exists() or (Path(source) == study.warehouse and not can_move)
        if is_refused and next(tries, None) is not None:
            raise PermissionError(13, "Access is denied")
        rename(source, target)

    monkeypatch.setattr(os, "replace", as_windows)
    monkeypatch.setattr(swapping, "PATIENCE_S", 0.5)
    if can_move or refusals == 3:
        swapping.swap_in(study, draft, study.warehouse)
        assert (study.warehouse.read_text(), list(study.state.iterdir())) == ("new", [])
    else:
        with pytest.raises(PermissionError):
            swapping.swap_in(study, draft, study.warehouse)
        assert study.warehouse.read_text() == "old"


@pytest.mark.parametrize(
    ("name", "mode", "bits"),
    [
        ("cases.csv", 0o644, 0),
        ("cases.csv", 0o640, 0o007),
        ("cases.csv", 0o600, 0o077),
        ("kinematics", 0o750, 0o007),
        ("kinematics/a.csv", 0o600, 0o077),
        ("warehouse.duckdb", 0o600, 0o077),
        ("../vault", 0o700, 0o077),
        ("notes.txt", 0o600, 0),
    ],
)
def test_derived_files_are_as_private_as_the_most_private_input(tmp_path, name, mode, bits):
    study = Study(write_study(tmp_path / "study", {"a": {"time_s": [0.0]}}))
    (tmp_path / "vault").mkdir()
    for file in ("warehouse.duckdb", "notes.txt", "../vault/b.csv"):
        (study.root / file).touch()
    (study.root / "kinematics" / "b.csv").symlink_to(tmp_path / "vault" / "b.csv")
    for path in tmp_path.rglob("*"):
        path.chmod(0o755)
    (study.root / name).chmod(mode)
    assert private_bits(study) == bits
    with new_run(study, "skill") as (_, folder):
        (folder / "model.json").touch()
    assert not [path for path in (study.results, *study.results.rglob("*")) if path.stat().st_mode & bits]
