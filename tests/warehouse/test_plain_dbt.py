"""`dbt build` in the checkout, without the opihouse command."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tests.studies import hands, query, write_study

CHECKOUT = Path(__file__).parents[2]


def run_dbt(project, study, *arguments):
    outputs = {"DBT_TARGET_PATH": str(study.parent / "target"), "DBT_LOG_PATH": str(study.parent / "logs")}
    environment = os.environ | outputs | {"OPIHOUSE_STUDY": str(study)}
    command = [Path(sys.executable).with_name("dbt"), *arguments]
    return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True).stdout


@pytest.mark.slow
def test_a_marts_test_runs_again_when_its_rows_change(tmp_path):
    study, project = write_study(tmp_path / "study", {"a": hands(np.arange(200.0))}), tmp_path / "project"
    for folder in ("models", "macros", "seeds"):
        shutil.copytree(CHECKOUT / folder, project / folder)
    for name in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(CHECKOUT / name, project)
    # A mart whose key repeats once there are two cases.
    (project / "models/marts/core/fragile.sql").write_text("select 1 as id from {{ ref('dim_cases') }}")
    (project / "models/marts/core/fragile.yml").write_text(
        "models: [{name: fragile, data_tests: [{unique_and_finite: {arguments: {grain: [id]}}}]}]"
    )
    assert "Cases built: 1 of 1." in run_dbt(project, study, "build")
    write_study(study, cases=[{"case_id": name, "surgeon_id": "S1"} for name in "ab"])
    assert "FAIL 1 unique_and_finite_fragile" in run_dbt(project, study, "build")
    assert len(query(study, "from dim_cases")) == 1


def test_only_a_whole_build_or_an_analysts_models_are_published(tmp_path):
    study = write_study(tmp_path / "study", {"a": hands(np.arange(200.0))})
    dbt = partial(run_dbt, CHECKOUT, study)

    (study / "models").mkdir()
    (study / "models" / "mine.sql").write_text("select count(*) as cases from {{ ref('dim_cases') }}")
    assert "Run the command again" in dbt("build")
    assert "Cases built: 1 of 1." in dbt("build")

    write_study(study, cases=[{"case_id": name, "surgeon_id": "S1"} for name in "ab"])
    assert "Published" in dbt("build", "--select", "mine")
    for arguments in (["--select", "+dim_cases"], ["--select", "mine"], ["--empty"]):
        assert "The warehouse is unchanged" in dbt("build", *arguments)
    assert query(study, "select cases, (select count(*) from dim_cases) from mine").to_numpy().tolist() == [
        [1, 1]
    ]
