import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import opihouse
from opihouse.study import Study
from tests.studies import hands, steps, write_study

SESSION = """
import sys, duckdb
with duckdb.connect(sys.argv[1]) as connection:
    print("open", flush=True)
    connection.execute(sys.stdin.read() or "select 1")
"""


@pytest.fixture(scope="session")
def small_study(build_once):
    """Two built cases, to read only."""

    def make(folder):
        names = {"=it's~1": "S1", "secret_case": "S2"}
        write_study(
            folder,
            {name: hands(np.arange(120.0), seed) for seed, name in enumerate(names)},
            cases=[{"case_id": name, "surgeon_id": surgeon} for name, surgeon in names.items()],
            annotations=steps(*[(name, "sew", 2, 108) for name in names]),
            outcomes=[{"case_id": "secret_case", "remark": "secret_remark"}],
        )
        opihouse.build(folder, quiet=True)

    return build_once("small", make)


@pytest.fixture
def built(small_study, tmp_path):
    """A copy of it, to change."""
    return Study(shutil.copytree(small_study, tmp_path / "study"))


@pytest.fixture
def writing_session():
    """Another process holds a database open for writing, and runs `last_sql` as it closes."""

    @contextmanager
    def session(database, last_sql=""):
        command = [sys.executable, "-c", SESSION, database]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout.readline() == "open\n"
            yield
            process.communicate(last_sql)

    return session
