"""`dbt build` in the checkout, without the opihouse command."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from tests.studies import hands, query, write_study

CHECKOUT = Path(__file__).parents[2]


def test_only_a_whole_build_or_an_analysts_models_are_published(tmp_path):
    study = write_study(tmp_path / "study", {"a": hands(np.arange(200.0))})

    def dbt(*arguments):
        outputs = {"DBT_TARGET_PATH": str(tmp_path / "target"), "DBT_LOG_PATH": str(tmp_path / "logs")}
        environment = os.environ | outputs | {"OPIHOUSE_STUDY": str(study)}
        command = [Path(sys.executable).with_name("dbt"), *arguments]
        return subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True).stdout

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
