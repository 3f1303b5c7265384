"""Builds that are killed, doubled or starved of disk, while someone keeps reading."""

import random
import subprocess
import sys
import time

import numpy as np
import pytest

import opihouse
from tests.studies import all_marts, hands, write_study

resource = pytest.importorskip("resource", reason="These faults are made with POSIX calls")

CASES = [f"c{number}" for number in range(4)]
# Three tables and the trace store, which all change together from one version of the study to the next.
STATE = """
select distinct version from (
    select version from dim_cases
    union all select round(duration_s) - 110 from fct_kinematic_features where step != 'active'
    union all select round(hard_value) - 110 from fct_opis where opi = 'duration_s' and step != 'active'
    union all select round(max(time_s)) - 110 from samples('c0')
)
"""


def write_version(root, version):
    time_s = np.arange((110 + version) * 30 + 1) / 30
    cases = [{"case_id": name, "surgeon_id": name, "version": version} for name in CASES]
    return write_study(root, {name: hands(time_s, seed) for seed, name in enumerate(CASES)}, cases=cases)


def start_build(study, **options):
    command = [sys.executable, "-m", "opihouse", "build", str(study)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def published_version(study):
    with opihouse.connect(study) as connection:
        [(version,)] = connection.execute(STATE).fetchall()
    return version


def poll(study, build, seconds):
    versions, deadline = [published_version(study)], time.monotonic() + seconds
    while build.poll() is None and time.monotonic() < deadline:
        time.sleep(0.1)
        versions.append(published_version(study))
    assert versions == sorted(versions)


@pytest.mark.slow
@pytest.mark.parametrize("kills", [3, 20])
def test_killed_and_simultaneous_builds_never_disturb_a_reader(tmp_path, kills):
    study = write_version(tmp_path / "study", 0)
    opihouse.build(study, quiet=True)
    write_version(study, 1)
    started = time.monotonic()
    with start_build(study) as build:
        poll(study, build, 600)
    build_s = time.monotonic() - started
    assert published_version(study) == 1

    moments = random.Random(kills)
    for version in range(2, 2 + kills):
        write_version(study, version)
        with start_build(study) as build:
            poll(study, build, moments.uniform(0.25, 1.05) * build_s)
            build.kill()

    with start_build(study) as first, start_build(study) as second:
        poll(study, first, 600)
        poll(study, second, 600)
    assert (first.returncode, second.returncode) == (0, 0)
    clean = write_version(tmp_path / "clean", 1 + kills)
    opihouse.build(clean, quiet=True)
    assert all_marts(study) == all_marts(clean)


@pytest.mark.slow
@pytest.mark.parametrize("largest_file", [1_000, 200_000, 2_000_000])
def test_a_build_that_cannot_write_leaves_the_last_warehouse(tmp_path, largest_file):
    study = write_version(tmp_path, 0)
    opihouse.build(study, quiet=True)
    write_version(study, 1)
    limit = (largest_file, largest_file)
    with start_build(study, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)) as build:
        errors = build.communicate()[1]
    assert build.returncode == 1
    assert "File too large" in errors
    assert "Traceback" not in errors
    assert published_version(study) == 0
    opihouse.build(study, quiet=True)
    assert published_version(study) == 1
