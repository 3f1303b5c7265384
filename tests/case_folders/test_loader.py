"""The loader, on a folder that is only a declaration and a read function."""

import errno
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from opihouse.building.loading import loader as loading
from opihouse.building.store import Store
from opihouse.case_folders import CaseFolder
from opihouse.errors import BadFileError
from opihouse.readers.prepared import Prepared
from opihouse.settings import Settings
from tests.readers.helpers import write

NOTES = CaseFolder("notes", (".txt",), read="opihouse.readers.notes:read_note", stored_suffixes=(".copy",))
FAILURES = {
    "refused": BadFileError("notes/a.txt", "It is no note.", "Write one."),
    "memory": MemoryError(),
    "cannot be opened": PermissionError(errno.EACCES, "Permission denied"),
    "OverflowError": OverflowError("big"),
    "PanicException": pl.exceptions.PanicException("in Rust"),
}


@pytest.fixture
def reads(monkeypatch):
    """The stems of the files that were read. The jobs run in this process."""
    stems = []

    def read_note(study, paths, *options):
        stems.append(paths[0].stem)
        text = paths[0].read_text()
        if text in FAILURES:
            raise FAILURES[text]
        if text == "growing":
            paths[0].write_text("grown by now")

        def save(stem):
            if text == "full disk":
                raise OSError(errno.ENOSPC, "No space left on device")
            Path(f"{stem}.copy").write_text(text)

        return Prepared({"length": len(text), "options": list(options)}, [], "a note", save)

    monkeypatch.setattr(loading, "resolve_name", lambda _: read_note)
    monkeypatch.setattr(loading, "run_jobs", lambda work, jobs, **_: map(work, jobs))
    return stems


def load(study, options=None, folder=NOTES, is_check=False, variants=None):
    loader = loading.Loader(study, Settings(), {"a", "b"}, is_check)
    return loader.load(
        folder, loader.find(folder), lambda case_id: (options or {}).get(case_id, ()), variants
    )


@pytest.fixture
def study(tmp_path):
    return write(tmp_path, {"notes/a.txt": "one", "notes/b.txt": "three"})


def test_a_case_is_read_again_only_when_its_file_or_its_options_change(study, reads):
    first = load(study)
    assert (study.store / f"{first['b']['store_name']}.copy").read_text() == "three"
    assert (load(study), reads) == (first, ["a", "b"])
    write(study.root, {"notes/a.txt": "four"})
    assert (load(study)["a"]["length"], reads[2:]) == (4, ["a"])
    assert (load(study, {"b": (2,)})["b"]["options"], reads[3:]) == ([2], ["b"])


def test_a_lost_file_another_library_and_a_renewed_store_have_it_read_again(study, reads):
    (study.store / f"{load(study)['a']['store_name']}.copy").unlink()
    load(study)
    assert reads[2:] == ["a"]
    load(study, folder=replace(NOTES, libraries=("pytest",)))
    assert reads[3:] == ["a", "b"]
    Store(study).renew()
    load(study)
    assert reads[5:] == ["a", "b"]


def test_a_variant_and_the_plain_result_outlast_a_sweep_together(study, reads):
    for _ in range(3):
        load(study)
        rows = load(study, variants={"a": "short", "b": "long"})
        Store(study).sweep(row["store_name"] for row in rows.values())
    assert (rows["a"]["options"], len(reads)) == (["short"], 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("refused", "no note"), ("growing", "changed while"), *((text, text) for text in list(FAILURES)[1:])],
)
def test_whatever_a_file_holds_it_costs_only_its_case(study, reads, text, cause):
    write(study.root, {"notes/a.txt": text})
    rows = load(study)
    [issue] = rows["a"]["issues"]
    assert (issue["severity"], issue["case_id"], cause in issue["cause"]) == ("error", "a", True)
    assert "store_name" not in rows["a"]
    assert {path.stem for path in study.store.glob("*/*")} == {Path(rows["b"]["store_name"]).name}


def test_a_store_that_cannot_be_written_stops_the_build(study, reads):
    write(study.root, {"notes/a.txt": "full disk"})
    with pytest.raises(OSError, match="No space"):
        load(study)


def test_a_check_stores_nothing(study, reads):
    assert load(study, is_check=True)["a"]["description"] == "a note"
    assert not study.state.exists()
