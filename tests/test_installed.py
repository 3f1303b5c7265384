"""An installed copy, without the optional extras, works away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

from tests.studies import hands, query, steps, write_study

CHECKOUT = Path(__file__).parents[1]
UV = shutil.which("uv") or shutil.which("uv", path=CHECKOUT / ".bootstrap" / "bin")


pytestmark = pytest.mark.skipif(UV is None, reason="uv is not installed")

READ_EVERYTHING = """
import sys, duckdb
connection = duckdb.connect(sys.argv[1], read_only=True, config={"autoinstall_known_extensions": False})
for name in [name for name, in connection.execute("show tables").fetchall()] + ["samples('D01')"]:
    connection.execute(f"create temp table t as from {name} limit 5; drop table t")
print(duckdb.__version__, *connection.execute("select count(*) from speeds('D01', 'fine')").fetchone())
"""


def test_the_oldest_supported_duckdb_reads_everything_without_opihouse(demo_study, tmp_path):
    command = [
        UV,
        "run",
        "--no-project",
        "--isolated",
        "--with",
        "duckdb==1.4.0",
        "python",
        "-c",
        READ_EVERYTHING,
    ]
    output = subprocess.run(
        [*command, demo_study / "warehouse.duckdb"], cwd=tmp_path, capture_output=True, text=True
    )
    speeds = len(query(demo_study, "from speeds('D01', 'fine')"))
    assert output.stdout.split() == ["1.4.0", str(speeds)], output.stderr


def uv(*arguments):
    subprocess.run([UV, "--quiet", *map(str, arguments)], cwd=CHECKOUT, check=True)


def files_under(*folders):
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in found if path.suffix != ".pyc"}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_and_dbt_docs_run_installed_and_write_only_into_the_study(tmp_path, source):
    environment, home, here = (tmp_path / name for name in ("environment", "home", "here"))
    home.mkdir()
    here.mkdir()
    uv("export", "--frozen", "--no-dev", "--no-emit-project", "--no-hashes", "-o", tmp_path / "versions.txt")
    uv("venv", environment)
    if source == "wheel":
        uv("build", "--wheel", "--out-dir", tmp_path)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{CHECKOUT.as_uri()}"
    uv("pip", "install", "--python", environment, "--constraints", tmp_path / "versions.txt", package)

    before = files_under(environment, home, here)
    variables = {"PATH": os.defpath, "HOME": str(home)}
    for words in (["demo", tmp_path / "study"], ["dbt", tmp_path / "study", "docs", "generate"]):
        command = [environment / "bin" / "opihouse", *words]
        output = subprocess.run(command, cwd=here, env=variables, capture_output=True, text=True)
        assert output.returncode == 0, output.stdout + output.stderr
        assert ("SYNTHETIC" in output.stdout) == (words[0] == "demo")

    manifest = json.loads((tmp_path / "study/.opihouse/target/manifest.json").read_bytes())
    lineage = {"model.opihouse.fct_group_comparisons"}
    while new := {parent for node in lineage for parent in manifest["parent_map"][node]} - lineage:
        lineage |= new
    assert {"source.opihouse.study.recordings", "source.opihouse.study.annotations"} <= lineage
    assert not manifest["metadata"]["send_anonymous_usage_stats"]
    assert files_under(environment, home, here) == before
    assert (
        query(tmp_path / "study", "from fct_model_scores where is_headline and metric = 'auc'")
        .value.notna()
        .any()
    )


@pytest.mark.parametrize(
    ("system", "machine", "count"),
    [
        ("linux", "x86_64", 1),
        ("linux", "aarch64", 1),
        ("darwin", "arm64", 1),
        ("win32", "AMD64", 1),
        ("darwin", "x86_64", 0),
        ("win32", "ARM64", 0),
    ],
)
@pytest.mark.parametrize("extra", ["multimodal", "multimodal-gpu"])
def test_an_extra_asks_for_tensorflow_exactly_where_it_has_a_wheel(extra, system, machine, count):
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    needs = [Requirement(text) for text in project["optional-dependencies"][extra] if "tensorflow" in text]
    assert (
        sum(need.marker.evaluate({"sys_platform": system, "platform_machine": machine}) for need in needs)
        == count
    )


IMPORT_EVERYTHING = """
import importlib, pkgutil, antio, distributed, mne, python_calamine, rosbags.highlevel
for name in ("opihouse", "opihouse_udfs", "opihouse_ml"):
    for found in pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}."):
        importlib.import_module(found.name)
import opihouse_app.server
"""


@pytest.mark.slow
def test_the_lowest_allowed_versions_build_and_train(tmp_path):
    environment, time_s = tmp_path / "environment", np.arange(120 * 30) / 30
    uv("venv", "--python", sys.executable, environment)
    extras = [f"--extra={name}" for name in ("multimodal", "cluster", "ros")]
    uv(
        "pip",
        "install",
        "--python",
        environment,
        "--resolution=lowest-direct",
        "-r",
        "pyproject.toml",
        *extras,
    )
    uv("pip", "install", "--python", environment, "--no-deps", ".")
    cases = [
        {"case_id": f"C{n}", "surgeon_id": f"S{n % 8}", "expertise": ["expert", "novice"][n % 2]}
        for n in range(16)
    ]
    study = write_study(
        tmp_path / "study",
        {f"C{n}": hands(time_s, n) for n in range(16)},
        cases=cases,
        annotations=steps(*[(f"C{n}", "sew", 2, 100 + n) for n in range(16)]),
    )
    for arguments in (
        ["-c", IMPORT_EVERYTHING],
        ["-m", "opihouse", "build", study],
        ["-m", "opihouse", "train", "skill", study],
        ["-m", "opihouse", "report", study, "--surgeon", "S1"],
    ):
        command = [environment / "bin" / "python", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env={"PATH": os.defpath}, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
    durations = query(
        study, "select distinct case_id, duration_s from fct_kinematic_features where step = 'sew'"
    )
    assert durations.set_index("case_id").duration_s.to_dict() == {
        f"C{n}": pytest.approx(98 + n) for n in range(16)
    }
    assert len(query(study, "from fct_group_comparisons where p_value is not null"))
    assert len(query(study, "from fct_model_runs")) == 1
