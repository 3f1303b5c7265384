"""A build returns at once only when running it would change nothing."""

import os
import shutil

import pytest

from opihouse.building import freshness
from opihouse.cli import main


def is_fresh(study):
    return freshness.is_up_to_date(study, freshness.input_fingerprint(study))


def note(study):
    freshness.note_up_to_date(study, freshness.input_fingerprint(study))


def write(path, text="select 1"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def edit_in_disguise(root):
    """The same size and modification time."""
    path = root / "cases.csv"
    status = path.stat()
    path.write_text(path.read_text().replace("S1", "S9"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "a disguised edit": edit_in_disguise,
    "new settings": lambda root: write(root / "study.yml", "synthetic: true"),
    "a removed table": lambda root: (root / "outcomes.csv").unlink(),
    "a renamed recording": lambda root: (root / "kinematics/secret_case.csv").rename(
        root / "kinematics/a.csv"
    ),
    "a new folder": lambda root: (root / "eeg").mkdir(),
    "a new run": lambda root: write(root / "results/skill-1/runs.parquet"),
    "an own model": lambda root: write(root / "models/mine.sql"),
    "a closed folder": lambda root: (root / "kinematics").chmod(0o700),
    "the target of a link": lambda root: write(root.parent / "elsewhere/b.csv", "2"),
    "a deleted warehouse": lambda root: (root / "warehouse.duckdb").unlink(),
    "a written warehouse": lambda root: write(root / "warehouse.duckdb"),
    "a writer's log": lambda root: write(root / "warehouse.duckdb.wal"),
    "a deleted store file": lambda root: next(root.glob(".opihouse/store/*/*")).unlink(),
    "a partial dbt run": lambda root: (root / ".opihouse/work_is_published").unlink(),
}


@pytest.mark.parametrize("change", CHANGES)
def test_every_change_is_noticed(built, change):
    write(built.root.parent / "elsewhere/b.csv", "1")
    (built.root / "gaze").symlink_to(built.root.parent / "elsewhere")
    (built.root / "kinematics/loop").symlink_to(built.root)
    note(built)
    assert is_fresh(built)
    CHANGES[change](built.root)
    assert not is_fresh(built)


@pytest.mark.parametrize("name", ["models/marts/core/dim_cases.sql", "macros/new.sql", "dbt_project.yml"])
def test_a_changed_project_is_noticed(built, tmp_path, monkeypatch, name):
    monkeypatch.setattr(freshness, "PROJECT", tmp_path / "project")
    note(built)
    write(tmp_path / "project" / name)
    assert not is_fresh(built)


def test_a_file_saved_during_a_build_is_noticed(built):
    inputs = freshness.input_fingerprint(built)
    edit_in_disguise(built.root)
    freshness.note_up_to_date(built, inputs)
    assert not is_fresh(built)


def test_a_build_that_could_not_clean_up_is_run_again(built):
    built.published_marker.unlink()
    note(built)
    assert not is_fresh(built)


def test_a_moved_study_is_built_again(built, tmp_path):
    note(built)
    assert not is_fresh(type(built)(shutil.move(built.root, tmp_path / "moved")))


@pytest.mark.parametrize(
    ("name", "code", "is_contained"),
    [
        ("a.sql", "select source_file from {{ ref('fct_recordings') }}", True),
        ("a.sql", "select source from {{ ref('fct_segments') }}", True),
        ("a.sql", "from READ_CSV('/data/rota.csv')", False),
        ("a.sql", "select * from '/data/rota.csv'", False),
        ("a.sql", "from {{ source('hospital', 'rota') }}", False),
        ("a.sql", "from {{ ref('dim_cases') }} where performed_on > current_date - 30", False),
        ("a.sql", "from {{ ref('dim_cases') }}, '/data/rota.csv'", False),
        ("a.sql", "{% set rota = '/data/rota.parquet' %} from {{ sql_text(rota) }}", False),
        ("a.sql", "select get_current_timestamp() as built_at", False),
        (
            "../tests/a.sql",
            "from {{ ref('dim_cases') }} anti join '/data/consents.csv' using (case_id)",
            False,
        ),
        ("a.py", "def model(dbt, session): ...", False),
    ],
)
def test_a_model_that_reads_more_than_the_study_is_always_run(built, name, code, is_contained):
    write(built.root / "models" / name, code)
    note(built)
    assert is_fresh(built) == is_contained


def test_a_build_with_nothing_to_do_still_says_what_the_warehouse_holds(built, capsys):
    note(built)
    write(built.root / "reports/S1.html")
    assert main(["build", str(built.root)]) == 0
    assert "Nothing has changed since the last build.\nCases built: 2 of 2." in capsys.readouterr().out
