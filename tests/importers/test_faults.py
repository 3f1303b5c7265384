import errno
import io
import os
import subprocess
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from opihouse import OpihouseError
from opihouse.cli import main
from opihouse.importers import import_source
from opihouse.importers.framework import source_files
from tests.importers.exports import anvil, rows, snapshot, write, write_jigsaws

OWN_CASES = "case_id;surgeon_id;note\nP1;S1;mine\n"
# Two recordings, their fingerprints and four tables.
FILES_WRITTEN = 7


@pytest.fixture
def source(tmp_path, study):
    write(study / "cases.csv", OWN_CASES)
    return write_jigsaws(tmp_path / "source")


@pytest.fixture
def undisturbed(source, tmp_path):
    write(tmp_path / "undisturbed/cases.csv", OWN_CASES)
    import_source("jigsaws", source, tmp_path / "undisturbed")
    return snapshot(tmp_path / "undisturbed")


def failing_after(calls, function):
    allowance = iter(range(calls))

    def fail(*arguments):
        if next(allowance, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        return function(*arguments)

    return fail


@pytest.mark.parametrize("moved", range(FILES_WRITTEN))
def test_an_import_stopped_between_any_two_files_is_completed(source, study, undisturbed, monkeypatch, moved):
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", failing_after(moved, Path.replace))
        with pytest.raises(OpihouseError):
            import_source("jigsaws", source, study)
    assert ("P1", "mine") in rows(study, "cases", "case_id", "note")
    import_source("jigsaws", source, study)
    assert snapshot(study) == undisturbed


def test_a_full_disk_changes_nothing(source, study, monkeypatch):
    before = snapshot(study)
    monkeypatch.setattr(os, "fsync", failing_after(FILES_WRITTEN - 1, os.fsync))
    with pytest.raises(OpihouseError, match="No space left"):
        import_source("jigsaws", source, study)
    assert snapshot(study) == before


def test_a_killed_import_leaves_no_lock_or_litter(source, study, undisturbed):
    script = (
        "import os, pathlib, sys; from opihouse.importers import import_source;"
        "pathlib.Path.replace = lambda *_: os._exit(9); import_source('jigsaws', *sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", script, source, study]).returncode == 9
    import_source("jigsaws", source, study)
    assert snapshot(study) == undisturbed
    assert not (study / ".opihouse" / "import").exists()


def test_imports_at_once_all_arrive(tmp_path, study):
    files = [write(tmp_path / f"{index}.anvil", anvil(coder=f"a{index % 3}")) for index in range(6)]
    with ThreadPoolExecutor(len(files)) as pool:
        list(pool.map(lambda file: import_source("anvil", file, study), files))
    assert rows(study, "annotations", "annotator_id") == [(f"a{index // 2}",) for index in range(6)]


def test_names_and_links_in_an_archive_are_never_followed(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
        archive.addfile(link)
        for index, name in enumerate(["../../../../up.anvil", f"{tmp_path}/absolute.anvil", "link/in.anvil"]):
            content, entry = anvil(coder=index).encode(), tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    assert import_source("anvil", tmp_path / "a.tar", tmp_path / "study").added["annotations"] == 6
    assert not list(tmp_path.rglob("*.anvil"))


@pytest.mark.parametrize("mode", ["w", "w:gz", "w:bz2", "w:xz"])
@pytest.mark.parametrize("position", [0, 1])
def test_a_tar_header_is_bounded_but_a_member_is_not(tmp_path, study, mode, position):
    def packed(comment):
        with tarfile.open(tmp_path / "a.tar", mode) as archive:
            for index in range(2):
                content, entry = anvil(coder=index).encode().ljust(2**21), tarfile.TarInfo(f"{index}.anvil")
                entry.size, entry.pax_headers = len(content), {"comment": comment * (index == position)}
                archive.addfile(entry, io.BytesIO(content))
        return tmp_path / "a.tar"

    assert import_source("anvil", packed("short"), study).added["annotations"] == 4
    with pytest.raises(OpihouseError, match="oversized header"):
        import_source("anvil", packed("x" * source_files.MAX_TAR_HEADER_BYTES), study)


def test_only_wanted_files_are_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("video/a.avi", "__MACOSX/._a.anvil", "a.anvil"):
            archive.writestr(name, name)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    source_files.find_files(
        tmp_path / "a.zip", lambda name: name.suffix == ".anvil", scratch, tmp_path / "study"
    )
    assert [path.read_text() for path in scratch.iterdir()] == ["a.anvil"]


def zipped(name, content):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped("a.anvil", bytes(2**21)), "expands to more than"),
        (zipped("b.zip", zipped("a.anvil", bytes(2**21))), "expands to more than"),
        (zipped("b.zip", zipped("c.zip", zipped("d.zip", zipped("a.anvil", "")))), "nested"),
        (zipped("a.anvil", anvil())[:-30], "damaged"),
    ],
    ids=["huge", "huge inside", "deep", "cut"],
)
def test_unbounded_and_damaged_archives_are_refused(tmp_path, study, monkeypatch, content, cause):
    monkeypatch.setattr(source_files, "ALWAYS_ALLOWED_BYTES", 2**20)
    with pytest.raises(OpihouseError, match=cause):
        import_source("anvil", write(tmp_path / "a.zip", content), study)
    assert not snapshot(study)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("jigsaw a.anvil study", "Choose from"),
        ("anvil absent study", "no file or folder"),
        ("anvil . a.anvil", "not a study folder"),
        ("jigsaws a.anvil study", "each task's meta file"),
        ("elan . study", "nothing to import"),
        ("boris a.anvil study", "Aggregated events"),
        ("anvil a.anvil a.anvil/study", "Not a directory"),
        ("jigsaws . study --case P1", "--case does not apply"),
    ],
)
def test_ordinary_mistakes_get_a_message(tmp_path, monkeypatch, capsys, arguments, cause):
    write(tmp_path / "a.anvil", anvil())
    monkeypatch.chdir(tmp_path)
    assert main(["import", *arguments.split()]) == 1
    assert cause in capsys.readouterr().err
