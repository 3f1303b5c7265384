"""What each released format stored still opens."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from opihouse.cli import main
from opihouse.study import FORMAT_VERSION
from tests.studies import hands, query, write_study

CHECKOUT = Path(__file__).parents[1]
RELEASES = {1: "6674147"}


@pytest.mark.slow
@pytest.mark.parametrize("version", RELEASES)
def test_a_released_study_opens_with_its_runs(tmp_path, version):
    archive = subprocess.run(
        ["git", "archive", RELEASES[version]], cwd=CHECKOUT, capture_output=True, check=False
    )
    if archive.returncode:
        pytest.skip("This copy lacks the project's history")
    (code := tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x"], cwd=code, input=archive.stdout, check=True)
    cases = [
        {"case_id": f"c{at}", "surgeon_id": f"s{at // 2}", "expertise": "expert" if at < 8 else "novice"}
        for at in range(16)
    ]
    recordings = {f"c{at}": hands(np.arange(30 * (40 + 2 * at)) / 30, at) for at in range(16)}
    study = write_study(tmp_path / "study", recordings, cases=cases)
    paths = os.pathsep.join(str(code / folder) for folder in ("", "udfs", "ml", "app"))
    for command in (["build"], ["train", "skill"]):
        released = [sys.executable, "-m", "opihouse", *command, study]
        subprocess.run(released, cwd=code, env=os.environ | {"PYTHONPATH": paths}, check=True)
    assert query(study, "from dim_study").format_version.item() == version
    scores = "from fct_model_scores order by all"
    stored = query(study, scores)

    assert main(["report", str(study), "--surgeon", "s7"]) == 0

    assert query(study, "from dim_study").format_version.item() == FORMAT_VERSION
    assert len(stored) > 0
    assert query(study, scores)[stored.columns].equals(stored)
    assert not list(study.glob("warehouse_edited_*"))
    assert main(["score", str(study), "--run", stored.run_id[0], "--case", "c0"]) == 0
