"""An installed copy, without the optional extras, works away from the checkout."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.studies import query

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


def files_under(*folders):
    found = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: path.stat().st_mtime_ns for path in found if path.suffix != ".pyc"}


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_the_demo_runs_installed_and_writes_only_into_the_study(tmp_path, source):
    def uv(*arguments):
        subprocess.run([UV, "--quiet", *map(str, arguments)], cwd=CHECKOUT, check=True)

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
    command = [environment / "bin" / "opihouse", "demo", tmp_path / "study"]
    output = subprocess.run(command, cwd=here, env=variables, capture_output=True, text=True)

    assert output.returncode == 0, output.stderr
    assert "SYNTHETIC" in output.stdout
    assert files_under(environment, home, here) == before
    assert (
        query(tmp_path / "study", "from fct_model_scores where is_headline and metric = 'auc'")
        .value.notna()
        .any()
    )
