"""What the store keeps, and the code by which it names its files."""

import ast
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from opihouse.building.loading.loader import SHARED_CODE
from opihouse.building.store import Store
from opihouse.building.versions import code_version
from opihouse.case_folders import RECORDING_FOLDERS
from opihouse.study import Study


def test_a_replaced_file_stays_for_one_more_build_and_a_removed_cases_goes_at_once(tmp_path):
    store = Store(Study(tmp_path))
    old, new, removed = (
        store.path("kind", *inputs).with_suffix(".parquet") for inputs in (("a", 1), ("a", 2), ("b", 1))
    )

    def left_after(*used):
        for path in used:
            path.touch()
        store.sweep(map(store.name, used))
        return set(old.parent.iterdir())

    old.parent.mkdir(parents=True)
    Path(f"{old}.1234.draft").touch()
    assert left_after(old, removed) == {old, removed}
    assert left_after(new) == {old, new}
    assert left_after(new) == {new}


def test_a_version_follows_the_code_of_a_package_and_the_versions_of_libraries(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for package, text in {"first": "x = 1", "copied": "x = 1", "mended": "x = 2"}.items():
        (tmp_path / package / "deep").mkdir(parents=True)
        (tmp_path / package / "__init__.py").touch()
        (tmp_path / package / "deep" / "module.py").write_text(text)
    for library, version in {"older": "1.0", "newer": "1.1"}.items():
        (tmp_path / f"{library}-{version}.dist-info").mkdir()
        (tmp_path / f"{library}-{version}.dist-info" / "METADATA").write_text(f"Version: {version}")
    assert code_version("first") == code_version("copied") != code_version("mended")
    assert len({code_version("first", libraries=(name,)) for name in ("older", "newer", "absent")}) == 3


@pytest.mark.parametrize("folder", RECORDING_FOLDERS.values(), ids=RECORDING_FOLDERS)
def test_a_reader_imports_no_code_of_ours_that_its_version_leaves_out(folder):
    covered = (folder.package, *SHARED_CODE)
    imported = set()
    for spec in map(find_spec, set(covered) - {"opihouse.building.loading.loader"}):
        origin = Path(spec.origin)
        for file in origin.parent.rglob("*.py") if spec.submodule_search_locations else [origin]:
            nodes = ast.walk(ast.parse(file.read_bytes()))
            imported |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert {
        name for name in imported if name.startswith("opihouse") and not name.startswith(covered)
    } == set()


def test_the_folders_and_versions_are_known_without_numerical_libraries():
    code = "import sys, opihouse.case_folders, opihouse.building.versions; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "polars", "pyarrow"} & set(loaded.split())
